"""The log's tables and their version."""

import sqlite3
from pathlib import Path

from loregraph.events.support.errors import LoregraphError

LOG_FORMAT = 1
APPLICATION_ID = int.from_bytes(b"LORE")
PAGE_BYTES = 16384
REPAIR_ADVICE = "`loregraph doctor --repair` sets it aside and saves what can be read."

_TABLE = """
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    version INTEGER NOT NULL,
    occurred_ms INTEGER NOT NULL,
    recorded_ms INTEGER NOT NULL,
    visibility TEXT NOT NULL,
    body TEXT NOT NULL,
    salt BLOB NOT NULL,
    body_hash BLOB NOT NULL,
    chain BLOB NOT NULL
)"""
_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END"
NO_UPDATE_TRIGGER = f"CREATE TRIGGER no_update BEFORE UPDATE ON events {_REFUSE}"
_TRIGGERS = (
    NO_UPDATE_TRIGGER,
    f"CREATE TRIGGER no_delete BEFORE DELETE ON events {_REFUSE}",
    # REPLACE deletes without firing the delete trigger.
    "CREATE TRIGGER no_replace BEFORE INSERT ON events"
    " WHEN NEW.position <= (SELECT max(position) FROM events)"
    f" OR EXISTS (SELECT 1 FROM events WHERE id = NEW.id) {_REFUSE}",
)


def damaged(finding: str) -> LoregraphError:
    return LoregraphError("log_damaged", f"{finding} {REPAIR_ADVICE}")


def create_schema(connection: sqlite3.Connection) -> None:
    # Imported here because it takes longer to load than a restart does.
    import sqlite_utils

    database = sqlite_utils.Database(connection, execute_plugins=False)
    database.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    with database.atomic():
        for statement in (_TABLE, *_TRIGGERS):
            database.execute(statement)
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {LOG_FORMAT}")
    # Last, so that all of the above is in the file itself, which is about to be renamed.
    database.enable_wal()


def check_format(connection: sqlite3.Connection, path: Path) -> None:
    try:
        is_ours = connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname != "SQLITE_NOTADB":
            raise
        is_ours = False
    if not is_ours:
        raise damaged(f"{path} is damaged at its start, or is not a loregraph log.")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > LOG_FORMAT:
        raise LoregraphError(
            "format_too_new",
            f"{path} uses format {version}; this loregraph reads up to {LOG_FORMAT}. "
            "The file is untouched. Upgrade loregraph to open it.",
        )
