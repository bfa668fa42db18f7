"""Remembers how far the log had got, because one that lost its end looks sound.

SQLite drops a WAL from its first bad frame on, and says nothing. The mark is written after each
commit and never synced, so it may be behind the log, but never ahead of a whole one.
"""

import contextlib
import os

import msgspec

from loregraph.daemon.core.store_files import read_if_sound
from loregraph.events.log.database import damaged
from loregraph.events.log.reader import LogReader
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Store
from loregraph.projections.state import State

# Each mark covers the one before it in a single write, which needs no room on a full disk.
_MARK_BYTES = 200


class HeadMark(msgspec.Struct, frozen=True):
    first: str
    """The chain hash at position 1, which tells one log from another."""
    position: int
    erasure_rules: int
    version: int = 1


class LogHead:
    def __init__(self, store: Store) -> None:
        self.path = store.path / "events.mark"
        self._first: bytes | None = None

    def read(self) -> HeadMark | None:
        return read_if_sound(self.path, HeadMark)

    def check(self, log: LogReader) -> None:
        """Raise if the log ends before the mark."""
        if (mark := self.read()) is None or (length := log.length()) >= mark.position:
            return
        if (log.chain_at(1) or b"").hex() in ("", mark.first):
            raise damaged(
                f"{log.path} is damaged: it held {mark.position} events, and now ends at {length}."
            )

    def note(self, log: LogReader, state: State) -> None:
        # The events are durable by now, so nothing here may fail their caller.
        with contextlib.suppress(OSError, LoregraphError):
            self._first = self._first or log.chain_at(1)
            mark = HeadMark((self._first or b"").hex(), state.position, len(state.erasure_rules))
            descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, msgspec.json.encode(mark).ljust(_MARK_BYTES))
            finally:
                os.close(descriptor)

    def forget(self) -> None:
        self.path.unlink(missing_ok=True)
