"""Remembers which exports and checkpoints we wrote, so that they are not taken for another's.

This is not in the log, which background work would otherwise lengthen at each export. If it is
lost, our own export is imported once, and adds nothing.
"""

import contextlib
import threading

import msgspec

from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import Store


class _Stored(msgspec.Struct):
    version: int = 1
    blobs: dict[str, list[str]] = {}


def draft_name(name: str) -> str:
    """Tells a tracked export that we wrote, by its path or its blob, from a committed one."""
    return f"{name}-draft"


class Written:
    def __init__(self, store: Store) -> None:
        self._path = store.path / "written.json"
        self._lock = threading.Lock()
        self._stored = _Stored()
        with contextlib.suppress(OSError, msgspec.DecodeError):
            self._stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)

    def blobs(self, checkout: str, path: str) -> list[str]:
        return self._stored.blobs.get(f"{checkout}/{path}", [])

    def note(self, checkout: str, path: str, blob: str, replacing: str | None) -> None:
        """Call before the file is replaced: after a crash it may hold either version."""
        with self._lock:
            former = [old for old in self.blobs(checkout, path) if old == replacing]
            self._stored.blobs[f"{checkout}/{path}"] = [blob, *former]
            write_atomically(self._path, msgspec.json.encode(self._stored))
