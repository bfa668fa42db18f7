"""The log's SQLite file: its tables and version, opening it, and what its errors mean."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.sql import is_busy, is_storage_fault

LOG_FORMAT = 2
FIRST_PACKED_FORMAT = 2
APPLICATION_ID = int.from_bytes(b"LORE")
# A pack leaves part of a page unused. Format 1 had larger ones.
PAGE_BYTES, FORMER_PAGE_BYTES = 4096, 16384
_SMALLEST_PAGE_BYTES = 512
REPAIR_ADVICE = "`loregraph doctor --repair` sets it aside and saves what can be read."

_EVENTS = """
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    version INTEGER NOT NULL,
    occurred_ms INTEGER NOT NULL,
    recorded_ms INTEGER NOT NULL,
    visibility TEXT NOT NULL,
    body NOT NULL,
    salt BLOB NOT NULL,
    body_hash BLOB NOT NULL,
    chain BLOB NOT NULL
)"""
_PACKS = "CREATE TABLE packs (position INTEGER PRIMARY KEY, lines BLOB NOT NULL)"
_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END"
NO_UPDATE = {"events": "no_update", "packs": "no_pack_update"}
"""By table, the trigger that an erasure lifts."""
_TRIGGERS = (
    f"CREATE TRIGGER no_pack_delete BEFORE DELETE ON packs {_REFUSE}",
    "CREATE TRIGGER no_pack_replace BEFORE INSERT ON packs"
    f" WHEN NEW.position <= (SELECT max(position) FROM packs) {_REFUSE}",
    f"CREATE TRIGGER no_delete BEFORE DELETE ON events {_REFUSE}",
    # REPLACE deletes without firing the delete trigger.
    "CREATE TRIGGER no_replace BEFORE INSERT ON events"
    " WHEN NEW.position <= (SELECT max(position) FROM events)"
    f" OR EXISTS (SELECT 1 FROM events WHERE id = NEW.id) {_REFUSE}",
)


def no_update_trigger(table: str) -> str:
    return f"CREATE TRIGGER {NO_UPDATE[table]} BEFORE UPDATE ON {table} {_REFUSE}"


def wal_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def delete_log(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def damaged(finding: str) -> LoregraphError:
    return LoregraphError("log_damaged", f"{finding} {REPAIR_ADVICE}")


def create_schema(connection: sqlite3.Connection) -> None:
    # Imported here because it takes longer to load than a restart does.
    import sqlite_utils

    database = sqlite_utils.Database(connection, execute_plugins=False)
    database.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    with database.atomic():
        for statement in (_EVENTS, _PACKS, *map(no_update_trigger, NO_UPDATE), *_TRIGGERS):
            database.execute(statement)
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {LOG_FORMAT}")
    # Last, so that all of the above is in the file itself, which is about to be renamed.
    database.enable_wal()


def open_log(path: Path, options: str) -> sqlite3.Connection:
    # SQLite takes an empty file for a new database, and deletes the WAL beside it.
    if path.stat().st_size < _SMALLEST_PAGE_BYTES:
        raise damaged(f"{path} is damaged: it is empty or cut short.")
    with explained(path):
        connection = connect(path, options)
        try:
            _check_format(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def connect(path: Path, options: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{options}"
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
    # A damaged row must reach the chain check, which can name it.
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    # SQLite's own `lower` knows only ASCII.
    connection.create_function("casefold", 1, lambda text: str(text or "").casefold())
    # A log may be damaged, and a copy may come from anyone.
    connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;")
    return connection


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if is_busy(error):
            raise LoregraphError(
                "busy", f"Another program has locked {path}. Close that program and try again."
            ) from error
        if getattr(error, "sqlite_errorname", "") == "SQLITE_TOOBIG":
            raise LoregraphError("too_large", f"An event is too large for {path}.") from error
        if is_storage_fault(error):
            raise LoregraphError(
                "storage",
                f"Cannot use {path}: {error}. What it held is safe. "
                "Check the disk's free space and the folder's permissions.",
            ) from error
        raise damaged(f"{path} is damaged: {error}.") from error


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    try:
        is_ours = connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname != "SQLITE_NOTADB":
            raise
        is_ours = False
    if not is_ours:
        raise damaged(f"{path} is damaged at its start, or is not a loregraph log.")
    if (version := format_of(connection)) > LOG_FORMAT:
        raise LoregraphError(
            "format_too_new",
            f"{path} uses format {version}; this loregraph reads up to {LOG_FORMAT}. "
            "The file is untouched. Upgrade loregraph to open it.",
        )
