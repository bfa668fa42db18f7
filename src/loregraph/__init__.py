"""A repository's memory."""

__version__ = "0.6.0"
