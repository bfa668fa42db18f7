"""Which other files a change reaches, and why.

Each kind of evidence is a rough chance that the file must change too, and they combine as
independent chances do.
"""

import collections
import math
import posixpath
from collections.abc import Mapping, Sequence

import msgspec

from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.wording import first_few
from loregraph.projections.code.file_history import FileHistory
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.overrides import counterparts
from loregraph.projections.code.roles import module_name
from loregraph.projections.code.view import CodeView

Changes = Mapping[str, Sequence[str] | None]
"""By path, the symbols that change; None for a whole file."""

_VERBS = {"calls": "calls", "inherits": "extends", "uses": "uses", "imports": "imports"}
_SHORT_DAYS, _LONG_DAYS, _ACTIVITY_DAYS = 60, 730, 60
_SHORT_WEIGHT, _LONG_WEIGHT, _ACTIVITY_WEIGHT = 0.35, 0.65, 0.25
_FILE_USER, _SYMBOL_USER, _USED, _INDIRECT = 0.08, 0.6, 0.02, 0.2
_NAMESAKE_TEST, _SIBLING = 0.25, 0.04


class Reached(msgspec.Struct):
    spared: float = 1.0
    reasons: list[tuple[float, str]] = []
    edge: Edge | None = None
    """Its strongest edge to the change."""

    @property
    def chance(self) -> float:
        return 1 - self.spared

    @property
    def why(self) -> str:
        return "; ".join(text for _, text in sorted(self.reasons, reverse=True)[:3])


class ReachedFiles:
    def __init__(self, code: CodeView, past: FileHistory, changes: Changes) -> None:
        self.files: dict[str, Reached] = collections.defaultdict(Reached)
        self._code, self._past, self._changes = code, past, changes
        for path, symbols in changes.items():
            self._add_users(path, symbols)
            self._add_companions(path, 1.0 if symbols is None else 0.6)
            self._add_neighbours(path)
        self._add_activity()

    def add(self, path: str, chance: float, reason: str | None, edge: Edge | None = None) -> None:
        if path not in self._changes and path in self._code.files:
            reached = self.files[path]
            reached.spared *= 1 - min(chance, 0.95)
            reached.edge = reached.edge or edge
            if reason:
                reached.reasons.append((chance, reason))

    def add_broken(self, edges: list[Edge]) -> None:
        for source, found in _by_source(edges).items():
            names = list(dict.fromkeys(edge.target or edge.target_path for edge in found))
            self.add(source, 0.95, f"still uses {first_few(names)}, which the change removes")
            if source in self.files:
                self.files[source].edge = found[0]

    def ranked(self) -> list[tuple[str, Reached]]:
        explained = (pair for pair in self.files.items() if pair[1].reasons)
        return sorted(explained, key=lambda pair: (pair[1].spared, pair[0]))

    def _add_users(self, path: str, symbols: Sequence[str] | None) -> None:
        named = [name for name in symbols or () if name]
        direct = _by_source(self._code.edges_to(path, named) if named else [])
        for source, edges in direct.items():
            self._add_edges(source, edges, _SYMBOL_USER)
        if symbols is None or "" in symbols:
            users = _by_source(self._code.edges_to(path))
            # What everybody uses, few must follow.
            chance = _FILE_USER / math.sqrt(max(len(users) / 4, 1))
            for source in users.keys() - direct.keys():
                self._add_edges(source, users[source], chance)
        for symbol in filter(None, (self._code.symbol(path, name) for name in named)):
            for other_path, other, is_sure in counterparts(self._code, path, symbol):
                doubt = "" if is_sure else " (guessed from its methods' names)"
                self.add(other_path, _SYMBOL_USER, f"has its counterpart {other.qualname}{doubt}")
        indirect: dict[str, Edge] = {}
        for source, edges in list(direct.items())[:50]:
            via = sorted({edge.source for edge in edges if edge.source})
            if via and self._code.role(source) == "source":
                for edge in self._code.edges_to(source, via):
                    if edge.source_path not in direct and edge.confidence == "resolved":
                        indirect.setdefault(edge.source_path, edge)
        for source, edge in indirect.items():
            self.add(source, _INDIRECT, f"{_VERBS[edge.kind]} {edge.target}, which uses it")

    def _add_edges(self, source: str, edges: list[Edge], chance: float) -> None:
        best = min(edges, key=lambda e: (e.confidence != "resolved", list(_VERBS).index(e.kind)))
        alike = (e for e in edges if (e.kind, e.confidence) == (best.kind, best.confidence))
        targets = list(dict.fromkeys(e.target or posixpath.basename(e.target_path) for e in alike))
        reason = f"{_VERBS[best.kind]} {first_few(targets)}"
        strength = min(1 + math.log(len(edges)) / 4, 1.5)
        if best.confidence == "guessed":
            reason, strength = f"{reason} (guessed from the name)", strength / 2
        self.add(source, chance * strength, reason, best)

    def _add_companions(self, path: str, scale: float) -> None:
        past, name = self._past, posixpath.basename(path)
        recent, lasting = past.shares(path, _SHORT_DAYS), past.shares(path, _LONG_DAYS)
        commits = past.commit_count(path)
        for other, count in past.companions(path).items():
            if other in self._code.files:
                share = _LONG_WEIGHT * lasting.get(other, 0) + _SHORT_WEIGHT * recent.get(other, 0)
                is_telling = count > 1 or scale * share > 0.01
                reason = f"changed with {name} in {count} of {commits} commits"
                self.add(other, scale * share, reason if is_telling else None)

    def _add_neighbours(self, path: str) -> None:
        code, name = self._code, posixpath.basename(path)
        if not code.is_code(path):
            return
        for target in {edge.target_path for edge in code.edges_from(path)}:
            self.add(target, _USED, f"is used by {name}")
        for test in namesake_tests(code, path):
            self.add(test, _NAMESAKE_TEST, f"is named as a test of {name}")
        siblings = [p for p in code.tree.beside(path) if p in self.files and code.is_code(p)]
        for sibling in siblings:
            self.add(sibling, _SIBLING / math.sqrt(len(siblings)), None)

    def _add_activity(self) -> None:
        """Of two files that are linked alike, the one being worked on is the likelier."""
        activity, pace = self._past.activity(_ACTIVITY_DAYS), self._past.pace(_ACTIVITY_DAYS)
        for path in self.files.keys() & activity.keys():
            self.add(path, _ACTIVITY_WEIGHT * activity[path] / (pace + 5), None)


def namesake_tests(code: CodeView, path: str) -> list[str]:
    """Tests whose name is the file's, or ends with its folder's and its own."""
    if code.role(path) != "source":
        return []
    name = module_name(path).lower().strip("_")
    folders = {part.lower() for part in path.split("/")[:-1]}
    found = [
        test
        for test, tested in code.tree.tests.items()
        if tested.endswith(name) and code.is_test(test)
        # `test_domain_python` tests `domains/python`, and `test_build_html` `builders/html`.
        if all(
            any(folder.startswith(word) for folder in folders)
            for word in filter(None, tested.removesuffix(name).split("_"))
        )
    ]
    rivals = [p for p in code.tree.namesakes(path) if code.role(p) == "source"] if found else []
    return sorted(t for t in found if _nearness(t, path) == max(_nearness(t, p) for p in rivals))


def _nearness(test: str, path: str) -> int:
    """Of several files of one name, a test is for the one that shares most folders with it."""
    return len(set(test.split("/")[:-1]) & set(path.split("/")[:-1]))


def _by_source(edges: list[Edge]) -> dict[str, list[Edge]]:
    return grouped_by(edges, lambda edge: edge.source_path)
