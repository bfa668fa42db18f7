"""Finds the log's rows in the bytes of its file and its WAL, without SQLite.

A query gives up at a bad header, cannot reach the rows under a bad page, and drops a WAL from its
first bad frame on. SQLite's `.recover` is in its shell alone, and many builds lack it. Every row of
ours begins alike, so they are found by that. Nothing here is trusted: the rows' hashes decide.
The layout is in https://sqlite.org/fileformat2.html.
"""

import contextlib
import os
import re
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from loregraph.events.log.chain import Record
from loregraph.events.log.database import PAGE_BYTES, wal_of

Page = tuple[int, int]
"""A file's descriptor, and an offset in it."""
Cell = tuple[Page, int]

# The serial types of a row: no position, a 32-character id, the type, three integers, the
# visibility, a body of any length, a salt or none, and two hashes.
_ROW_HEADER = re.compile(
    rb"[\x0c-\x10]\x00\x4d([\x0f-\x7f])([\x01-\x06\x08\x09]{3})([\x19\x1b])"
    rb"([\x80-\xff]{0,4}[\x00-\x7f])([\x0c\x2c])\x4c\x4c"
)
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
_WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_POINTER_BYTES = 4
_MOST_LOCAL_BYTES = PAGE_BYTES - 35
_LEAST_LOCAL_BYTES = (PAGE_BYTES - 12) * 32 // 255 - 23


class CarvedRows(contextlib.ExitStack):
    """Holds where each row is, and not the rows, which may not fit in memory."""

    def __init__(self, log: Path) -> None:
        super().__init__()
        in_file = dict(enumerate(self._pages(log, 0, 0), start=1))
        frames = self._pages(wal_of(log), _WAL_HEADER_BYTES, _FRAME_HEADER_BYTES)
        # A long body goes on in other pages, and which of their versions is its own is not known.
        self._views: list[Mapping[int, Page]] = [
            *(ChainMap(pages, in_file) for pages in _by_generation(frames)),
            in_file,
        ]
        self._cells: dict[int, list[Cell]] = defaultdict(list)
        self._held: tuple[Page | None, bytes] = (None, b"")
        for page in (*in_file.values(), *frames):
            content = self._read(page)
            for header in _ROW_HEADER.finditer(content):
                if position := _position(content, header.start(), _size(header)):
                    self._cells[position].append((page, header.start()))

    def positions(self) -> list[int]:
        return sorted(self._cells)

    def versions(self, position: int) -> list[Record]:
        """Each different row that claims the position."""
        found = (
            row for cell in self._cells.get(position, ()) for row in self._rows(position, cell)
        )
        return list(dict.fromkeys(found))

    def _pages(self, path: Path, start: int, header_bytes: int) -> list[Page]:
        if not path.exists():
            return []
        descriptor = os.open(path, os.O_RDONLY)
        self.callback(os.close, descriptor)
        offsets = range(start + header_bytes, path.stat().st_size, header_bytes + PAGE_BYTES)
        return [(descriptor, offset) for offset in offsets]

    def _read(self, page: Page) -> bytes:
        if self._held[0] != page:
            self._held = (page, _read_at(*page, PAGE_BYTES))
        return self._held[1]

    def _rows(self, position: int, cell: Cell) -> Iterator[Record]:
        page, start = cell
        content = self._read(page)
        if (header := _ROW_HEADER.match(content, start)) is None:
            return
        size = _size(header)
        end = start + _local_bytes(size)
        following = int.from_bytes(content[end : end + _POINTER_BYTES])
        for pages in self._views if end - start < size else self._views[:1]:
            payload = _with_overflow(content[start:end], size, following, pages)
            yield _record(position, header, payload)


def _read_at(descriptor: int, offset: int, size: int) -> bytes:
    try:
        return os.pread(descriptor, size, offset)
    except OSError:
        return b""  # A bad sector.


def _by_generation(frames: list[Page]) -> list[dict[int, Page]]:
    """The last version of each page, for each time that the WAL was begun anew."""
    generations: dict[bytes, dict[int, Page]] = defaultdict(dict)
    for descriptor, offset in frames:
        header = _read_at(descriptor, offset - _FRAME_HEADER_BYTES, _FRAME_HEADER_BYTES)
        generations[header[8:16]][int.from_bytes(header[:4])] = (descriptor, offset)
    return list(generations.values())


def _with_overflow(local: bytes, size: int, following: int, pages: Mapping[int, Page]) -> bytes:
    payload, seen = bytearray(local), set()
    while len(payload) < size and following in pages and following not in seen:
        seen.add(following)
        content = _read_at(*pages[following], PAGE_BYTES)
        payload += content[_POINTER_BYTES:]
        following = int.from_bytes(content[:_POINTER_BYTES])
    return bytes(payload[:size])


def _local_bytes(size: int) -> int:
    """How much of a row is in its own page."""
    if size <= _MOST_LOCAL_BYTES:
        return size
    fitting = _LEAST_LOCAL_BYTES + (size - _LEAST_LOCAL_BYTES) % (PAGE_BYTES - _POINTER_BYTES)
    return fitting if fitting <= _MOST_LOCAL_BYTES else _LEAST_LOCAL_BYTES


def _widths(header: re.Match[bytes]) -> list[int]:
    """Of the columns from `id` on."""
    kind, visibility, body, salt = (max(_varint(header[n]) - 12, 0) // 2 for n in (1, 3, 4, 5))
    return [32, kind, *(_INTEGER_BYTES[n] for n in header[2]), visibility, body, salt, 32, 32]


def _size(header: re.Match[bytes]) -> int:
    return len(header[0]) + sum(_widths(header))


def _varint(raw: bytes) -> int:
    value = 0
    for byte in raw:
        value = value << 7 | byte & 0x7F
    return value


def _position(content: bytes, start: int, size: int) -> int | None:
    """A row is preceded by its size and then its position, which each end in a byte under 128."""
    first = start - 1
    while first > max(start - 5, 0) and content[first - 1] > 0x7F:
        first -= 1
    return (
        _varint(content[first:start]) if first > 0 and content[first - 1] == size & 0x7F else None
    )


def _record(position: int, header: re.Match[bytes], payload: bytes) -> Record:
    columns, start = [], len(header[0])
    for width in _widths(header):
        columns.append(payload[start : start + width])
        start += width
    event_id, kind, visibility = (columns[n].decode(errors="replace") for n in (0, 1, 5))
    version, occurred_ms, recorded_ms = (
        int.from_bytes(raw, signed=True) if raw else serial - 8
        for serial, raw in zip(header[2], columns[2:5], strict=True)
    )
    return Record(
        position, event_id, kind, version, occurred_ms, recorded_ms, visibility, *columns[6:]
    )
