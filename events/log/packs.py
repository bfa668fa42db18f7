"""Bodies that are appended together are compressed together, as neighbours repeat each other.

A pack is one Zstandard frame. Its line n is the body of the event n places after the pack's own
position, and that event's row has n for a body. Ids and hashes are all of the plain JSON.
"""

import functools
import sqlite3
from collections.abc import Iterator, Sequence

from loregraph.events.log.chain import Record
from loregraph.events.support.compression import compressed, decompressed
from loregraph.events.support.limits import MB
from loregraph.events.types import authored
from loregraph.events.types.catalog import EVENT_TYPES

# To read one body takes its whole pack, and so does damage.
_MOST_EVENTS = 32
_MOST_BYTES = 128 * 1024
_FEWEST_SAVED_BYTES = 64
# A log may come from anyone, and a small frame can claim any size.
_LARGEST_BYTES = 256 * MB
_REMEMBERED = 16
# Nothing else can give back what a person said, so damage must cost as little of it as can be.
_NEVER_PACKED = {name for name, kind in EVENT_TYPES.items() if kind.__module__ == authored.__name__}


def pack(records: Sequence[Record]) -> tuple[list[tuple[int, bytes]], dict[int, int]]:
    """Each pack with its position; and by position, the line of each body that is in one."""
    packs, numbers = [], {}
    for run in _runs(records):
        first = run[0].position
        lines = [b""] * (run[-1].position - first + 1)
        for record in run:
            lines[record.position - first] = record.body
        if len(frame := frame_of(lines)) + _FEWEST_SAVED_BYTES <= sum(map(len, lines)):
            packs.append((first, frame))
            numbers.update({record.position: record.position - first for record in run})
    return packs, numbers


def frame_of(lines: Sequence[bytes]) -> bytes:
    return compressed(b"\n".join(lines))


def lines_of(frame: object) -> list[bytes]:
    """There are none in a pack that is damaged, and the chain check names its first event."""
    return _plain(frame).split(b"\n", _MOST_EVENTS)


def line_in(lines: Sequence[bytes], number: int) -> bytes:
    return lines[number] if 0 <= number < len(lines) else b""


def _plain(frame: object) -> bytes:
    return (isinstance(frame, bytes) and decompressed(frame, _LARGEST_BYTES)) or b""


def _runs(records: Sequence[Record]) -> Iterator[list[Record]]:
    run: list[Record] = []
    size = 0
    for record in records:
        body = record.body
        if record.type in _NEVER_PACKED or len(body) >= _LARGEST_BYTES // 2 or b"\n" in body:
            continue
        size += len(body)
        if run and (size > _MOST_BYTES or record.position - run[0].position >= _MOST_EVENTS):
            yield run
            run, size = [], len(body)
        run.append(record)
    if run:
        yield run


class PackReader:
    """For one thread at a time."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # By their bytes, so that a pack which an erasure has rewritten is another.
        self._lines_of = functools.lru_cache(_REMEMBERED)(lines_of)
        self._open: tuple[int, list[bytes]] | None = None

    def body(self, position: int, number: int) -> bytes:
        """Call `release` once the statement that gave these has ended."""
        if self._open is None or self._open[0] != position - number:
            self._open = position - number, self.lines(position - number)
        return line_in(self._open[1], number)

    def release(self) -> None:
        self._open = None

    def forget(self) -> None:
        self._lines_of.cache_clear()

    def lines(self, position: int) -> list[bytes]:
        query = "SELECT lines FROM packs WHERE position = ?"
        for (frame,) in self._connection.execute(query, (position,)).fetchall():
            is_small = isinstance(frame, bytes) and len(frame) < _MOST_BYTES // 4
            return self._lines_of(frame) if is_small else lines_of(frame)
        return []

    def holding(self, text: bytes, limit: int) -> list[int]:
        """The positions of the newest bodies that hold it."""
        found: list[int] = []
        cursor = self._connection.execute("SELECT position, lines FROM packs ORDER BY 1 DESC")
        for first, frame in cursor:
            if text in (plain := _plain(frame)):
                lines = enumerate(plain.split(b"\n"), first)
                found += reversed([position for position, line in lines if text in line])
                if len(found) >= limit:
                    break
        cursor.close()
        return found[:limit]
