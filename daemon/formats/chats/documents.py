"""Reads the files that an agent writes anew at each change, and so may be half written."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from loregraph.daemon.formats.chats.records import BadRecord, decode_record
from loregraph.daemon.formats.chats.stores import BUSY, is_settled
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited, signature
from loregraph.events.support.limits import TRANSCRIPT_BYTES

T = TypeVar("T")


def read_document(path: str) -> object:
    """Of JSON."""
    text = decode_text(read_limited(Path(path), TRANSCRIPT_BYTES))
    try:
        return decode_record(b'{"all":%b}' % text.encode())["all"]
    except BadRecord as fault:
        if (mark := signature(path)) and not is_settled(mark):
            raise LoregraphError(BUSY, "Its agent is writing it.") from None
        raise LoregraphError("unreadable", f"It {fault}.") from None


class Remembered(Generic[T]):
    """What a function makes of a file, until the file changes. None if it cannot be read."""

    def __init__(self, read: Callable[[str], T]) -> None:
        self._read = read
        self._known: dict[str, tuple[object, T | None]] = {}

    def __call__(self, path: str) -> T | None:
        mark, found = self._known.get(path, (None, None))
        if (now := signature(path)) != mark:
            # While it is half written, what it last said holds.
            with contextlib.suppress(OSError, ValueError, RecursionError, LoregraphError):
                found = self._read(path)
            self._known[path] = now, found
        return found
