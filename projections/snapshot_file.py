"""A snapshot's file: a line that says what it is, a checksum, and a compressed body.

It imports next to nothing, so that a start can read the file while it loads the rest.
"""

import zlib
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from loregraph.events.support.compression import compressed_pieces, decompressed

SNAPSHOT_NAME = "state.snapshot"
_CHECKSUM_BYTES = 4
_Unsealed = tuple[bytes, bytes] | None

_coming: dict[Path, Future[_Unsealed]] = {}


def seal(header: bytes, body: Iterable[bytes]) -> bytearray:
    frame = compressed_pieces(body, level=1)
    return bytearray().join([header, b"\n", zlib.crc32(frame).to_bytes(_CHECKSUM_BYTES), frame])


def read_ahead(path: Path) -> None:
    """For the next `unsealed`, before which nothing may write the file."""
    reader = ThreadPoolExecutor(1, "snapshot")
    _coming[path] = reader.submit(_read, path)
    reader.shutdown(wait=False)


def unsealed(path: Path) -> _Unsealed:
    """Its header and body, if it is whole."""
    return coming.result() if (coming := _coming.pop(path, None)) else _read(path)


def _read(path: Path) -> _Unsealed:
    try:
        raw = path.read_bytes()
    except OSError:
        return None
    end = raw.find(b"\n") + 1
    frame = memoryview(raw)[end + _CHECKSUM_BYTES :]
    if not raw.startswith(zlib.crc32(frame).to_bytes(_CHECKSUM_BYTES), end):
        return None
    return None if (body := decompressed(frame)) is None else (raw[: end - 1], body)
