"""The code of one checkout or one revision: its files, and the edges between them."""

from collections.abc import (
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
)
from typing import Any, TypeVar

import msgspec

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.content import ABSENT, Content
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.linking.linker import FoundLinks, Linker
from loregraph.projections.code.roles import is_runnable_test, role_of
from loregraph.projections.code.tree import FileTree
from loregraph.projections.support.lazy import SavedMap, lazily

T = TypeVar("T")
Spot = tuple[str, int]
"""A path, and the index of a section or symbol in it."""
_Files = Mapping[str, tuple[str, Content]]
# A change of more files reaches nearly all the others, so linking anew is the quicker.
_SHARE_WORTH_RELINKING = 0.1
_decode_spots = msgspec.msgpack.Decoder(set[Spot]).decode


class SavedView(msgspec.Struct, frozen=True):
    """All of a view but its files' contents."""

    keys: dict[str, str]
    skipped: dict[str, str]
    unparsed: dict[str, None]
    sections: SavedMap[set[Spot]]
    names: SavedMap[set[Spot]]
    tree: FileTree
    links: FoundLinks
    layer_names: dict[str, str]
    drift: int


class CodeView:
    """Any number of threads may read it, while none updates it."""

    def __init__(self) -> None:
        self.head: str | None = None
        self.keys: dict[str, str] = {}
        self.files: MutableMapping[str, Content] = {}
        self.skipped: dict[str, str] = {}
        """Why each other file is not indexed."""
        self.lost = 0
        """Of a view of the past, how many files have a content that this clone lacks."""
        self.unparsed: dict[str, None] = {}
        """The files that have no facts, or only some of them."""
        self.sections: MutableMapping[str, set[Spot]] = {}
        self.names: MutableMapping[str, set[Spot]] = {}
        """Symbols, by their name in lower case."""
        self.memo: dict[str, Any] = {}
        self.layer_names: dict[str, str] = {}
        """Each file's layer, when they were last worked out."""
        self.drift = 0
        """How many files have come, gone or changed their imports since then."""
        self._tree: FileTree | None = None
        self._linker = Linker()
        self._unlinked: set[str] = set()

    def update(self, changes: Mapping[str, tuple[str, Content] | None]) -> None:
        for path, change in changes.items():
            self._linker.hold(path)
            former = self.files.pop(path, None)
            self.keys.pop(path, None)
            self.unparsed.pop(path, None)
            if former is not None:
                for table, name, spot in self._entries(path, former):
                    table[name].discard(spot)
                    if not table[name]:
                        del table[name]
            if change is not None:
                self.keys[path], self.files[path] = change
                for table, name, spot in self._entries(path, change[1]):
                    table.setdefault(name, set()).add(spot)
                if not (facts := change[1].facts) or facts.partly_parsed:
                    self.unparsed[path] = None
            if (former and former.facts) or (change and change[1].facts):
                self._unlinked.add(path)
            if (former is None) != (change is None):
                self.memo, self.drift = {}, self.drift + 1
                if self._tree:
                    (self._tree.remove if former else self._tree.add)(path)
            elif former and change and _imports(former) != _imports(change[1]):
                self.memo.pop("layers", None)
                self.drift += 1

    def show(
        self,
        paths: Iterable[str],
        keys: Mapping[str, str],
        contents: Mapping[str, Content],
        skipped: Mapping[str, str],
    ) -> int:
        """Bring these paths up to date, and count the changes. One with no key or reason goes."""
        changes: dict[str, tuple[str, Content] | None] = {}
        for path in sorted(paths):
            key = keys.get(path)
            self.skipped.pop(path, None)
            if why := skipped.get(path) if key is None else contents.get(key, ABSENT).skipped:
                self.skipped[path], key = why, None
            if key != self.keys.get(path):
                changes[path] = None if key is None else (key, contents[key])
        self.update(changes)
        self.memo.pop("hiders", None)
        return len(changes)

    def parts(self) -> tuple[_Files, FoundLinks]:
        """What `resumed` takes. A later update changes neither."""
        return {p: (key, self.files[p]) for p, key in self.keys.items()}, self.links.found()

    @classmethod
    def resumed(cls, files: _Files, links: FoundLinks) -> "CodeView":
        """With the links that another view of these very files had, in place of linking."""
        view = cls()
        view.update(files)
        view._linker.resume(view.files, links)
        view._unlinked = set()
        return view

    def copy(self, coming_changes: int) -> "CodeView":
        """For an update of so many files, which this one's readers must not see."""
        if coming_changes <= _SHARE_WORTH_RELINKING * len(self.files):
            view = CodeView.resumed(*self.parts())
        else:
            view = CodeView()
            view.update({path: (key, self.files[path]) for path, key in self.keys.items()})
        view.head, view.skipped = self.head, dict(self.skipped)
        view.layer_names, view.drift = self.layer_names, self.drift
        return view

    def saved(self) -> SavedView:
        """It shares this one's tables, so encode it before the next update."""
        tables = self.keys, self.skipped, self.unparsed, self.sections, self.names
        return SavedView(*tables, self.tree, self.links.found(), self.layer_names, self.drift)

    @classmethod
    def loaded(cls, saved: SavedView, files: MutableMapping[str, Content]) -> "CodeView":
        """It reads none of the `files`, and decodes nothing, until that is asked for."""
        view = cls()
        view.keys, view.skipped, view.unparsed = saved.keys, saved.skipped, saved.unparsed
        view.sections = lazily(saved.sections, _decode_spots)
        view.names = lazily(saved.names, _decode_spots)
        view.files, view._tree = files, saved.tree
        view.layer_names, view.drift = saved.layer_names, saved.drift
        view._linker.resume(files, saved.links)
        return view

    def cached(self, name: str, build: Callable[[], T]) -> T:
        """What is worked out from the set of files is kept until one comes or goes."""
        found: T = self.memo[name] if name in self.memo else self.memo.setdefault(name, build())
        return found

    @property
    def tree(self) -> FileTree:
        if self._tree is None:
            self._tree = FileTree.of(self.files)
        return self._tree

    @property
    def links(self) -> Linker:
        """Linked when first asked for, which a search in the past never does."""
        self.link()
        return self._linker

    def link(self) -> None:
        if self._unlinked:
            with self._linker.lock:
                paths = sorted(self._unlinked)
                self._linker.update({path: self.files.get(path, ABSENT).facts for path in paths})
                self._unlinked = set()

    def is_code(self, path: str) -> bool:
        return self.files.get(path, ABSENT).is_code

    def role(self, path: str) -> str:
        return role_of(path, self.is_code(path))

    def is_test(self, path: str) -> bool:
        return self.is_code(path) and self.role(path) == "tests" and is_runnable_test(path)

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        return self.files.get(path, ABSENT).symbols

    def symbol(self, path: str, qualname: str) -> Symbol | None:
        return next((symbol for symbol in self.symbols(path) if symbol.qualname == qualname), None)

    def spots_named(self, name: str) -> Collection[Spot]:
        """The symbols that have the last part of `name`, in any letter case."""
        return self.names.get(name.rpartition(".")[2].lower(), ())

    def symbols_named(self, name: str) -> list[tuple[str, Symbol]]:
        """Each with its path, in their order."""
        spots = sorted(self.spots_named(name))
        return [(path, self.files[path].symbols[number]) for path, number in spots]

    def edges_to(self, path: str, names: Sequence[str] | None = None) -> list[Edge]:
        """The edges to a file, or to these symbols and their members."""
        edges, starts = self.links.edges_to(path), tuple(f"{name}." for name in names or ())
        return edges if names is None else [e for e in edges if f"{e.target}.".startswith(starts)]

    def edges_from(self, path: str, names: Sequence[str] | None = None) -> list[Edge]:
        edges, starts = list(self.links.edges_from(path)), tuple(f"{n}." for n in names or ())
        return edges if names is None else [e for e in edges if f"{e.source}.".startswith(starts)]

    def _entries(
        self, path: str, content: Content
    ) -> Iterator[tuple[MutableMapping[str, set[Spot]], str, Spot]]:
        for number, section in enumerate(content.sections):
            yield self.sections, section.key, (path, number)
        for number, symbol in enumerate(content.symbols):
            yield self.names, symbol.name.lower(), (path, number)


def differing(one: Mapping[str, str], other: Mapping[str, str]) -> set[str]:
    return set() if one == other else {path for path, _ in one.items() ^ other.items()}


def _imports(content: Content) -> set[str]:
    bindings = content.facts.bindings if content.facts else ()
    return {binding.chain for binding in bindings if not binding.owner}
