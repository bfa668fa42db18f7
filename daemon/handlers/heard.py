"""Keeps what each session has been told, so that a restart repeats nothing."""

import contextlib
import hashlib
import threading
import time
from pathlib import Path

import msgspec

from loregraph.daemon.core.ledger import now_ms
from loregraph.events.replies import Hit
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import Store
from loregraph.projections.queries.reminders.listener import Heard

_KEPT_S = 30 * 86_400


class Hearings:
    """A small file for each listener. With no name, nothing is kept."""

    def __init__(self, store: Store) -> None:
        self._folder, self._lock = store.cache / "heard", threading.Lock()

    def of(self, listener: str) -> Heard | None:
        try:
            return msgspec.json.decode(self._file(listener).read_bytes(), type=Heard)
        except (OSError, msgspec.DecodeError):
            return None

    def begin(self, listener: str, *, is_compacted: bool) -> Heard:
        with self._lock, contextlib.suppress(OSError):
            for file in self._folder.iterdir():
                if time.time() - file.stat().st_mtime > _KEPT_S:
                    file.unlink()
        self._save(listener, heard := Heard(now_ms(), is_compacted))
        return heard

    def tell(self, listener: str, hits: list[Hit]) -> list[Hit]:
        """Those that are news. Of hooks that run side by side, one gets each."""
        with self._lock:
            heard = self.of(listener) or Heard(now_ms())
            if news := [hit for hit in hits if not heard.has(hit.id)]:
                heard.add(news)
                self._save(listener, heard)
        return news

    def _save(self, listener: str, heard: Heard) -> None:
        # On a full disk it is better to say a thing twice than never.
        with contextlib.suppress(OSError):
            if listener:
                self._folder.mkdir(parents=True, exist_ok=True)
                write_atomically(self._file(listener), msgspec.json.encode(heard))

    def _file(self, listener: str) -> Path:
        return self._folder / hashlib.sha256(listener.encode()).hexdigest()[:32]
