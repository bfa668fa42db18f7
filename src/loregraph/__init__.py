"""A repository's memory."""

__version__ = "0.8.0"
