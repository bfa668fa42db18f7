"""A repository's memory."""

__version__ = "0.5.0"
