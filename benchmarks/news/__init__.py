"""What the suites about feeds and pages share."""
