"""Turn the references of one file into edges."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from loregraph.events.types.code_facts import TYPE_KINDS, WITHIN, EdgeKind, FileFacts, Reference
from loregraph.projections.code.linking.base_resolver import Resolver, Value
from loregraph.projections.code.linking.evaluator import Evaluator, Meaning
from loregraph.projections.code.linking.index import NO_ENTRY
from loregraph.projections.code.linking.loose_ends import LooseEnds
from loregraph.projections.code.linking.telling_names import is_telling

Confidence = Literal["resolved", "guessed"]
_Target = tuple[str, str, Confidence]

_MOST_GUESSES = 2


class Edge(msgspec.Struct, frozen=True, order=True, array_like=True, gc=False):
    """`source` and `target` are qualnames, or "" for the file itself."""

    kind: EdgeKind
    source_path: str
    source: str
    target_path: str
    target: str
    confidence: Confidence
    line: int

    @property
    def start(self) -> tuple[str, str]:
        return self.source_path, self.source

    @property
    def end(self) -> tuple[str, str]:
        return self.target_path, self.target

    def far_end(self, incoming: bool) -> tuple[str, str]:
        return self.start if incoming else self.end


class FileLinker:
    def __init__(self, resolver: Resolver, path: str) -> None:
        self._index, self._resolver, self._path = resolver.index, resolver, path
        self._evaluator = Evaluator(resolver)
        self._imported_packages: dict[str, int] = {}
        self.loose_ends = LooseEnds(resolver, self._evaluator, path)
        """Filled by `edges`."""

    def edges(self, facts: FileFacts) -> tuple[Edge, ...]:
        path = self._path
        found: dict[tuple[str, str, str, str], Edge] = {}
        for reference in facts.references:
            kind, line = reference.kind, reference.line
            source = facts.symbols[reference.source].qualname if reference.source >= 0 else ""
            targets = list(self._targets(reference))
            if not any(name and confidence == "resolved" for _, name, confidence in targets):
                self.loose_ends.add(reference.chain, line, is_call=kind == "calls")
            for target_path, target, confidence in targets:
                is_idle = kind == "imports" or (target == source and kind != "calls")
                if target_path == path and is_idle:
                    continue
                key = kind, source, target_path, target
                known = found.get(key)
                if known is None or (known.confidence, confidence) == ("guessed", "resolved"):
                    found[key] = Edge(kind, path, source, target_path, target, confidence, line)
        for chain, line in facts.untraced:
            self.loose_ends.add_untraced(chain, line)
        if self._imported_packages:
            # Importing a package imports those of its files that are then used.
            for edge in list(found.values()):
                package = self._index.file(edge.target_path).package or ""
                at = self._imported_packages.get(package)
                is_sure = edge.confidence == "resolved" and edge.target_path != path
                if at and is_sure and self._resolver.needs_import(path, edge.target_path):
                    imports = Edge("imports", path, "", edge.target_path, "", "resolved", at)
                    found.setdefault(("imports", "", edge.target_path, ""), imports)
        return tuple(sorted(found.values(), key=lambda edge: (edge.line, edge)))

    def _targets(self, reference: Reference) -> Iterator[_Target]:
        meaning = self._evaluator.meaning(self._path, reference.chain)
        value, named, method, _ = meaning
        if self._resolver.default_export:
            for behind in self._behind(reference, meaning):
                yield behind.path, behind.name, "resolved"
        if reference.kind == "uses":
            if named:
                yield named.path, named.name, "resolved"
        elif reference.kind == "imports":
            yield from self._imported(reference, value, named)
        else:
            value = method or self._evaluator.exported(value)
            if value.kind == "bases":
                value = [*self._evaluator.ancestors(value.path, value.name)[1:], value][0]
            if value.kind == "symbol" and not value.containers:
                yield self._overload(value, reference)
            elif named and reference.kind == "calls":
                yield named.path, named.name, "resolved"
            elif value.kind == "unknown" and reference.kind == "calls":
                yield from self._guesses(reference.chain)

    def _behind(self, reference: Reference, meaning: Meaning) -> list[Value]:
        """Return what a script reaches through wrappers and aliases, with the name that it used."""
        if reference.kind == "uses" and not meaning.named and meaning.value.kind != "symbol":
            return self._evaluator.callees(meaning)
        if reference.kind != "calls":
            return []
        if meaning.value.kind == "module":
            meaning = self._evaluator.meaning(self._path, f"{reference.chain} default")
        return [*self._evaluator.callees(meaning), *filter(None, [meaning.named])]

    def _imported(
        self, reference: Reference, value: Value, named: Value | None
    ) -> Iterator[_Target]:
        if value.kind == "package":
            self._imported_packages.setdefault(value.name, reference.line)
            return
        module, chain = value, reference.chain
        while module.kind != "module" and (chain := chain.rpartition(" ")[0]):
            module = self._evaluator.meaning(self._path, chain).value
        if module.kind == "module" and self._index.has(module.path):
            yield module.path, "", "resolved"
        elif named:
            yield named.path, "", "resolved"
        if named:
            yield named.path, named.name, "resolved"

    def _overload(self, callee: Value, reference: Reference) -> _Target:
        plain = reference.arguments < 0 and not self._resolver.open_types
        if plain or self._index.kind(callee.path, callee.name) in TYPE_KINDS:
            return callee.path, callee.name, "resolved"
        fitting = self._evaluator.overloads(self._path, callee, reference.arguments)
        chosen = fitting[0] if fitting else callee
        return chosen.path, chosen.name, "resolved" if len(fitting) == 1 else "guessed"

    def _guesses(self, chain: str) -> Iterator[_Target]:
        before, _, name = chain.rpartition(" ")
        if name.startswith(WITHIN) or not is_telling(name):
            return
        if not before:
            files = self._index.declaring(self._resolver.family, "", name)
            if len(files) <= _MOST_GUESSES and self._index.entry(self._path, "", name) is NO_ENTRY:
                yield from ((file, name, "guessed") for file in files)
            return
        # A field of unknown type is not a method of some other class.
        if self._evaluator.meaning(self._path, before).value.kind != "unknown":
            return
        candidates = self._index.members_named(self._resolver.family, name)
        if len(candidates) <= _MOST_GUESSES:
            for path, owner in candidates:
                yield path, self._index.entry(path, owner, name).definitions[0].qualname, "guessed"
