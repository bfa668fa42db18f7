"""The project's own source, without tests, and the sure edges within it."""

import functools
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from loregraph.events.types.code_facts import TYPE_KINDS, Symbol
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.overrides import counterparts
from loregraph.projections.code.roles import is_vendored
from loregraph.projections.code.view import CodeView

Named = tuple[str, str]
"""A path, and a qualname in it."""

folder_of = posixpath.dirname


class Outline:
    def __init__(self, code: CodeView) -> None:
        self.code, self.keys = code, dict(code.keys)
        self.packages: dict[str, list[str]] = {}
        """The files directly in each folder."""
        self.symbols: dict[Named, Symbol] = {}
        self.into: dict[str, list[Edge]] = {}
        self.out_of: dict[str, list[Edge]] = {}
        for path in sorted(code.files):
            if code.role(path) == "source" and not is_vendored(path):
                self.packages.setdefault(folder_of(path), []).append(path)
                self.symbols |= {(path, s.qualname): s for s in code.files[path].symbols}
                self.into[path], self.out_of[path] = [], []
        for path, outgoing in self.out_of.items():
            for edge in code.edges_from(path):
                if edge.confidence == "resolved" and edge.target_path in self.into:
                    outgoing.append(edge)
                    self.into[edge.target_path].append(edge)

    def split(self, place: str) -> Named:
        """A path may have a colon of its own."""
        return (place, "") if place in self.into else place.partition(":")[::2]

    def needs(self, paths: Iterable[str], part: Callable[[str], str]) -> Counter[str]:
        """The other parts that these files refer to, where `part` names a file's."""
        inside = set(paths)
        ends = (edge.target_path for path in inside for edge in self.out_of[path])
        return Counter(part(end) for end in ends if end not in inside)

    def users(self, paths: Iterable[str], part: Callable[[str], str]) -> Counter[str]:
        inside = set(paths)
        ends = (edge.source_path for path in inside for edge in self.into[path])
        return Counter(part(end) for end in ends if end not in inside)

    @functools.cached_property
    def subtypes(self) -> dict[Named, list[Named]]:
        """The direct ones."""
        found: dict[Named, set[Named]] = defaultdict(set)
        edges = (edge for edges in self.into.values() for edge in edges)
        declared = [(edge.end, edge.start) for edge in edges if edge.kind == "inherits"]
        for base, subtype in (*declared, *self._fulfilled_interfaces()):
            if base in self.symbols and subtype in self.symbols and not self.symbols[subtype].local:
                found[base].add(subtype)
        return {base: sorted(each) for base, each in sorted(found.items())}

    @functools.cached_property
    def bases(self) -> dict[Named, list[Named]]:
        found: dict[Named, list[Named]] = {}
        for base, subtypes in self.subtypes.items():
            for subtype in subtypes:
                found.setdefault(subtype, []).append(base)
        return found

    @functools.cached_property
    def types(self) -> list[Named]:
        return [n for n, s in self.symbols.items() if s.kind in TYPE_KINDS and not s.local]

    def is_contract(self, named: Named) -> bool:
        return self.symbols[named].kind in ("interface", "trait")

    def methods(self, owner: Named) -> list[Symbol]:
        return self._methods.get(self._home(owner), [])

    def overridden(self, named: Named) -> Counter[str]:
        """How many of its subtypes define each of its methods anew."""
        own = {method.name for method in self.methods(named) if not method.name.startswith("__")}
        subtypes = self.subtypes.get(named, ())
        return Counter(m.name for each in subtypes for m in self.methods(each) if m.name in own)

    def label(self, named: Named) -> str:
        """Its name, with its package's or its file's if another type has the same."""
        path, qualname = named
        others = [other for other in self._type_paths.get(qualname, ()) if other != path]
        for part in (_package_name, _stem) if others else ():
            if part(path) and part(path) not in map(part, others):
                return f"{part(path)}.{qualname}"
        return f"{path}:{qualname}" if others else qualname

    @functools.cached_property
    def _type_paths(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, qualname in self.types:
            found.setdefault(qualname, []).append(path)
        return found

    @functools.cached_property
    def _methods(self) -> dict[Named, list[Symbol]]:
        found: dict[Named, list[Symbol]] = {}
        for (path, qualname), symbol in self.symbols.items():
            if symbol.kind == "method" and "#" not in qualname:
                found.setdefault(self._home((path, qualname.rpartition(".")[0])), []).append(symbol)
        return found

    def _home(self, owner: Named) -> Named:
        """In Go, a type's methods may be in any file of its package."""
        return (folder_of(owner[0]), owner[1]) if owner[0].endswith(".go") else owner

    def _fulfilled_interfaces(self) -> Iterator[tuple[Named, Named]]:
        in_go = {self._home(named): named for named in self.types if named[0].endswith(".go")}
        for named in in_go.values():
            # One method's name alone is too often a coincidence.
            if self.symbols[named].kind == "interface" and len(self.methods(named)) > 1:
                for path, method, _ in counterparts(self.code, named[0], self.methods(named)[0]):
                    owner = in_go.get(self._home((path, method.qualname.rpartition(".")[0])))
                    if owner and path in self.into and self.symbols[owner].kind != "interface":
                        yield named, owner


def outline_of(code: CodeView) -> Outline:
    """A view is used again for the next commit's code, so the one that it keeps may be outdated."""
    known = code.cached("outline", lambda: Outline(code))
    if known.code is not code or known.keys != code.keys:
        known = code.memo["outline"] = Outline(code)
    return known


def leaders(counts: Counter[str], most: int) -> list[str]:
    """In the alphabet's order, so that a sentence stays as it is when the counts shift."""
    return sorted(sorted(counts, key=lambda name: (-counts[name], name))[:most])


def _package_name(path: str) -> str:
    return posixpath.basename(folder_of(path))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].strip("_")
