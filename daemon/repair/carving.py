"""Finds the log's rows in the bytes of its file and its WAL, without SQLite.

A query gives up at a bad header, cannot reach the rows under a bad page, and drops a WAL from its
first bad frame on. SQLite's `.recover` is in its shell alone, and many builds lack it. Every row of
ours begins alike, so they are found by that. Nothing here is trusted: the rows' hashes decide.
The layout is in https://sqlite.org/fileformat2.html.
"""

import contextlib
import functools
import os
import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from loregraph.events.log.chain import Record
from loregraph.events.log.database import FORMER_PAGE_BYTES, PAGE_BYTES, wal_of
from loregraph.events.log.packs import line_in, lines_of
from loregraph.events.support.compression import FRAME_START

Page = tuple[int, int]
"""A file's descriptor, and an offset in it."""
Cell = tuple[Page, int]
Header = re.Match[bytes]

# The serial types of a row: no position, a 32-character id, the type, three integers, the
# visibility, a body of any length or its line in a pack, a salt or none, and two hashes.
_ROW_HEADER = re.compile(
    rb"[\x0c-\x10]\x00\x4d([\x0f-\x7f])([\x01-\x06\x08\x09]{3})([\x19\x1b])"
    rb"([\x80-\xff]{0,4}[\x00-\x7f])([\x0c\x2c])\x4c\x4c"
)
# Those of a pack: no position, and a frame of any length.
_PACK_HEADER = re.compile(
    rb"[\x03-\x07]\x00([\x80-\xff]{0,4}[\x00-\x7f])(?=%s)" % re.escape(FRAME_START)
)
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
_WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_POINTER_BYTES = 4
_PAGE_SIZE_OFFSET = 16


class CarvedRows(contextlib.ExitStack):
    """Holds where each row is, and not the rows, which may not fit in memory."""

    def __init__(self, log: Path) -> None:
        super().__init__()
        file, wal = self._opened(log), self._opened(wal_of(log))
        sizes: tuple[int, ...] = (PAGE_BYTES, FORMER_PAGE_BYTES)
        said = 0 if file is None else int.from_bytes(_read_at(file, _PAGE_SIZE_OFFSET, 2))
        # Where the header no longer tells, both are tried.
        pages = [_Pages(file, wal, size) for size in ([said] if said in sizes else sizes)]
        self._rows = [_Table(each, _ROW_HEADER, _row_size) for each in pages]
        self._packs = [_Table(each, _PACK_HEADER, _pack_size) for each in pages]
        self._lines = functools.lru_cache(4)(self.pack_versions)

    def positions(self) -> list[int]:
        return sorted({position for table in self._rows for position in table.cells})

    def versions(self, position: int) -> list[Record]:
        """Each different row that claims the position."""
        found = (
            row
            for table in self._rows
            for header, payload in table.payloads(position)
            for row in self._records(position, header, payload)
        )
        return list(dict.fromkeys(found))

    def pack_positions(self) -> list[int]:
        return sorted({position for table in self._packs for position in table.cells})

    def pack_versions(self, position: int) -> list[list[bytes]]:
        """The lines of each different pack that claims the position."""
        found = (each for table in self._packs for each in table.payloads(position))
        frames = dict.fromkeys(payload[len(header[0]) :] for header, payload in found)
        return list(map(lines_of, frames))

    def _opened(self, path: Path) -> int | None:
        if not path.exists():
            return None
        descriptor = os.open(path, os.O_RDONLY)
        self.callback(os.close, descriptor)
        return descriptor

    def _records(self, position: int, header: Header, payload: bytes) -> Iterator[Record]:
        columns, start = [], len(header[0])
        for width in _widths(header):
            columns.append(payload[start : start + width])
            start += width
        event_id, kind, visibility = (columns[n].decode(errors="replace") for n in (0, 1, 5))
        version, occurred_ms, recorded_ms = map(_integer, header[2], columns[2:5])
        bodies = [columns[6]]
        if (serial := _varint(header[4])) in _INTEGER_BYTES:
            number = _integer(serial, columns[6])
            bodies = [line_in(lines, number) for lines in self._lines(position - number) or [[]]]
        described = (position, event_id, kind, version, occurred_ms, recorded_ms, visibility)
        return (Record(*described, body, *columns[7:]) for body in bodies)


