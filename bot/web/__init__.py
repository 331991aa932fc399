"""What Paperround serves over HTTP."""
