"""A code view's links and past, kept so that a restart need not work them out again."""

import zlib

import msgspec

from loregraph import __version__
from loregraph.events.log.database import LogReader
from loregraph.projections.code.file_history import SavedPast
from loregraph.projections.code.linking.linker import Links

# Any release may link otherwise.
_HEADER = f"loregraph code view 2 {__version__}\n".encode()


class SavedView(msgspec.Struct, frozen=True):
    position: int
    chain: bytes
    keys: dict[str, str]
    links: Links
    layer_names: dict[str, str]
    drift: int
    past: SavedPast | None


def encode_view(saved: SavedView) -> bytes:
    body = msgspec.msgpack.encode(saved)
    return _HEADER + zlib.crc32(body).to_bytes(4) + body


def decode_view(raw: bytes, log: LogReader) -> SavedView | None:
    """It is a cache: None on any doubt."""
    body = memoryview(raw)[len(_HEADER) + 4 :]
    if not raw.startswith(_HEADER + zlib.crc32(body).to_bytes(4)):
        return None
    try:
        saved = msgspec.msgpack.decode(body, type=SavedView)
    except msgspec.DecodeError:
        return None
    return saved if log.chain_at(saved.position) == saved.chain else None
