"""What was learnt from blobs, kept in the cache so that a restart reads none of them again."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from loregraph import __version__
from loregraph.daemon.core.worker import Worker
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.events.support.files import write_atomically
from loregraph.events.support.limits import MB, TRANSCRIPT_BYTES

T = TypeVar("T")
_BYTES_A_RUN = 32 * MB


class Summaries:
    def __init__(self, git: Git, file: Path, sizes: Mapping[str, int], worker: Worker) -> None:
        """`sizes` has the blobs that the clone holds."""
        self._git, self._file, self._sizes, self._worker = git, file, sizes, worker
        self._saved: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
            release, saved = msgspec.msgpack.decode(file.read_bytes(), type=tuple[str, Any])
            self._saved = saved if release == __version__ else {}

    def of(self, blobs: set[str], summarise: Callable[[bytes], T], kind: Any) -> dict[str, T]:
        """Of those that are there. `kind` is the type of a summary."""
        names = {blob: f"{summarise.__name__} {blob}" for blob in blobs if blob in self._sizes}
        found = {
            blob: msgspec.convert(self._saved[name], kind)
            for blob, name in names.items()
            if name in self._saved
        }
        unread = sorted(names.keys() - found.keys())
        while unread:
            batch, room = [], _BYTES_A_RUN
            while unread and room > 0:
                batch.append(unread.pop())
                room -= self._sizes[batch[-1]]
            for blob, raw in read_blobs(self._git, batch, TRANSCRIPT_BYTES):
                found[blob] = summarise(raw if isinstance(raw, bytes) else b"")
            if unread:
                self._worker.report(len(found), len(names))
        self._used |= {names[blob]: summary for blob, summary in found.items()}
        return found

    def save(self) -> None:
        if self._used.keys() != self._saved.keys():
            with contextlib.suppress(OSError):
                self._file.parent.mkdir(exist_ok=True)
                write_atomically(self._file, msgspec.msgpack.encode((__version__, self._used)))
