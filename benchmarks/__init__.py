"""Times Paperround through the interfaces that people use, beside its peers. See docs/performance.md."""
