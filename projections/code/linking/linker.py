"""Keep the edges between files current, relinking only the files that a change can affect."""

import itertools
import sys
from collections.abc import Mapping, Sequence

import msgspec

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.edges import Edge, FileLinker
from loregraph.projections.code.linking.index import Index, describe
from loregraph.projections.code.linking.resolvers.table import RESOLVERS

__all__ = ["Edge", "Linker", "Links"]


class Links(msgspec.Struct, frozen=True):
    """By file, all that linking found. Nothing in it is ever changed, so it can be shared."""

    edges: dict[str, tuple[Edge, ...]]
    asked: dict[str, bytes]
    """Encoded, as only a change needs it."""


_encode = msgspec.msgpack.Encoder().encode
_decode_asked = msgspec.msgpack.Decoder(list[str]).decode


class Linker:
    """After any series of updates, the edges are those that one update with all files gives."""

    def __init__(self) -> None:
        self._index = Index()
        self._facts: dict[str, FileFacts] = {}
        self._asked: dict[str, frozenset[str]] = {}
        self._outgoing: dict[str, tuple[Edge, ...]] = {}
        # By target file, then by source file.
        self._incoming: dict[str, dict[str, list[Edge]]] = {}
        self._unindexed: dict[str, FileFacts] = {}
        self._packed_asked: dict[str, bytes] = {}

    @classmethod
    def resumed(cls, facts: Mapping[str, FileFacts], links: Links) -> "Linker":
        """It gives edges at once. What an update needs besides is left to `prepare`."""
        linker = cls()
        linker._unindexed, linker._packed_asked = dict(facts), dict(links.asked)
        for path, edges in links.edges.items():
            linker._keep(path, edges)
        return linker

    def found(self) -> Links:
        for path in self._asked.keys() - self._packed_asked.keys():
            self._packed_asked[path] = _encode(self._asked[path])
        return Links(dict(self._outgoing), dict(self._packed_asked))

    def prepare(self, most_files: int | None = None) -> bool:
        """Returns whether more is left to do."""
        for path in list(itertools.islice(self._unindexed, most_files)):
            self._put(path, self._unindexed.pop(path))
            if packed := self._packed_asked.get(path):
                self._asked[path] = frozenset(map(sys.intern, _decode_asked(packed)))
        return bool(self._unindexed)

    def update(self, changes: Mapping[str, FileFacts | None]) -> None:
        """Take the new facts of each changed path, or None for a path that is gone."""
        self.prepare()
        touched: set[str] = set()
        for path, facts in changes.items():
            self._unlink(path)
            touched |= self._put(path, facts)
        stale = [path for path, asked in self._asked.items() if not asked.isdisjoint(touched)]
        for path in (*stale, *(path for path in changes if path in self._facts)):
            self._unlink(path)
            self._link(path)

    def edges_from(self, path: str) -> Sequence[Edge]:
        """Return the edges that start in `path`, by line."""
        return self._outgoing.get(path, ())

    def edges_to(self, path: str) -> Sequence[Edge]:
        """Return the edges that end in `path`, its own included, by source path and line."""
        sources = self._incoming.get(path, {})
        return list(itertools.chain.from_iterable(map(sources.__getitem__, sorted(sources))))

    def _put(self, path: str, facts: FileFacts | None) -> set[str]:
        self._facts.pop(path, None)
        resolver = RESOLVERS.get(facts.language) if facts else None
        file = None
        if facts and resolver:
            self._facts[path] = facts
            file = describe(facts, resolver.family, resolver.package(path, facts))
        touched = self._index.put(path, file)
        return touched | self._index.put_manifest(path, None if resolver else facts)

    def _link(self, path: str) -> None:
        facts = self._facts[path]
        self._index.asked = set()
        edges = FileLinker(self._index, RESOLVERS[facts.language], path).edges(facts)
        self._asked[path] = frozenset(map(sys.intern, self._index.asked))
        self._keep(path, edges)

    def _keep(self, path: str, edges: tuple[Edge, ...]) -> None:
        self._outgoing[path] = edges
        for edge in edges:
            self._incoming.setdefault(edge.target_path, {}).setdefault(path, []).append(edge)

    def _unlink(self, path: str) -> None:
        self._asked.pop(path, None)
        self._packed_asked.pop(path, None)
        for target in {edge.target_path for edge in self._outgoing.pop(path, ())}:
            del self._incoming[target][path]
            if not self._incoming[target]:
                del self._incoming[target]
