"""The bot in a terminal, with no token."""
