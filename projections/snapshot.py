"""A saved `State`. It is a cache: on any doubt it is ignored, and the log is replayed."""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.support.ordering import in_order
from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.projections.snapshot_file import seal, unsealed
from loregraph.projections.state import PROJECTION_VERSION, State
from loregraph.projections.support.lazy import LazyMap

# A release that reads more event types must fold those that an older one passed over.
_VOCABULARY = sorted(
    (name, kind.version, kind.__struct_fields__) for name, kind in EVENT_TYPES.items()
)
_HEADER = b"loregraph snapshot %d %08x" % (
    PROJECTION_VERSION,
    zlib.crc32(msgspec.msgpack.encode(_VOCABULARY)),
)
_MAP = b"\xdf"
_FEW_ITEMS = 32
_ITEMS_A_PIECE = 1000

_encode = msgspec.msgpack.encode


def encode_snapshot(state: State) -> bytearray:
    """Equal states give equal bytes; but that takes long, and a copy of the state."""
    return sealed([_encode(in_order(state))])


def snapshot_pieces(value: object) -> Iterator[bytes]:
    """Its MessagePack, unordered. No other thread runs during one encoding, so each is small."""
    if isinstance(value, msgspec.Struct) and not value.__struct_config__.array_like:
        value = msgspec.structs.asdict(value)
    elif isinstance(value, LazyMap):
        value = value.stored
    if isinstance(value, dict):
        yield _MAP + len(value).to_bytes(4)
        if len(value) > _FEW_ITEMS:
            yield from _slices(value.items())
        else:
            for key, item in value.items():
                yield _encode(key)
                yield from snapshot_pieces(item)
    else:
        yield _encode(value)


def sealed(pieces: Iterable[bytes]) -> bytearray:
    return seal(_HEADER, pieces)


def _slices(items: Iterable[tuple[object, object]]) -> Iterator[bytes]:
    """Of one map, each without the header that says its own length."""
    left = iter(items)
    while some := dict(itertools.islice(left, _ITEMS_A_PIECE)):
        yield _encode(some)[1 if len(some) < 16 else 3 :]


def load_snapshot(path: Path, log: LogReader) -> State | None:
    """The saved state, if it is a fold of this very log."""
    state = read_snapshot(path)
    return state if state and log.chain_at(state.position) == state.chain else None


def read_snapshot(path: Path) -> State | None:
    """The saved state, if it is whole and of this version."""
    header, body = unsealed(path) or (None, b"")
    try:
        return msgspec.msgpack.decode(body, type=State) if header == _HEADER else None
    except msgspec.DecodeError:
        return None
