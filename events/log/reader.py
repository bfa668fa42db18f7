"""Reads the event log."""

import contextlib
import functools
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from loregraph.events.log.chain import GENESIS, Record
from loregraph.events.log.database import (
    FIRST_PACKED_FORMAT,
    explained,
    format_of,
    open_log,
    wal_of,
)
from loregraph.events.log.growth import grown
from loregraph.events.log.packs import PackReader
from loregraph.events.support.dates import as_position, date_argument
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.limits import MB
from loregraph.events.support.sql import AMONG, json_list
from loregraph.events.types.base import Event
from loregraph.events.types.observed import TurnGrew, TurnSeen

_SELECT = (
    "SELECT position, id, type, version, occurred_ms, recorded_ms, visibility,"
    " iif(typeof(body) = 'integer', body, CAST(body AS BLOB)), salt, body_hash, chain FROM events"
)
_BODY = "iif(typeof(body) = 'integer', CAST(packed_body(position, body) AS TEXT), body)"
_PLACE_IN_TIME = "SELECT occurred_ms, position FROM events WHERE position = ?"
_PAGE_EVENTS = 2000
_PAGE_BYTES = 4 * MB
_REMEMBERED_TURNS = 8


def _as_in_json(text: str) -> str:
    return msgspec.json.encode(text)[1:-1].decode()


class EventFilter(msgspec.Struct, frozen=True):
    types: Sequence[str] = ()
    author: str | None = None
    """Any part of a name or address."""
    entity_key: str | None = None
    after_ms: int | None = None
    before_ms: int | None = None
    text: str | None = None
    """Any part of the body."""
    older_than: int | None = None
    """The position of an event."""

    def as_sql(self) -> tuple[str, list[object]]:
        field = f"iif(json_valid({_BODY}), json_extract({_BODY}, '$.%s'), NULL)"
        types = json_list(self.types) if self.types else None
        tests: dict[str, object] = {
            f"type {AMONG}": types,
            f"instr(casefold({field % 'author'}), casefold(?))": self.author,
            f"type = 'entity.edited' AND {field % 'key'} = ?": self.entity_key,
            "occurred_ms >= ?": self.after_ms,
            "occurred_ms <= ?": self.before_ms,
            f"instr(casefold({_BODY}), casefold(?))": self.text and _as_in_json(self.text),
            f"(occurred_ms, position) < ({_PLACE_IN_TIME})": self.older_than,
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
        self._connection = open_log(path, "immutable=1" if frozen else "mode=ro")
        self._packs = PackReader(self._connection)
        self._connection.create_function("packed_body", 2, self._packs.body)
        with self._asking():
            self.format = format_of(self._connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def length(self) -> int:
        """The newest position."""
        return self._column("SELECT max(position) FROM events")[0] or 0

    def chain_at(self, position: int) -> bytes | None:
        if position == 0:
            return GENESIS
        found = self._column("SELECT chain FROM events WHERE position = ?", position)
        return found[0] if found else None

    def at(self, positions: Iterable[int]) -> dict[int, Record]:
        rows = self._select(f"WHERE position {AMONG}", [json_list(positions)])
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
        self._packs.forget()

    def page(
        self, after: int, until: int, only: EventFilter | None = None, most: int = _PAGE_EVENTS
    ) -> list[Record]:
        """The next events, as many as fit a page. Empty when there are no more."""
        conditions, values = only.as_sql() if only else ("", [])
        clause = f"WHERE position > ? AND position <= ? {conditions} ORDER BY position LIMIT ?"
        return self._select(clause, [after, until, *values, most], budget_bytes=_PAGE_BYTES)

    def latest(self, until: int, only: EventFilter, most: int) -> tuple[list[int], int]:
        """The positions of the events that occurred last, and how many pass in all.

        A first index logs history backwards, so this is not the log's own order.
        """
        conditions, values = only.as_sql()
        query = (
            f"SELECT position, count(*) OVER () FROM events WHERE position <= ? {conditions}"
            " ORDER BY occurred_ms DESC, position DESC LIMIT ?"
        )
        with self._asking():
            rows = self._connection.execute(query, [until, *values, most]).fetchall()
        return [position for position, _ in rows], rows[0][1] if rows else 0

    def position_at(self, moment: int | str, now_ms: int) -> int:
        """A position as it is given, or the last one that was recorded by a date."""
        if (position := as_position(moment)) is None:
            time_ms = date_argument(str(moment), now_ms, day_end=True)
            rows = self._select("WHERE recorded_ms <= ? ORDER BY position DESC LIMIT 1", [time_ms])
            return rows[0].position if rows else 0
        if position > (newest := self.length()):
            raise bad_request(f"There is no position {position}: the log ends at {newest}.")
        return position

    def read(
        self, after: int = 0, until: int | None = None, only: EventFilter | None = None
    ) -> Iterator[Record]:
        """Events in order, in short transactions that never hold up a checkpoint."""
        until = self.length() if until is None else until
        while page := self.page(after, until, only):
            yield from page
            after = page[-1].position

    def positions_holding(self, text: str, limit: int) -> list[int]:
        """The newest events whose body holds `text` to the letter. Reads the whole log."""
        query = (
            "SELECT position FROM events WHERE typeof(body) != 'integer' AND instr(body, ?)"
            " ORDER BY position DESC LIMIT ?"
        )
        found = self._column(query, spelled := _as_in_json(text), limit)
        if self.format >= FIRST_PACKED_FORMAT:
            with self._asking():
                found += self._packs.holding(spelled.encode(), limit)
        return sorted(found, reverse=True)[:limit]

    def structural_fault(self) -> str | None:
        """SQLite's first complaint about the file itself, which also covers the id index."""
        verdict = self._column("PRAGMA integrity_check(1)")[0]
        return None if verdict == "ok" else " ".join(verdict.split())

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        with self._lock, explained(self.path):
            try:
                yield
            finally:
                self._packs.release()

    def _column(self, query: str, *values: object) -> list[Any]:
        with self._asking():
            return [value for (value,) in self._connection.execute(query, values)]

    def _select(self, clause: str, values: list[object], budget_bytes: int = 0) -> list[Record]:
        records: list[Record] = []
        size = 0
        with self._asking():
            cursor = self._connection.execute(f"{_SELECT} {clause}", values)
            try:
                for row in cursor:
                    if isinstance(row[7], int):
                        row = (*row[:7], self._packs.body(row[0], row[7]), *row[8:])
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
