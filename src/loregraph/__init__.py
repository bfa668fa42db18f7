"""A repository's memory."""

__version__ = "0.7.0"
