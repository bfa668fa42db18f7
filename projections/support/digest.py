"""A hash of a set that does not depend on order, and follows one change in constant time."""

from hashlib import sha256

import msgspec

from loregraph.events.support.ordering import ordered_msgpack

_MODULUS = 1 << 256


def hash_of(item: object) -> int:
    return int.from_bytes(sha256(ordered_msgpack(item)).digest())


class SetDigest(msgspec.Struct, array_like=True):
    """The sum of the members' hashes."""

    total: bytes = bytes(32)

    def __bool__(self) -> bool:
        return any(self.total)

    def shift(self, amount: int) -> None:
        self.total = ((int.from_bytes(self.total) + amount) % _MODULUS).to_bytes(32)

    def add(self, item: object) -> None:
        self.shift(hash_of(item))

    def remove(self, item: object) -> None:
        self.shift(-hash_of(item))

    def hex(self, *extra: object) -> str:
        return sha256(self.total + ordered_msgpack(extra)).hexdigest()
