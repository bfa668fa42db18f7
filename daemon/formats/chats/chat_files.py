"""Stores of chats' files that do not themselves say where they began."""

import contextlib
import functools
import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from loregraph.daemon.formats.chats.jsonl import as_utf8
from loregraph.daemon.formats.chats.stores import ChatStore
from loregraph.events.support.files import signature
from loregraph.events.support.paths import is_in


class ChatFiles(ChatStore):
    """A file for each chat, of which something beside it says where it began."""

    @abstractmethod
    def tops(self, roots: Sequence[Path]) -> Iterable[str]:
        """The folders in which a new chat first shows."""

    @abstractmethod
    def files(self, roots: Sequence[Path]) -> Iterable[tuple[str | None, str]]:
        """The real path of the folder in which each began, if that is known yet, and its file."""

    @abstractmethod
    def holds(self, location: str) -> bool: ...

    def beside(self, location: str) -> Iterable[str]:
        """The other files that `load` reads."""
        return ()

    def chats(self, roots: Sequence[Path]) -> Iterator[tuple[str, list[str]]]:
        return ((cwd, [file]) for cwd, file in self.files(roots) if cwd and is_in(cwd, roots))

    def watched(self, roots: Sequence[Path]) -> set[str]:
        ours = (file for cwd, file in self.files(roots) if not cwd or is_in(cwd, roots))
        return {*self.tops(roots), *map(os.path.dirname, ours)}

    def load(self, location: str) -> bytes:
        return as_utf8(super().load(location))

    def signature(self, location: str) -> tuple[int, ...] | None:
        others = (signature(file) or () for file in self.beside(location))
        return (mark := signature(location)) and functools.reduce(tuple.__add__, others, mark)


def files_in(folder: str, *endings: str) -> list[str]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        named = (entry for entry in entries if entry.name.endswith(endings))
        return sorted(entry.path for entry in named if entry.is_file(follow_symlinks=False))
    return []


class JoinedStores(ChatStore):
    """Of an agent that has several. `otherwise` is listed first."""

    def __init__(self, *stores: ChatFiles, otherwise: ChatStore) -> None:
        self._files, self._otherwise = stores, otherwise

    def chats(self, roots: Sequence[Path]) -> list[tuple[str, list[str]]]:
        found = [chat for store in (self._otherwise, *self._files) for chat in store.chats(roots)]
        self.faults = self._otherwise.faults
        return found

    def watched(self, roots: Sequence[Path]) -> list[str]:
        return [one for store in (*self._files, self._otherwise) for one in store.watched(roots)]

    def signature(self, location: str) -> tuple[int, ...] | None:
        return self._store_of(location).signature(location)

    def time_ms(self, location: str) -> int:
        return self._store_of(location).time_ms(location)

    def load(self, location: str) -> bytes:
        return self._store_of(location).load(location)

    def _store_of(self, location: str) -> ChatStore:
        return next((store for store in self._files if store.holds(location)), self._otherwise)
