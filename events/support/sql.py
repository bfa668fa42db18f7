"""What the log and the index do alike with SQLite."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

import msgspec

OLDEST_SQLITE = (3, 32)
"""It brought `iif`, and more than 999 values in a statement."""
AMONG = "IN (SELECT value FROM json_each(?))"
_VALUES_PER_STATEMENT = 3000
_BUSY = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL")
_STORAGE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")


@contextlib.contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def insert_rows(
    connection: sqlite3.Connection, table: str, row: str, rows: Sequence[Sequence[object]]
) -> None:
    """Insert with few statements. `executemany` would wait for the GIL again after each row."""
    step = _VALUES_PER_STATEMENT // row.count("?")
    for start in range(0, len(rows), step):
        batch = rows[start : start + step]
        connection.execute(
            f"INSERT INTO {table} VALUES {', '.join([row] * len(batch))}",
            [value for values in batch for value in values],
        )


def shrink_wal(connection: sqlite3.Connection) -> None:
    """A WAL stays as long as it once had to be. This waits only briefly for a reader."""
    (patience_ms,) = connection.execute("PRAGMA busy_timeout").fetchone()
    try:
        connection.executescript("PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        connection.executescript(f"PRAGMA busy_timeout = {patience_ms}")


def json_list(values: Iterable[object]) -> str:
    """One parameter for `AMONG`, however many the values."""
    return msgspec.json.encode(list(values)).decode()


def is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(_BUSY)


def is_storage_fault(error: BaseException) -> bool:
    """True if the disk, a permission or a lock is to blame, and not the file's content."""
    return getattr(error, "sqlite_errorname", "").startswith((*_STORAGE, *_BUSY))
