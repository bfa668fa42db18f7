"""Keeps the search index following the log, and builds it anew whenever it is unfit."""

import contextlib
import logging
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.locks import ReadWriteLock
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Store
from loregraph.events.support.sql import is_storage_fault
from loregraph.projections.search.index import INDEX_NAME, SearchIndex

logger = logging.getLogger(__name__)

T = TypeVar("T")
_LONG_BACKLOG = 1000


class IndexUnfit(LoregraphError):
    def __init__(self) -> None:
        super().__init__("rebuilding", "The search index is being rebuilt. Ask again in a moment.")


class Indexer(Source):
    name = "index"
    follows = (Source,)
    pace = Pace(settle_s=0)
    scans_at_start = True

    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._path = store.cache / INDEX_NAME
        self._seal = store.cache / "search.seal"
        self._ledger = ledger
        self._writing = threading.Lock()
        self._swapping = ReadWriteLock()
        self.on_discard: list[Callable[[], None]] = []
        self._index: SearchIndex | None = None
        self._inode: int | None = None
        self._unfit = False
        self._suspect = False
        self._is_unchecked = False

    def inputs(self) -> object:
        return self._ledger.position

    def scan(self) -> None:
        while self.write(self._add_next):
            pass

    def write(self, work: Callable[[SearchIndex], T]) -> T:
        """Run it on an index that is fit, and again on a new one if it finds damage."""
        try:
            try:
                with self._writing:
                    return work(self._fit_index())
            except sqlite3.Error as error:
                if is_storage_fault(error):
                    raise
                logger.warning("Rebuilding the search index: %s", error)
                self._unfit = True
                with self._writing:
                    return work(self._fit_index())
        except sqlite3.Error as error:
            raise LoregraphError(
                "storage", f"Cannot write {self._path}: {error}. Check the disk's free space."
            ) from error

    def read(self, query: Callable[[SearchIndex], T]) -> T:
        with self._swapping.reading():
            if self._index is None or self._unfit:
                raise IndexUnfit
            try:
                return query(self._index)
            except sqlite3.DatabaseError as error:
                raise self.found_damaged(error) from error

    def found_damaged(self, cause: Exception) -> IndexUnfit:
        """Have it built anew. Returns what to raise meanwhile."""
        logger.warning("The search index is damaged: %s", cause)
        self._unfit = True
        self.worker.request()
        return IndexUnfit()

    def discard(self) -> None:
        """Delete the files: FTS5 keeps the words of deleted rows. The next run builds anew."""
        with self._writing, self._swapping.writing():
            self._delete()

    def suspect(self) -> None:
        """Have the next run check the whole file."""
        self._suspect = True

    def check_after_kill(self) -> None:
        """SQLite survives a kill, so the first answers do not wait for this."""
        if self._is_unchecked:
            self._suspect, self._is_unchecked = True, False
            self.write(lambda _: None)

    def close(self) -> None:
        with self._writing, self._swapping.writing():
            if self._index is None:
                return
            self._index.close()
            self._index = None
        if not (self._unfit or self._suspect or self._is_unchecked):
            with contextlib.suppress(OSError):
                self._seal.write_text(repr(signature(self._path)))

    def _add_next(self, index: SearchIndex) -> bool:
        if index.position >= (newest := self._ledger.position):
            return False
        self.worker.check_stopping()
        if self.worker.progress or newest - index.position > _LONG_BACKLOG:
            self.worker.report(index.position, newest)
        index.add(self._ledger.take_after(index.position), self._ledger.log)
        return True

    def _fit_index(self) -> SearchIndex:
        if self._index is None or self._unfit or self._inode != _inode(self._path):
            self._reopen()
        assert self._index is not None
        if self._ledger.log.chain_at(self._index.position) != self._index.chain:
            raise sqlite3.DatabaseError("it was built from another log")
        if self._suspect:
            self._index.check()
            self._suspect = False
        return self._index

    def _reopen(self) -> None:
        with self._swapping.writing():
            discard = self._unfit or self._index is not None or not self._path.is_file()
            if discard:
                self._delete()
            self._path.parent.mkdir(exist_ok=True)
            seal = None if discard else self._take_seal()
            self._suspect = seal is not None and seal != repr(signature(self._path)).encode()
            self._is_unchecked = seal is None and not discard
            self._unfit = False
            self._index = SearchIndex(self._path)
            self._inode = _inode(self._path)

    def _delete(self) -> None:
        if self._index is not None:
            self._index.close()
            self._index = None
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        for listener in self.on_discard:
            listener()
        self.worker.request()

    def _take_seal(self) -> bytes | None:
        """How a clean shutdown left the file, which spares reading all of it. None after a kill."""
        try:
            seal = self._seal.read_bytes()
            self._seal.unlink()
        except OSError:
            return None
        return seal


def _inode(path: Path) -> int | None:
    return found[0] if (found := signature(path)) else None
