"""Makes each part of the daemon once, and hands it the parts that its signature names."""

import functools
import inspect
import threading
import typing
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Parts:
    """Only the daemon's start and its dispatch hold this. All else names what it needs."""

    def __init__(self, *given: object, outer: "Parts | None" = None) -> None:
        self._made = {type(part): part for part in given}
        self._given, self._outer = frozenset(self._made), outer
        self._lock = threading.RLock()

    def add(self, *given: object) -> None:
        self._made |= {type(part): part for part in given}

    def within(self, *given: object) -> "Parts":
        """For one request: what needs any of `given` is made anew, and the rest is shared."""
        return Parts(*given, outer=self)

    def get(self, kind: type[T]) -> T:
        if self._outer and not self._is_own(kind):
            return self._outer.get(kind)
        with self._lock:
            if kind not in self._made:
                self._made[kind] = self.call(kind)
            return typing.cast(T, self._made[kind])

    def call(self, function: Callable[..., T]) -> T:
        return function(*map(self.get, needs(function)))

    def _is_own(self, kind: type) -> bool:
        if self._outer and kind in self._outer._made:
            return False
        return kind in self._given or any(map(self._is_own, needs(kind)))


@functools.cache
def needs(function: Any) -> tuple[type, ...]:
    """The types of a function's parameters, or of a constructor's."""
    hints = typing.get_type_hints(function if inspect.isfunction(function) else function.__init__)
    return tuple(kind for name, kind in hints.items() if name != "return")
