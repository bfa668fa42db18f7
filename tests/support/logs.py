"""Logs made of plain events."""

import sqlite3

from loregraph.events.log.drafts import Draft, draft
from loregraph.events.log.writer import LogWriter
from loregraph.events.types.observed import CommitSeen


def commit(sha, *parents, message="a change"):
    who = "Test <test@example.com>"
    return CommitSeen(sha, parents, who, 1000, who, 1000, message)


def create_log_of_format_1(path):
    """As releases up to 0.7 made it."""
    refuse = "BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END"
    connection = sqlite3.connect(path)
    connection.executescript(f"""
        PRAGMA page_size = 16384;
        CREATE TABLE events (
            position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL,
            version INTEGER NOT NULL, occurred_ms INTEGER NOT NULL, recorded_ms INTEGER NOT NULL,
            visibility TEXT NOT NULL, body TEXT NOT NULL, salt BLOB NOT NULL,
            body_hash BLOB NOT NULL, chain BLOB NOT NULL
        );
        CREATE TRIGGER no_update BEFORE UPDATE ON events {refuse};
        CREATE TRIGGER no_delete BEFORE DELETE ON events {refuse};
        PRAGMA application_id = {int.from_bytes(b"LORE")};
        PRAGMA user_version = 1;
        PRAGMA journal_mode = WAL;
    """)
    connection.close()


def write_log(path, events):
    writer = LogWriter(path)
    records = writer.append([e if isinstance(e, Draft) else draft(e) for e in events], 5000)
    writer.close()
    return records
