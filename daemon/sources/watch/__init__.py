"""File notifications, which are hints and never the truth."""
