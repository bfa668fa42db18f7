"""A saved map whose values are decoded as they are read, so that a restart pays for no others."""

import threading
from collections.abc import (
    Callable,
    ItemsView,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    ValuesView,
)
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Raw

V = TypeVar("V")

if TYPE_CHECKING:
    SavedMap = MutableMapping[str, V]
else:

    class SavedMap:
        """As a field's type, it has msgspec leave the values encoded, for `lazily`."""

        def __class_getitem__(cls, _):
            return dict[str, Raw]


class LazyMap(MutableMapping[str, V]):
    """As safe between threads as a dict is: all readers of a key get one object."""

    def __init__(self, stored: dict[str, Any], decode: Callable[[str, Raw], V]) -> None:
        self.stored = stored
        """Each value, or the `Raw` that it is still to be made from."""
        self._decode = decode
        self._lock = threading.Lock()
        self._is_whole = False

    def __getitem__(self, key: str) -> V:
        value: V = self.stored[key]
        return self._decoded(key) if type(value) is Raw else value

    def get(self, key: str, default: Any = None) -> Any:
        value = self.stored.get(key, default)
        return self._decoded(key) if type(value) is Raw else value

    def __setitem__(self, key: str, value: V) -> None:
        with self._lock:
            self.stored[key] = value

    def __delitem__(self, key: str) -> None:
        with self._lock:
            del self.stored[key]

    def __contains__(self, key: object) -> bool:
        return key in self.stored

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)

    def keys(self) -> KeysView[str]:
        return self.stored.keys()

    def values(self) -> ValuesView[V]:
        return self._whole().values()

    def items(self) -> ItemsView[str, V]:
        return self._whole().items()

    def copy(self) -> "LazyMap[V]":
        return LazyMap(self.stored.copy(), self._decode)

    def _decoded(self, key: str) -> V:
        with self._lock:
            value: V = self.stored[key]
            if isinstance(value, Raw):
                value = self.stored[key] = self._decode(key, value)
        return value

    def _whole(self) -> dict[str, V]:
        if not self._is_whole:
            for key in list(self.stored):
                self.get(key)
            self._is_whole = True
        return self.stored


def lazily(saved: MutableMapping[str, V], decode: Callable[[Raw], V]) -> MutableMapping[str, V]:
    """A `SavedMap` that was just read, made fit for use. Any other map is left as it is."""
    is_encoded = isinstance(saved, dict) and type(next(iter(saved.values()), None)) is Raw
    return LazyMap(as_stored(saved), lambda _, raw: decode(raw)) if is_encoded else saved


def as_stored(held: Mapping[str, Any]) -> dict[str, Any]:
    """What to encode in its place: the values that were never read keep their bytes."""
    return held.stored if isinstance(held, LazyMap) else held if type(held) is dict else dict(held)


def copied(held: MutableMapping[str, V]) -> MutableMapping[str, V]:
    return held.copy() if isinstance(held, LazyMap) else dict(held)
