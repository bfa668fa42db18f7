"""The append-only, hash-chained event log."""

import contextlib
import functools
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import astuple

from loregraph.events.log import schema
from loregraph.events.log.chain import GENESIS, SALT_BYTES, Record, hash_body, link
from loregraph.events.log.growth import grown
from loregraph.events.log.redaction import Draft
from loregraph.events.support.dates import as_position, date_argument
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.limits import MB
from loregraph.events.support.sql import (
    insert_rows,
    is_busy,
    is_storage_fault,
    json_list,
    transaction,
)
from loregraph.events.types.base import Event
from loregraph.events.types.observed import TurnGrew, TurnSeen

_SELECT = (
    "SELECT position, id, type, version, occurred_ms, recorded_ms, visibility,"
    " CAST(body AS BLOB), salt, body_hash, chain FROM events"
)
_ROW = "(?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT), ?, ?, ?)"
_PAGE_EVENTS = 2000
_PAGE_BYTES = 4 * MB
_SMALLEST_PAGE_BYTES = 512
_REMEMBERED_TURNS = 8
# EXTRA is FULL under a WAL, and stays durable where the file system allows none.
_DURABLE = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;"


def wal_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def delete_log(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Make the names in it durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # Some file systems cannot, which SQLite puts up with too.
        with contextlib.suppress(OSError):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def create_log(path: Path) -> None:
    """Whole or not at all, so that a file with no table is always a damaged one."""
    scratch = path.with_name(f"{path.name}.new")
    delete_log(scratch)
    with _explained(path), contextlib.closing(_connect(scratch, "mode=rwc")) as connection:
        connection.executescript(_DURABLE)
        schema.create_schema(connection)
    # SQLite would apply the WAL of a deleted log to the new one.
    delete_log(path)
    scratch.rename(path)
    sync_folder(path.parent)


def _open(path: Path, options: str) -> sqlite3.Connection:
    # SQLite takes an empty file for a new database, and deletes the WAL beside it.
    if path.stat().st_size < _SMALLEST_PAGE_BYTES:
        raise schema.damaged(f"{path} is damaged: it is empty or cut short.")
    with _explained(path):
        connection = _connect(path, options)
        try:
            schema.check_format(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def _connect(path: Path, options: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?{options}",
        uri=True,
        isolation_level=None,
        check_same_thread=False,
    )
    # A damaged row must reach the chain check, which can name it.
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    # SQLite's own `lower` knows only ASCII.
    connection.create_function("casefold", 1, lambda text: str(text or "").casefold())
    # A log may be damaged, and a copy may come from anyone.
    connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;")
    return connection


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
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
        raise schema.damaged(f"{path} is damaged: {error}.") from error


class Filter(msgspec.Struct, frozen=True):
    types: Sequence[str] = ()
    author: str | None = None
    """Any part of a name or address."""
    entity_key: str | None = None
    after_ms: int | None = None
    before_ms: int | None = None

    def as_sql(self) -> tuple[str, list[object]]:
        field = "iif(json_valid(body), json_extract(body, '$.%s'), NULL)"
        tests: dict[str, object] = {
            "type IN (SELECT value FROM json_each(?))": json_list(self.types)
            if self.types
            else None,
            f"instr(casefold({field % 'author'}), casefold(?))": self.author,
            f"type = 'entity.edited' AND {field % 'key'} = ?": self.entity_key,
            "occurred_ms >= ?": self.after_ms,
            "occurred_ms <= ?": self.before_ms,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return "".join(f" AND {test}" for test in given), list(given.values())


class LogReader:
    """Reads a log, the daemon's own or a copy. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise LoregraphError("no_log", f"There is no log at {path}.")
        self.path = path
        self._lock = threading.Lock()
        self._grown: dict[int, TurnSeen] = {}
        """The turns last put together, by position."""
        # A WAL database in a folder we cannot write to opens only as immutable.
        frozen = not os.access(path.parent, os.W_OK) and not wal_of(path).exists()
        self._connection = _open(path, "immutable=1" if frozen else "mode=ro")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def length(self) -> int:
        """The newest position."""
        with self._lock, _explained(self.path):
            return (
                self._connection.execute("SELECT max(position) FROM events").fetchall()[0][0] or 0
            )

    def chain_at(self, position: int) -> bytes | None:
        if position == 0:
            return GENESIS
        rows = self._select("WHERE position = ?", position)
        return rows[0].chain if rows else None

    def at(self, positions: Iterable[int]) -> dict[int, Record]:
        wanted = json_list(positions)
        rows = self._select("WHERE position IN (SELECT value FROM json_each(?))", wanted)
        return {record.position: record for record in rows}

    def event(self, record: Record) -> Event | None:
        """As `Record.event`, but a turn that was logged by its growth comes whole."""
        event, growths = record.event(), []
        position, known = record.position, self._grown
        while isinstance(event, TurnGrew) and event.base < position:
            growths.append(event)
            position = event.base
            event = known.get(position) or next(
                map(Record.event, self.at([position]).values()), None
            )
        if not growths:
            return None if isinstance(event, TurnGrew) else event
        if not isinstance(event, TurnSeen):
            return None
        known[record.position] = turn = functools.reduce(grown, reversed(growths), event)
        for oldest in list(known)[:-_REMEMBERED_TURNS]:
            known.pop(oldest, None)
        return turn

    def event_at(self, position: int) -> Event | None:
        return self.event(self.at([position])[position])

    def events_at(self, positions: Iterable[int]) -> dict[int, Event | None]:
        return {position: self.event(record) for position, record in self.at(positions).items()}

    def forget_turns(self) -> None:
        """For when bodies have been replaced."""
        self._grown = {}

    def page(
        self, after: int, until: int, only: Filter | None = None, most: int = _PAGE_EVENTS
    ) -> list[Record]:
        """The next events, as many as fit a page. Empty when there are no more."""
        conditions, values = only.as_sql() if only else ("", [])
        return self._select(
            f"WHERE position > ? AND position <= ? {conditions} ORDER BY position LIMIT ?",
            *(after, until, *values, most),
            budget_bytes=_PAGE_BYTES,
        )

    def position_at(self, moment: int | str, now_ms: int) -> int:
        """A position as it is given, or the last one that was recorded by a date."""
        if (position := as_position(moment)) is None:
            time_ms = date_argument(str(moment), now_ms, day_end=True)
            rows = self._select("WHERE recorded_ms <= ? ORDER BY position DESC LIMIT 1", time_ms)
            return rows[0].position if rows else 0
        if position > (newest := self.length()):
            raise bad_request(f"There is no position {position}: the log ends at {newest}.")
        return position

    def read(
        self, after: int = 0, until: int | None = None, only: Filter | None = None
    ) -> Iterator[Record]:
        """Events in order, in short transactions that never hold up a checkpoint."""
        until = self.length() if until is None else until
        while page := self.page(after, until, only):
            yield from page
            after = page[-1].position

    def positions_holding(self, text: str, limit: int) -> list[int]:
        """The newest events whose body holds `text` to the letter. Reads the whole log."""
        spelled = msgspec.json.encode(text)[1:-1].decode()
        with self._lock, _explained(self.path):
            rows = self._connection.execute(
                "SELECT position FROM events WHERE instr(body, ?) ORDER BY position DESC LIMIT ?",
                (spelled, limit),
            )
            return [position for (position,) in rows]

    def structural_fault(self) -> str | None:
        """SQLite's first complaint about the file itself, which also covers the id index."""
        with self._lock, _explained(self.path):
            verdict = self._connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
        return None if verdict == "ok" else " ".join(verdict.split())

    def _select(self, clause: str, *values: object, budget_bytes: int = 0) -> list[Record]:
        records: list[Record] = []
        size = 0
        with self._lock, _explained(self.path):
            cursor = self._connection.execute(f"{_SELECT} {clause}", values)
            try:
                for row in cursor:
                    records.append(Record(*row))
                    size += len(row[7] or b"")
                    if budget_bytes and size > budget_bytes:
                        break
            except sqlite3.DatabaseError:
                # Hand over what precedes the damage; the next page starts at it and fails.
                if not (budget_bytes and records):
                    raise
            finally:
                cursor.close()
        return records


class LogWriter:
    """Appends to the log. Its owner holds the writer lock and calls from one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            create_log(path)
        self._connection = _open(path, "mode=rw")
        with _explained(path):
            self._connection.executescript(
                f"{_DURABLE} PRAGMA secure_delete = ON; PRAGMA cache_size = -16384;"
                f"PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = {4 * MB};"
                "PRAGMA wal_autocheckpoint = 256;"
            )

    def close(self) -> None:
        self._connection.close()

    def append(self, drafts: Sequence[Draft], now_ms: int) -> list[Record]:
        """Append those not yet in the log, all or none, and return once they are durable."""
        with _explained(self.path), transaction(self._connection):
            records = self._chain(self._unseen(drafts), now_ms)
            insert_rows(self._connection, "events", _ROW, [astuple(row) for row in records])
        return records

    def copy(self, records: Sequence[Record]) -> None:
        """Append rows that are already chained."""
        with _explained(self.path), transaction(self._connection):
            insert_rows(self._connection, "events", _ROW, [astuple(row) for row in records])

    def erase(self, bodies: dict[int, bytes], erasure: Draft, now_ms: int) -> None:
        """Replace bodies and append the event that says so, as one transaction.

        The salt goes with the body, so the hash that stays in the chain confirms no guess.
        """
        with _explained(self.path), transaction(self._connection):
            self._connection.execute("DROP TRIGGER IF EXISTS no_update")
            self._connection.executemany(
                "UPDATE events SET body = CAST(? AS TEXT), salt = x'' WHERE position = ?",
                [(body, position) for position, body in bodies.items()],
            )
            self._connection.execute(schema.NO_UPDATE_TRIGGER)
            insert_rows(
                self._connection, "events", _ROW, [astuple(self._chain([erasure], now_ms)[0])]
            )

    def scrub(self) -> None:
        """Leave nothing of replaced bodies in free pages or in the WAL."""
        with _explained(self.path):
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
        with _explained(self.path):
            return not self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]

    def _unseen(self, drafts: Sequence[Draft]) -> list[Draft]:
        by_id = {draft.id: draft for draft in drafts}
        known = self._connection.execute(
            "SELECT id FROM events WHERE id IN (SELECT value FROM json_each(?))",
            (json_list(by_id),),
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
            position += 1
            occurred_ms = now_ms if draft.occurred_ms is None else draft.occurred_ms
            header = (
                position, draft.id, draft.type, draft.version, occurred_ms, now_ms, draft.visibility
            )  # fmt: skip
            salt = salts[number * SALT_BYTES : (number + 1) * SALT_BYTES]
            body_hash = hash_body(salt, draft.body)
            chain = link(chain, header, body_hash)
            records.append(Record(*header, draft.body, salt, body_hash, chain))
        return records
