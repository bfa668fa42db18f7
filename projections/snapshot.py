"""A saved `State`. It is a cache: on any doubt it is ignored, and the log is replayed."""

import zlib
from pathlib import Path

import msgspec

from loregraph.events.log.database import LogReader
from loregraph.events.support.ordering import in_order
from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.projections.state import PROJECTION_VERSION, State

SNAPSHOT_NAME = "state.snapshot"

# A release that reads more event types must fold those that an older one passed over.
_VOCABULARY = sorted(
    (name, kind.version, kind.__struct_fields__) for name, kind in EVENT_TYPES.items()
)
_HEADER = b"loregraph snapshot %d %08x\n" % (
    PROJECTION_VERSION,
    zlib.crc32(msgspec.msgpack.encode(_VOCABULARY)),
)
_CHECKSUM_BYTES = 4


def encode_snapshot(state: State, *, is_ordered: bool = True) -> bytearray:
    """Ordered, equal states give equal bytes; but that takes longer, and a copy of the state."""
    snapshot, start = bytearray(_HEADER), len(_HEADER) + _CHECKSUM_BYTES
    msgspec.msgpack.Encoder().encode_into(in_order(state) if is_ordered else state, snapshot, start)
    checksum = zlib.crc32(memoryview(snapshot)[start:])
    snapshot[len(_HEADER) : start] = checksum.to_bytes(_CHECKSUM_BYTES)
    return snapshot


def load_snapshot(path: Path, log: LogReader) -> State | None:
    """The saved state, if it is a fold of this very log."""
    state = read_snapshot(path)
    return state if state and log.chain_at(state.position) == state.chain else None


def read_snapshot(path: Path) -> State | None:
    """The saved state, if it is whole and of this version."""
    try:
        raw = memoryview(path.read_bytes())
    except OSError:
        return None
    start = len(_HEADER) + _CHECKSUM_BYTES
    if raw[:start] != _HEADER + zlib.crc32(raw[start:]).to_bytes(_CHECKSUM_BYTES):
        return None
    try:
        return msgspec.msgpack.decode(raw[start:], type=State)
    except msgspec.DecodeError:
        return None
