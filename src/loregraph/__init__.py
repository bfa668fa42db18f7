"""A repository's memory."""

__version__ = "0.2.0"
