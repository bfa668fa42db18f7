"""The folders in which the client says that it works."""

import os
import threading
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import msgspec

from loregraph.clients.mcp.channel import Channel, Message

_PATIENCE_S = 2.0


class _Root(msgspec.Struct):
    uri: str


class _Listed(msgspec.Struct):
    roots: list[_Root]


class Roots:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._folders: list[Path] = []
        self._asked = 0
        self._is_known = threading.Event()
        self._is_known.set()

    def ask(self) -> None:
        self._asked += 1
        self._is_known.clear()
        self._channel.send(id=f"roots-{self._asked}", method="roots/list")

    def take(self, reply: Message) -> None:
        """A refusal, or a reply that cannot be read, leaves them as they were."""
        if reply.id != f"roots-{self._asked}":
            return
        try:
            places = [urlsplit(root.uri) for root in msgspec.convert(reply.result, _Listed).roots]
            local = [p for p in places if p.scheme == "file" and p.netloc in ("", "localhost")]
            self._folders = [Path(os.fsdecode(unquote_to_bytes(place.path))) for place in local]
        except (msgspec.ValidationError, ValueError):
            pass
        self._is_known.set()

    def folders(self) -> list[Path]:
        """Waits for an answer that is due. A client that gives none is waited for only once."""
        if not self._is_known.wait(_PATIENCE_S):
            self._is_known.set()
        return self._folders
