"""Vectors by the text that they stand for, so that a new index does not embed it all again."""

import contextlib
import hashlib
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from loregraph.events.support.files import signature
from loregraph.events.support.limits import MB
from loregraph.events.support.sql import (
    AMONG,
    insert_rows,
    is_storage_fault,
    json_list,
    transaction,
)

# Raise the number when the table or the vectors' encoding changes.
CACHE_NAME = "vectors-1.db"
_SPARE_BYTES = 2 * MB


class VectorCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()

    def get(self, keys: Iterable[int]) -> dict[int, bytes]:
        with self._opened() as database:
            # One row comes back, so this takes the GIL once and not once a vector.
            found, joined = database.execute(
                "SELECT group_concat(key), CAST(group_concat(vector, '') AS BLOB) FROM vectors"
                f" WHERE key {AMONG}",
                (json_list(keys),),
            ).fetchone()
            named = list(map(int, found.split(","))) if found else []
            size = len(joined) // len(named) if named else 0
            return {key: joined[n * size : (n + 1) * size] for n, key in enumerate(named)}
        return {}

    def put(self, vectors: Mapping[int, bytes]) -> None:
        with self._opened() as database, transaction(database):
            insert_rows(database, "vectors", "(?, ?)", list(vectors.items()))

    def remove(self, keys: Iterable[int]) -> None:
        with self._opened() as database:
            database.execute(f"DELETE FROM vectors WHERE key {AMONG}", (json_list(keys),))

    def trim(self, needed_bytes: int, needed: Callable[[], Iterable[int]]) -> None:
        """Keep only the `needed` keys, once others take about as much room as they do."""
        if (found := signature(self._path)) and found[1] > 2 * needed_bytes + _SPARE_BYTES:
            keys = json_list(needed())
            with self._opened() as database:
                database.execute(f"DELETE FROM vectors WHERE key NOT {AMONG}", (keys,))
                database.execute("VACUUM")

    def delete(self) -> None:
        with self._lock:
            self._unlink()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A damaged file is dropped, and what it held is embedded again."""
        with self._lock:
            self._path.parent.mkdir(exist_ok=True)
            try:
                database = self._connect()
            except sqlite3.DatabaseError as error:
                self._drop_unless_disk_failed(error)
                database = self._connect()
            with contextlib.closing(database):
                try:
                    yield database
                except sqlite3.DatabaseError as error:
                    self._drop_unless_disk_failed(error)

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, isolation_level=None)
        database.executescript(
            "PRAGMA synchronous = NORMAL; CREATE TABLE IF NOT EXISTS vectors"
            " (key INTEGER PRIMARY KEY ON CONFLICT IGNORE, vector BLOB)"
        )
        return database

    def _drop_unless_disk_failed(self, error: sqlite3.DatabaseError) -> None:
        if is_storage_fault(error):
            raise error
        self._unlink()

    def _unlink(self) -> None:
        for suffix in ("", "-journal"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)


def vector_key(model: bytes, text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8, key=model).digest()
    return int.from_bytes(digest, signed=True)
