"""Keep the edges between files current, relinking only the files that a change can affect."""

import functools
import itertools
import sys
import threading
from collections.abc import Collection, Mapping, MutableMapping, Sequence
from typing import cast

import msgspec

from loregraph.events.support.compression import compressed, decompressed
from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.content import Content
from loregraph.projections.code.linking.edges import Edge, FileLinker
from loregraph.projections.code.linking.index import File, Index, describe
from loregraph.projections.code.linking.loose_ends import ByName, LooseEnd
from loregraph.projections.code.linking.resolvers import RESOLVERS
from loregraph.projections.support.lazy import LazyMap, SavedMap, as_stored, copied, lazily


class _ForUpdates(msgspec.Struct, frozen=True):
    sets: msgspec.Raw
    asked: dict[str, msgspec.Raw]


class FoundLinks(msgspec.Struct, frozen=True):
    """All that linking found. No value in it is ever changed, so they can be shared."""

    edges: SavedMap[tuple[Edge, ...]]
    loose_ends: SavedMap[ByName]
    users: dict[str, msgspec.Raw]
    """By file, the files with an edge to it."""
    loose_in: dict[str, msgspec.Raw]
    manifests: list[str]
    for_updates: bytes
    """Compressed, as only a change needs it."""


# What a file is, by itself, depends on no other.
_ALONE = {language: made(Index()) for language, made in RESOLVERS.items()}
_UNREAD = msgspec.Raw()
_encode = msgspec.msgpack.Encoder().encode
_decode_names = msgspec.msgpack.Decoder(list[str]).decode
_decode_edges = msgspec.msgpack.Decoder(tuple[Edge, ...]).decode
_decode_ends = msgspec.msgpack.Decoder(ByName).decode


