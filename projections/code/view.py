"""The code of one checkout or one revision: its files, and the edges between them."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.content import Content
from loregraph.projections.code.roles import role_of
from loregraph.projections.code.tree import FileTree

if TYPE_CHECKING:
    from loregraph.projections.code.linking.linker import Edge, Linker, Links

Spot = tuple[str, int]
"""A path, and the index of a section or symbol in it."""


class CodeView:
    def __init__(self) -> None:
        self.head: str | None = None
        self.keys: dict[str, str] = {}
        self.files: dict[str, Content] = {}
        self.skipped: dict[str, str] = {}
        """Why each other file is not indexed."""
        self.sections: dict[str, set[Spot]] = collections.defaultdict(set)
        self.names: dict[str, set[Spot]] = collections.defaultdict(set)
        """Symbols, by their name in lower case."""
        self.memo: dict[str, Any] = {}
        """What was worked out from the set of files; dropped when one comes or goes."""
        self.layer_names: dict[str, str] = {}
        """Each file's layer, when they were last worked out."""
        self.drift = 0
        """How many files have come, gone or changed their imports since then."""
        self._tree: FileTree | None = None
        self._linker: Linker | None = None
        self._unlinked: set[str] = set()

    def update(self, changes: Mapping[str, tuple[str, Content] | None]) -> None:
        for path, change in changes.items():
            former = self.files.pop(path, None)
            self.keys.pop(path, None)
            if former is not None:
                for table, name, spot in self._entries(path, former):
                    table[name].discard(spot)
                    if not table[name]:
                        del table[name]
            if change is not None:
                self.keys[path], self.files[path] = change
                for table, name, spot in self._entries(path, change[1]):
                    table[name].add(spot)
            if (former and former.facts) or (change and change[1].facts):
                self._unlinked.add(path)
            if (former is None) != (change is None):
                self.memo, self.drift = {}, self.drift + 1
                if self._tree:
                    (self._tree.remove if former else self._tree.add)(path)
            elif former and change and _imports(former) != _imports(change[1]):
                self.memo = {name: kept for name, kept in self.memo.items() if name != "layers"}
                self.drift += 1

    def adopt_links(self, links: Links) -> None:
        """Take the links that another view of these very files had, in place of linking."""
        from loregraph.projections.code.linking.linker import Linker

        facts = {path: content.facts for path, content in self.files.items() if content.facts}
        self._linker, self._unlinked = Linker.resumed(facts, links), set()

    @property
    def tree(self) -> FileTree:
        if self._tree is None:
            self._tree = FileTree(self.files)
        return self._tree

    @property
    def links(self) -> Linker:
        """Linked when first asked for, which a search in the past never does."""
        if self._linker is None:
            # Imported here because a restart need not wait for every language's resolver.
            from loregraph.projections.code.linking.linker import Linker

            self._linker = Linker()
        if self._unlinked:
            paths, self._unlinked = sorted(self._unlinked), set()
            self._linker.update(
                {p: self.files[p].facts if p in self.files else None for p in paths}
            )
        return self._linker

    def is_code(self, path: str) -> bool:
        return path in self.files and self.files[path].is_code

    def role(self, path: str) -> str:
        return role_of(path, self.is_code(path))

    def symbol(self, path: str, qualname: str) -> Symbol | None:
        content = self.files.get(path)
        return (
            next((s for s in content.symbols if s.qualname == qualname), None) if content else None
        )

    def edges_to(self, path: str, names: Sequence[str] | None = None) -> list[Edge]:
        """The edges to a file, or to these symbols and their members."""
        edges = self.links.edges_to(path)
        if names is None:
            return list(edges)
        members = tuple(f"{name}." for name in names)
        return [edge for edge in edges if edge.target in names or edge.target.startswith(members)]

    def edges_from(self, path: str, names: Sequence[str] | None = None) -> list[Edge]:
        edges = self.links.edges_from(path)
        if names is None:
            return list(edges)
        members = tuple(f"{name}." for name in names)
        return [edge for edge in edges if edge.source in names or edge.source.startswith(members)]

    def broken_edges(self, former: Mapping[str, Content]) -> list[Edge]:
        """The references that would resolve if these files were as they used to be, and do not."""
        present = {p: (self.keys[p], self.files[p]) if p in self.files else None for p in former}
        memo, drift = self.memo, self.drift
        try:
            self.update({path: ("", content) for path, content in former.items()})
            had = [edge for path in former for edge in self.links.edges_to(path)]
        finally:
            self.update(present)
            self.memo, self.drift = memo, drift

        def mark(edge: Edge) -> tuple[str, str, int, str]:
            return (edge.source_path, edge.kind, edge.line, edge.target.rpartition(".")[2])

        had = [edge for edge in had if edge.source_path not in former]
        has = {
            mark(edge) for path in {e.source_path for e in had} for edge in self.edges_from(path)
        }
        return [edge for edge in had if edge.confidence == "resolved" and mark(edge) not in has]

    def _entries(
        self, path: str, content: Content
    ) -> Iterator[tuple[dict[str, set[Spot]], str, Spot]]:
        for number, section in enumerate(content.sections):
            yield self.sections, section.key, (path, number)
        for number, symbol in enumerate(content.symbols):
            yield self.names, symbol.name.lower(), (path, number)


def _imports(content: Content) -> set[str]:
    bindings = content.facts.bindings if content.facts else ()
    return {binding.chain for binding in bindings if not binding.owner}
