"""Reads social accounts: X, Bluesky, Mastodon and X archives. Nothing that is read here is stored."""
