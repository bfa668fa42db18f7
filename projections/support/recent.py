"""A cache with a bound, which lets go of what was used longest ago."""

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_ALL: "weakref.WeakValueDictionary[int, Recent[Any, Any]]" = weakref.WeakValueDictionary()


class Recent(Generic[K, V]):
    """Any number of threads may use it."""

    def __init__(self, most: int, size: Callable[[V], int] | None = None) -> None:
        """`most` is the bound on the values' sizes, or else on their number."""
        self._lock = threading.Lock()
        # One that is larger than the bound is kept alone, as it is likely to be asked for again.
        self._kept: LRUCache[K, V] = LRUCache(most, size and (lambda one: min(size(one), most)))
        _ALL[id(self)] = self

    def __contains__(self, key: K) -> bool:
        """This is no use of it."""
        return key in self._kept

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._kept.get(key)

    def put(self, key: K, value: V) -> V:
        with self._lock:
            self._kept[key] = value
        return value

    def pop(self, key: K) -> V | None:
        with self._lock:
            return self._kept.pop(key, None)

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()


def forget_all() -> None:
    for reference in _ALL.valuerefs():
        if (cache := reference()) is not None:
            cache.clear()