class Linker:
    """After any series of updates, the edges are those that one update with all files gives.

    Only `update` changes edges. Every other method may be called from several threads at once.
    """

    def __init__(self) -> None:
        self._index = Index()
        self._resolvers = {language: made(self._index) for language, made in RESOLVERS.items()}
        self._facts: MutableMapping[str, FileFacts] = {}
        self._asked: dict[str, frozenset[str]] = {}
        self._outgoing: MutableMapping[str, tuple[Edge, ...]] = {}
        # By target file, then by source file.
        self._incoming: MutableMapping[str, dict[str, list[Edge]]] = {}
        self._loose_ends: MutableMapping[str, ByName] = {}
        # The files that have a loose end, by its name.
        self._loose_in: MutableMapping[str, set[str]] = {}
        self._unopened: FoundLinks | None = None
        """What it was resumed with, until the index is needed."""
        self._unprepared: list[str] = []
        self._packed_asked: dict[str, msgspec.Raw] = {}
        self.lock = threading.RLock()
        """Guards all but the edges."""

    def resume(self, files: Mapping[str, Content], links: FoundLinks) -> None:
        """A new linker then gives edges at once. An update works out only what it needs.

        `links` are its own from now on. Call `hold` before one of the `files` is changed.
        """
        paths = dict.fromkeys([*links.edges, *links.manifests], _UNREAD)
        self._facts = LazyMap(paths, lambda path, _: cast(FileFacts, files[path].facts))
        self._unopened, self._unprepared = links, list(links.edges)
        self._outgoing = lazily(links.edges, _decode_edges)
        self._loose_ends = lazily(links.loose_ends, _decode_ends)
        # Not a method of ours: in a cycle, all of this would outlast its view.
        self._incoming = LazyMap(links.users, functools.partial(_edges_by_user, self._outgoing))
        self._loose_in = LazyMap(links.loose_in, lambda _, paths: set(_decode_names(paths)))

    def hold(self, path: str) -> None:
        """The facts that it was linked with, which tell what a change to it touches."""
        self._facts.get(path)

    def found(self) -> FoundLinks:
        with self.lock:
            if links := self._unopened:
                manifests, for_updates = links.manifests, links.for_updates
            else:
                for path in self._asked.keys() - self._packed_asked.keys():
                    self._packed_asked[path] = msgspec.Raw(_encode(self._asked[path]))
                packed = _encode(_ForUpdates(self._index.packed_sets(), self._packed_asked))
                manifests, for_updates = self._index.manifest_paths(), compressed(packed, level=1)
            return FoundLinks(
                copied(self._outgoing),
                copied(self._loose_ends),
                _paths_in(self._incoming),
                _paths_in(self._loose_in),
                manifests,
                for_updates,
            )

    def prepare(self, most_files: int) -> bool:
        """Decode some of what later updates would. Returns whether more is left to do."""
        with self.lock:
            self._open_index()
            for _ in range(min(most_files, len(self._unprepared))):
                self.hold(path := self._unprepared.pop())
                if path not in self._asked and (packed := self._packed_asked.get(path)):
                    self._asked[path] = frozenset(map(sys.intern, _decode_names(packed)))
            return bool(self._unprepared)

    def update(self, changes: Mapping[str, FileFacts | None]) -> None:
        """Take the new facts of each changed path, or None for a path that is gone."""
        with self.lock:
            for path in (*self._reindex(changes), *changes):
                self._unlink(path)
                if path in self._facts and self._facts[path].language in RESOLVERS:
                    self._keep(path, *self._links_of(path))
                    self._asked[path] = frozenset(map(sys.intern, self._index.asked))

    def broken_edges(self, former: Mapping[str, FileFacts | None]) -> list[Edge]:
        """The references that would resolve if these files were as they used to be, and do not."""

        def mark(edge: Edge) -> tuple[str, int, str]:
            return edge.kind, edge.line, edge.target.rpartition(".")[2]

        broken: dict[str, list[Edge]] = {path: [] for path in former}
        with self.lock:
            present = {path: self._facts.get(path) for path in former}
            try:
                for path in sorted(self._reindex(former)):
                    has = set(map(mark, self.edges_from(path)))
                    for edge in self._links_of(path)[0]:
                        is_lost = edge.confidence == "resolved" and mark(edge) not in has
                        if is_lost and edge.target_path in former:
                            broken[edge.target_path].append(edge)
            finally:
                self._reindex(present)
        return [edge for edges in broken.values() for edge in edges]

    def edges_from(self, path: str) -> Sequence[Edge]:
        """Return the edges that start in `path`, by line."""
        return self._outgoing.get(path, ())

    def edges_to(self, path: str) -> list[Edge]:
        """Return the edges that end in `path`, its own included, by source path and line."""
        sources = self._incoming.get(path, {})
        return list(itertools.chain.from_iterable(map(sources.__getitem__, sorted(sources))))

    def loose_ends(self, name: str) -> list[tuple[str, LooseEnd]]:
        """Return each mention of `name` that leads to no definition, with its path."""
        paths = sorted(self._loose_in.get(name, ()))
        return [(path, end) for path in paths for end in self._loose_ends[path][name]]

    def users_of(self, path: str) -> Mapping[str, Sequence[Edge]]:
        """Return the edges that end in `path`, by source path and in no order."""
        return self._incoming.get(path, {})

    def _reindex(self, changes: Mapping[str, FileFacts | None]) -> list[str]:
        """Return the other files whose edges may now differ."""
        self._open_index()
        touched = {key for path, facts in changes.items() for key in self._put(path, facts)}
        if not touched:
            return []
        stale = [path for path, asked in self._asked.items() if not asked.isdisjoint(touched)]
        for path in self._unprepared:
            packed = None if path in self._asked else self._packed_asked.get(path)
            if packed and not touched.isdisjoint(_decode_names(packed)):
                stale.append(path)
        return [path for path in stale if path not in changes]

    def _open_index(self) -> None:
        if (links := self._unopened) is None:
            return
        packed = msgspec.msgpack.decode(decompressed(links.for_updates) or b"", type=_ForUpdates)
        facts, paths = self._facts, dict.fromkeys(self._outgoing, _UNREAD)
        self._index.resume(LazyMap(paths, lambda path, _: _file(path, facts[path])), packed.sets)
        for path in links.manifests:
            self._index.put_manifest(path, _manifest(path, facts[path]))
        self._unopened, self._packed_asked = None, packed.asked

    def _put(self, path: str, facts: FileFacts | None) -> set[str]:
        # The index goes first, as it may still have to read the former facts.
        is_code = facts and facts.language in RESOLVERS
        touched = self._index.put(path, _file(path, facts) if facts and is_code else None)
        self._facts.pop(path, None)
        if facts:
            self._facts[path] = facts
        return touched | self._index.put_manifest(path, facts and _manifest(path, facts))

    def _links_of(self, path: str) -> tuple[tuple[Edge, ...], ByName]:
        facts, self._index.asked = self._facts[path], set()
        linker = FileLinker(self._resolvers[facts.language], path)
        return linker.edges(facts), linker.loose_ends.found()

    def _keep(self, path: str, edges: tuple[Edge, ...], loose_ends: ByName) -> None:
        self._outgoing[path], self._loose_ends[path] = edges, loose_ends
        for name in loose_ends:
            self._loose_in.setdefault(name, set()).add(path)
        for edge in edges:
            self._incoming.setdefault(edge.target_path, {}).setdefault(path, []).append(edge)

    def _unlink(self, path: str) -> None:
        self._asked.pop(path, None)
        self._packed_asked.pop(path, None)
        for name in self._loose_ends.pop(path, ()):
            self._loose_in[name].discard(path)
            if not self._loose_in[name]:
                del self._loose_in[name]
        for target in {edge.target_path for edge in self._outgoing.get(path, ())}:
            del self._incoming[target][path]
            if not self._incoming[target]:
                del self._incoming[target]
        # Only now, as the users that were still encoded are worked out from it.
        self._outgoing.pop(path, None)


def _file(path: str, facts: FileFacts) -> File:
    resolver = _ALONE[facts.language]
    return describe(facts, resolver.family, resolver.package(path, facts))


def _manifest(path: str, facts: FileFacts) -> FileFacts | None:
    return resolver.manifest(path, facts) if (resolver := _ALONE.get(facts.language)) else facts


def _edges_by_user(
    outgoing: Mapping[str, Sequence[Edge]], path: str, users: msgspec.Raw
) -> dict[str, list[Edge]]:
    return {
        user: [edge for edge in outgoing[user] if edge.target_path == path]
        for user in _decode_names(users)
    }


def _paths_in(table: Mapping[str, Collection[str]]) -> dict[str, msgspec.Raw]:
    return {
        key: paths if isinstance(paths, msgspec.Raw) else msgspec.Raw(_encode(list(paths)))
        for key, paths in as_stored(table).items()
    }
