"""Remembers which exports and checkpoints we wrote, so that they are not taken for another's.

This is not in the log, which background work would otherwise lengthen at each export. If it is
lost, our own export is imported once, and adds nothing.
"""

import contextlib
import threading
from collections.abc import Callable

import msgspec

from loregraph.daemon.core.store_files import read_if_sound
from loregraph.daemon.sources.knowledge.files import OnDisk
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import Store


class _Stored(msgspec.Struct):
    version: int = 1
    blobs: dict[str, list[str]] = {}
    is_upgraded: bool = False
    """What an older release left in the log has been seen to."""


def draft_name(name: str) -> str:
    """Tells a tracked export that we wrote, by its path or its blob, from a committed one."""
    return f"{name}-draft"


class OwnExports:
    def __init__(self, store: Store) -> None:
        self._path = store.path / "written.json"
        self._lock = threading.Lock()
        self._stored = read_if_sound(self._path, _Stored) or _Stored()

    def blobs(self, checkout: str, path: str) -> list[str]:
        return self._stored.blobs.get(f"{checkout}/{path}", [])

    def is_view(self, file: OnDisk) -> bool:
        """The ignored export only mirrors the log; reading it back would undo every revert."""
        return file.blob in self.blobs(file.project.checkout, file.path)

    def is_draft(self, file: OnDisk) -> bool:
        return file.blob in self.blobs(file.project.checkout, draft_name(file.path))

    def note(self, checkout: str, path: str, blob: str, replacing: str | None) -> None:
        """Call before the file is replaced: after a crash it may hold either version."""
        with self._lock:
            former = [old for old in self.blobs(checkout, path) if old == replacing]
            self._stored.blobs[f"{checkout}/{path}"] = [blob, *former]
            write_atomically(self._path, msgspec.json.encode(self._stored))

    def upgrade_once(self, upgrade: Callable[[], None]) -> None:
        if not self._stored.is_upgraded:
            upgrade()
            with self._lock, contextlib.suppress(OSError):
                self._stored.is_upgraded = True
                write_atomically(self._path, msgspec.json.encode(self._stored))
