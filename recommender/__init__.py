"""Arrays and dataclasses in, scores and choices out. No database, network or clock."""