class _Pages:
    """Those of a database and its WAL, if they are of that size."""

    def __init__(self, file: int | None, wal: int | None, page_bytes: int) -> None:
        self._bytes = page_bytes
        in_file = dict(enumerate(self._pages(file, 0, 0), start=1))
        frames = self._pages(wal, _WAL_HEADER_BYTES, _FRAME_HEADER_BYTES)
        self.all = [*in_file.values(), *frames]
        # A long row goes on in other pages, and which of their versions is its own is not known.
        self._views: list[Mapping[int, Page]] = [
            *(ChainMap(pages, in_file) for pages in _by_generation(frames)),
            in_file,
        ]
        self._held: tuple[Page | None, bytes] = (None, b"")

    def read(self, page: Page) -> bytes:
        if self._held[0] != page:
            self._held = (page, _read_at(*page, self._bytes))
        return self._held[1]

    def payloads(self, content: bytes, start: int, size: int) -> Iterator[bytes]:
        """What the row that starts there may be."""
        end = start + self._local_bytes(size)
        following = int.from_bytes(content[end : end + _POINTER_BYTES])
        for pages in self._views if end - start < size else self._views[:1]:
            yield self._with_overflow(content[start:end], size, following, pages)

    def _pages(self, descriptor: int | None, start: int, header_bytes: int) -> list[Page]:
        if descriptor is None:
            return []
        end, step = os.fstat(descriptor).st_size, header_bytes + self._bytes
        return [(descriptor, offset) for offset in range(start + header_bytes, end, step)]

    def _with_overflow(
        self, local: bytes, size: int, following: int, pages: Mapping[int, Page]
    ) -> bytes:
        payload, seen = bytearray(local), set()
        while len(payload) < size and following in pages and following not in seen:
            seen.add(following)
            content = _read_at(*pages[following], self._bytes)
            payload += content[_POINTER_BYTES:]
            following = int.from_bytes(content[:_POINTER_BYTES])
        return bytes(payload[:size])

    def _local_bytes(self, size: int) -> int:
        """How much of a row is in its own page."""
        least, most = (self._bytes - 12) * 32 // 255 - 23, self._bytes - 35
        if size <= most:
            return size
        fitting = least + (size - least) % (self._bytes - _POINTER_BYTES)
        return fitting if fitting <= most else least


class _Table:
    """The rows that begin with that header."""

    def __init__(
        self, pages: _Pages, header: re.Pattern[bytes], size: Callable[[Header], int]
    ) -> None:
        self._pages, self._header, self._size = pages, header, size
        self.cells: dict[int, list[Cell]] = defaultdict(list)
        for page in pages.all:
            content = pages.read(page)
            for found in header.finditer(content):
                if position := _position(content, found.start(), size(found)):
                    self.cells[position].append((page, found.start()))

    def payloads(self, position: int) -> Iterator[tuple[Header, bytes]]:
        for page, start in self.cells.get(position, ()):
            content = self._pages.read(page)
            if header := self._header.match(content, start):
                for payload in self._pages.payloads(content, start, self._size(header)):
                    yield header, payload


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


def _widths(header: Header) -> list[int]:
    """Of the columns from `id` on."""
    serials = [_varint(header[1]), *header[2], *(_varint(header[n]) for n in (3, 4, 5))]
    return [32, *map(_width, serials), 32, 32]


def _width(serial: int) -> int:
    return _INTEGER_BYTES.get(serial, max(serial - 12, 0) // 2)


def _row_size(header: Header) -> int:
    return len(header[0]) + sum(_widths(header))


def _pack_size(header: Header) -> int:
    return len(header[0]) + _width(_varint(header[1]))


def _integer(serial: int, raw: bytes) -> int:
    return int.from_bytes(raw, signed=True) if raw else serial - 8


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
