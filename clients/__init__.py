"""The Python client, and the programs built on it."""

from loregraph.clients.api import Client
from loregraph.events.support.errors import LoregraphError

__all__ = ["Client", "LoregraphError"]
