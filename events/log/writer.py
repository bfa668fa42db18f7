"""Appends to the event log, and replaces the bodies that an erasure masks."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import astuple, replace

from loregraph.events.log import database, packs
from loregraph.events.log.chain import GENESIS, SALT_BYTES, Record, hash_body
from loregraph.events.log.database import connect, delete_log, explained, open_log
from loregraph.events.log.drafts import Draft
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import sync_folder
from loregraph.events.support.limits import MB
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.sql import AMONG, insert_rows, json_list, shrink_wal, transaction

_ROW = "(?, ?, ?, ?, ?, ?, ?, coalesce(?, CAST(? AS TEXT)), ?, ?, ?)"
# EXTRA is FULL under a WAL, and stays durable where the file system allows none.
_DURABLE = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;"


def create_log(path: Path) -> None:
    """Whole or not at all, so that a file with no table is always a damaged one."""
    scratch = path.with_name(f"{path.name}.new")
    delete_log(scratch)
    with explained(path), contextlib.closing(connect(scratch, "mode=rwc")) as connection:
        connection.executescript(_DURABLE)
        database.create_schema(connection)
    # SQLite would apply the WAL of a deleted log to the new one.
    delete_log(path)
    scratch.rename(path)
    sync_folder(path.parent)


def unchained(draft: Draft, position: int, now_ms: int, salt: bytes) -> Record:
    """The draft as a row that has no chain hash yet."""
    return Record(
        position=position,
        id=draft.id,
        type=draft.type,
        version=draft.version,
        occurred_ms=now_ms if draft.occurred_ms is None else draft.occurred_ms,
        recorded_ms=now_ms,
        visibility=draft.visibility,
        body=draft.body,
        salt=salt,
        body_hash=hash_body(salt, draft.body),
        chain=b"",
    )


class LogWriter:
    """Appends to the log. Its owner holds the writer lock and calls from one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            create_log(path)
        self._connection = open_log(path, "mode=rw")
        with explained(path):
            self._connection.executescript(
                f"{_DURABLE} PRAGMA secure_delete = ON; PRAGMA cache_size = -16384;"
                f"PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = {4 * MB};"
                "PRAGMA wal_autocheckpoint = 1024;"
            )
            # A log that could not be migrated goes on in its own format.
            self._has_packs = database.format_of(self._connection) >= database.FIRST_PACKED_FORMAT

    def close(self) -> None:
        self._connection.close()

    def append(self, drafts: Sequence[Draft], now_ms: int) -> list[Record]:
        """Append those not yet in the log, all or none, and return once they are durable."""
        with explained(self.path), transaction(self._connection):
            records = self._chain(self._unseen(drafts), now_ms)
            self._insert(records)
        return records

    def copy(self, records: Sequence[Record]) -> None:
        """Append rows that are already chained."""
        with explained(self.path), transaction(self._connection):
            self._insert(records)

    def erase(self, bodies: dict[int, bytes], erasure: Draft, now_ms: int) -> None:
        """Replace bodies and append the event that says so, as one transaction.

        The salt goes with the body, so the hash that stays in the chain confirms no guess.
        """
        with explained(self.path), transaction(self._connection):
            with self._updating("events"):
                self._connection.executemany(
                    "UPDATE events SET salt = x'',"
                    " body = iif(typeof(body) = 'integer', body, CAST(? AS TEXT))"
                    " WHERE position = ?",
                    [(body, position) for position, body in bodies.items()],
                )
            if self._has_packs:
                with self._updating("packs"):
                    self._replace_lines(bodies)
            self._insert(self._chain([erasure], now_ms))

    def scrub(self) -> None:
        """Leave nothing of replaced bodies in free pages or in the WAL."""
        with explained(self.path):
            # VACUUM copies the whole log to the temporary store.
            self._connection.execute("PRAGMA temp_store = FILE")
            try:
                self._connection.execute("VACUUM")
            finally:
                self._connection.execute("PRAGMA temp_store = MEMORY")
        if not self.checkpoint():
            raise LoregraphError(
                "busy",
                f"Another program is reading {self.path}, so its WAL still holds the text. "
                "Close that program and erase again.",
            )

    def checkpoint(self) -> bool:
        """Empty the WAL into the log's file. False if a reader is in the way."""
        with explained(self.path):
            return not self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]

    def shrink(self) -> None:
        with explained(self.path):
            shrink_wal(self._connection)

    def _insert(self, records: Sequence[Record]) -> None:
        frames, lines = packs.pack(records) if self._has_packs else ([], {})
        rows = []
        for record in records:
            row, line = astuple(record), lines.get(record.position)
            rows.append((*row[:7], line, record.body if line is None else None, *row[8:]))
        insert_rows(self._connection, "packs", "(?, ?)", frames)
        insert_rows(self._connection, "events", _ROW, rows)

    @contextlib.contextmanager
    def _updating(self, table: str) -> Iterator[None]:
        """Within a transaction, whose rollback brings the trigger back."""
        self._connection.execute(f"DROP TRIGGER IF EXISTS {database.NO_UPDATE[table]}")
        yield
        self._connection.execute(database.no_update_trigger(table))

    def _replace_lines(self, bodies: dict[int, bytes]) -> None:
        places = self._connection.execute(
            "SELECT position - body, body FROM events"
            f" WHERE position {AMONG} AND typeof(body) = 'integer'",
            [json_list(bodies)],
        ).fetchall()
        reader = packs.PackReader(self._connection)
        for first, within in grouped_by(places, lambda place: place[0]).items():
            lines = list(reader.lines(first))
            for _, number in within:
                lines[number] = bodies[first + number]
            self._connection.execute(
                "UPDATE packs SET lines = ? WHERE position = ?", (packs.frame_of(lines), first)
            )

    def _unseen(self, drafts: Sequence[Draft]) -> list[Draft]:
        by_id = {draft.id: draft for draft in drafts}
        known = self._connection.execute(
            f"SELECT id FROM events WHERE id {AMONG}", [json_list(by_id)]
        )
        for (event_id,) in known:
            del by_id[event_id]
        return list(by_id.values())

    def _chain(self, drafts: list[Draft], now_ms: int) -> list[Record]:
        position, chain = self._connection.execute(
            "SELECT position, chain FROM events ORDER BY position DESC LIMIT 1"
        ).fetchone() or (0, GENESIS)
        salts = os.urandom(SALT_BYTES * len(drafts))
        records = []
        for number, draft in enumerate(drafts):
            salt = salts[number * SALT_BYTES : (number + 1) * SALT_BYTES]
            record = unchained(draft, position + 1 + number, now_ms, salt)
            chain = record.chain_after(chain)
            records.append(replace(record, chain=chain))
        return records
