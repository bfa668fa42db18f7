"""A row of the log, and the hashes that tie it to all rows before it."""

from hashlib import sha256

import msgspec

from loregraph.events.types.base import Event
from loregraph.events.types.catalog import decode_event

GENESIS = bytes(32)
SALT_BYTES = 16


class Record(msgspec.Struct, frozen=True, gc=False):
    position: int
    id: str
    type: str
    version: int
    occurred_ms: int
    recorded_ms: int
    visibility: str
    body: bytes
    salt: bytes
    body_hash: bytes
    chain: bytes

    def is_intact(self) -> bool:
        """Whether the body fits its hash. An erased one needs the whole log to tell."""
        return not self.salt or hash_body(self.salt, self.body) == self.body_hash

    def chain_after(self, previous: bytes) -> bytes:
        """The chain hash that it must have, after a row that has that one."""
        header = "%d %s %s %d %d %d %s" % msgspec.structs.astuple(self)[:7]  # noqa: UP031
        return sha256(previous + self.body_hash + header.encode()).digest()

    def event(self) -> Event | None:
        return decode_event(self.type, self.version, self.body)


def hash_body(salt: bytes, body: bytes) -> bytes:
    return sha256(salt + body).digest()


def fault_in(record: Record, previous: bytes, masked_hash: str | None = None) -> str | None:
    """What is wrong with a row that follows the chain hash `previous`, if anything.

    A row with no salt was erased. `masked_hash` is what an erasure event says of its body.
    """
    if record.chain_after(previous) != record.chain:
        return "its chain hash does not follow from the event before it"
    if not record.salt and sha256(record.body).hexdigest() != masked_hash:
        return "its body was replaced, and no erasure lists it so"
    return None if record.is_intact() else "its body does not match its hash"
