"""A repository's memory."""

__version__ = "0.4.0"
