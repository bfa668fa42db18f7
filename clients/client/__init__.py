"""The way to a daemon."""
