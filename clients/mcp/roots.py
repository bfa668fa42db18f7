"""The folders in which the client says that it works."""

import contextlib
import itertools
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
        self.are_offered = False
        self._channel, self._ids = channel, itertools.count(1)
        self._folders: list[Path] = []
        self._answered, self._is_silent = 0, False
        self._news = threading.Condition()

    def folders(self) -> list[Path]:
        """Asked each time, as Claude Code enters a worktree with no `list_changed`."""
        if self.are_offered:
            self._channel.send(id=(asked := next(self._ids)), method="roots/list")
            with self._news:
                # A client that gives no answer is waited for only once.
                patience = 0 if self._is_silent else _PATIENCE_S
                self._is_silent = not self._news.wait_for(lambda: self._answered >= asked, patience)
        return self._folders

    def take(self, reply: Message) -> None:
        """A refusal, or a reply that cannot be read, leaves them as they were."""
        if not isinstance(reply.id, int) or reply.id < self._answered:
            return
        with contextlib.suppress(msgspec.ValidationError, ValueError):
            places = [urlsplit(root.uri) for root in msgspec.convert(reply.result, _Listed).roots]
            local = [p for p in places if p.scheme == "file" and p.netloc in ("", "localhost")]
            self._folders = [Path(os.fsdecode(unquote_to_bytes(place.path))) for place in local]
        with self._news:
            self._answered, self._is_silent = reply.id, False
            self._news.notify_all()
