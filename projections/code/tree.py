"""A set of paths, kept so that no question about them has to go through all."""

from collections.abc import Iterable, Iterator

import msgspec

from loregraph.projections.code.roles import is_runnable_test, module_name, tested_name
from loregraph.projections.support.lazy import SavedMap, lazily

_decode_paths = msgspec.msgpack.Decoder(set[str]).decode


class FileTree(msgspec.Struct):
    tests: dict[str, str] = {}
    """What each file that is named like a test says that it tests."""
    _entries: SavedMap[set[str]] = {}
    """By folder, "" for the root: the paths of its files, and of its folders with a slash."""
    _by_name: SavedMap[set[str]] = {}
    _by_module: SavedMap[set[str]] = {}

    def __post_init__(self) -> None:
        self._entries = lazily(self._entries, _decode_paths)
        self._by_name = lazily(self._by_name, _decode_paths)
        self._by_module = lazily(self._by_module, _decode_paths)

    @classmethod
    def of(cls, paths: Iterable[str]) -> "FileTree":
        tree = cls()
        for path in paths:
            tree.add(path)
        return tree

    def add(self, path: str) -> None:
        self._by_name.setdefault(path.rpartition("/")[2].lower(), set()).add(path)
        self._by_module.setdefault(module_name(path), set()).add(path)
        if is_runnable_test(path):
            self.tests[path] = tested_name(path)
        for folder, entry in _upwards(path):
            if folder in self._entries:
                self._entries[folder].add(entry)
                break
            self._entries[folder] = {entry}

    def remove(self, path: str) -> None:
        self._by_name[path.rpartition("/")[2].lower()].discard(path)
        self._by_module[module_name(path)].discard(path)
        self.tests.pop(path, None)
        for folder, entry in _upwards(path):
            self._entries[folder].discard(entry)
            if self._entries[folder]:
                break
            del self._entries[folder]

    def is_folder(self, path: str) -> bool:
        return path == "." or (bool(path) and path in self._entries)

    def beside(self, path: str) -> list[str]:
        """The files of its folder."""
        return [e for e in self._entries.get(path.rpartition("/")[0], ()) if not e.endswith("/")]

    def under(self, folder: str) -> list[str]:
        """Sorted, at any depth."""
        found, stack = [], ["" if folder == "." else folder] if self.is_folder(folder) else []
        while stack:
            for entry in self._entries.get(stack.pop(), ()):
                if entry.endswith("/"):
                    stack.append(entry[:-1])
                else:
                    found.append(entry)
        return sorted(found)

    def ending_with(self, tail: str) -> list[str]:
        """The paths whose last parts are these, in any letter case."""
        ending = f"/{tail}".lower()
        named = self._by_name.get(ending.rpartition("/")[2], ())
        return [path for path in named if f"/{path}".lower().endswith(ending)]

    def namesakes(self, path: str) -> set[str]:
        return self._by_module.get(module_name(path), set())


def _upwards(path: str) -> Iterator[tuple[str, str]]:
    """Each folder above a file, and its entry that leads there."""
    entry = path
    while path:
        path = path.rpartition("/")[0]
        yield path, entry
        entry = f"{path}/"
