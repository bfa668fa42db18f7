"""Which other files a change reaches, and why.

What uses a changed symbol has a fixed chance that it must change too. What goes with a file as a
whole has the chance that the ranker of companions gives it. They combine as independent chances do.
"""

import collections
import math
import posixpath
from collections.abc import Mapping, Sequence

import msgspec

from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.wording import counted, first_few
from loregraph.projections.code.file_history import FileHistory
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.namesake_tests import namesake_tests
from loregraph.projections.code.overrides import counterparts
from loregraph.projections.code.view import CodeView

Changes = Mapping[str, Sequence[str] | None]
"""By path, the symbols that change; None for a whole file."""

_VERBS = {"calls": "calls", "inherits": "extends", "uses": "uses", "imports": "imports"}
_SYMBOL_USER, _INDIRECT = 0.6, 0.2
_WHOLE_FILE, _PART_OF_FILE = 1.0, 0.6
# These put a file's reasons in order, and the files that the ranker passes over.
_FILE_USER, _USED, _NAMESAKE_TEST, _TIE_BREAK = 0.08, 0.02, 0.25, 1e-4
# Each costs milliseconds, and a larger change is a sweep.
_MOST_RANKED = 30
# Only so many files are listed on a hunch, or for one shared commit out of more than a few.
_MOST_LIKELY, _RARE, _FEW_COMMITS = 12, 0.003, 5
_MOST_REASONS = 3


class Reached(msgspec.Struct):
    spared: float = 1.0
    reasons: list[tuple[float, str]] = []
    by_edges: set[str] = set()
    """The reasons that tell of an edge."""
    edge: Edge | None = None
    """Its strongest edge to the change."""
    uses: list[Edge] = []
    """All of its edges to the change, or else to what uses that."""
    is_caller: bool = False
    """It uses a symbol that changes, and not only its file."""
    is_mention: bool = False
    """Its text names what changes."""
    hunch: str | None = None
    """Why it is listed if nothing links it to the change."""

    def note(self, weight: float, reason: str, edge: Edge | None) -> None:
        self.reasons.append((weight, reason))
        if edge:
            self.by_edges.add(reason)

    @property
    def chance(self) -> float:
        return 1 - self.spared

    @property
    def why(self) -> str:
        reasons = [text for _, text in sorted(self.reasons, reverse=True)]
        best = reasons[:_MOST_REASONS]
        # In a wide change, shared commits would crowd out what makes it a user.
        if (use := next(filter(self.by_edges.__contains__, reasons), None)) and use not in best:
            best[-1] = use
        if others := len(reasons) - len(best):
            best.append(f"and {counted(others, 'weaker reason')}")
        return "; ".join(best) or f"a guess: it {self.hunch}"


class ReachedFiles:
    def __init__(self, code: CodeView, past: FileHistory, changes: Changes) -> None:
        self.files: dict[str, Reached] = collections.defaultdict(Reached)
        self._code, self._past, self._changes = code, past, changes
        for path, symbols in changes.items():
            self._add_users(path, symbols)
            self._add_neighbours(path)
        if changes:
            self._add_companions()

    def add(self, path: str, chance: float, reason: str | None, edge: Edge | None = None) -> None:
        if path not in self._changes and path in self._code.files:
            reached = self.files[path]
            reached.spared *= 1 - min(chance, 0.95)
            reached.edge = reached.edge or edge
            if reason:
                reached.note(chance, reason, edge)

    def add_broken(self, edges: list[Edge]) -> None:
        for source, found in _by_source(edges).items():
            names = list(dict.fromkeys(edge.target or edge.target_path for edge in found))
            self.add(source, 0.95, f"still uses {first_few(names)}, which the change removes")
            if source in self.files:
                self.files[source].edge, self.files[source].is_caller = found[0], True
            self._note_uses(source, found)

    def ranked(self) -> list[tuple[str, Reached]]:
        explained = (pair for pair in self.files.items() if pair[1].reasons or pair[1].hunch)
        return sorted(explained, key=lambda pair: (pair[1].spared, pair[0]))

    def _explain(self, path: str, weight: float, reason: str, edge: Edge | None = None) -> None:
        """Evidence that the ranker has already weighed."""
        self.add(path, weight * _TIE_BREAK, None, edge)
        if path in self.files:
            self.files[path].note(weight, reason, edge)

    def _note_uses(self, path: str, edges: list[Edge]) -> None:
        if path in self.files:
            self.files[path].uses += edges

    def _add_users(self, path: str, symbols: Sequence[str] | None) -> None:
        named = [name for name in symbols or () if name]
        direct = _by_source(self._code.edges_to(path, named) if named else [])
        for source, edges in direct.items():
            strength, reason, edge = _summed_up(edges)
            self.add(source, _SYMBOL_USER * strength, reason, edge)
            self._note_uses(source, edges)
            if source in self.files:
                self.files[source].is_caller = True
        if symbols is None or "" in symbols:
            users = _by_source(self._code.edges_to(path))
            # What everybody uses, few must follow.
            chance = _FILE_USER / math.sqrt(max(len(users) / 4, 1))
            for source in users.keys() - direct.keys():
                strength, reason, edge = _summed_up(users[source])
                self._explain(source, chance * strength, reason, edge)
                self._note_uses(source, users[source])
        for symbol in filter(None, (self._code.symbol(path, name) for name in named)):
            for other_path, other, is_sure in counterparts(self._code, path, symbol):
                doubt = "" if is_sure else " (guessed from its methods' names)"
                self.add(other_path, _SYMBOL_USER, f"has its counterpart {other.qualname}{doubt}")
        indirect: dict[str, list[Edge]] = {}
        for source, edges in list(direct.items())[:50]:
            via = sorted({edge.source for edge in edges if edge.source})
            if via and self._code.role(source) == "source":
                for edge in self._code.edges_to(source, via):
                    if edge.source_path not in direct and edge.confidence == "resolved":
                        indirect.setdefault(edge.source_path, []).append(edge)
        for source, edges in indirect.items():
            self.add(source, _INDIRECT, f"{_VERBS[edges[0].kind]} {edges[0].target}, which uses it")
            self._note_uses(source, edges)

    def _add_neighbours(self, path: str) -> None:
        code, name = self._code, posixpath.basename(path)
        if not code.is_code(path):
            return
        for target in {edge.target_path for edge in code.edges_from(path)}:
            self._explain(target, _USED, f"is used by {name}")
        for test in namesake_tests(code, path):
            self._explain(test, _NAMESAKE_TEST, f"is named as a test of {name}")

    def _add_companions(self) -> None:
        # numpy is slow to load, and a restart needs none.
        from loregraph.projections.code.companions.ranker import Ranker

        code, past = self._code, self._past
        paths = sorted(self._changes, key=lambda p: (code.role(p) != "source", -len(past.of(p)), p))
        ranker = Ranker(code, past, paths[:_MOST_RANKED])
        for place, path in enumerate(paths):
            name, is_whole = posixpath.basename(path), self._changes[path] is None
            ranked = list(ranker.companions(path)) if place < _MOST_RANKED else []
            for other, share, _ in ranked:
                self.add(other, share * (_WHOLE_FILE if is_whole else _PART_OF_FILE), None)
            likely = {
                other: hunch for other, share, hunch in ranked[:_MOST_LIKELY] if share > _RARE
            }
            commits = past.commit_count(path)
            for other, count in past.companions(path).items():
                if count > 1 or other in likely or commits <= _FEW_COMMITS:
                    reason = f"changed with {name} in {count} of {commits} commits"
                    self._explain(other, count / (commits + 1), reason)
            for other, hunch in likely.items() if is_whole else ():
                if hunch and other in self.files:
                    self.files[other].hunch = self.files[other].hunch or hunch.format(name)


def _summed_up(edges: list[Edge]) -> tuple[float, str, Edge]:
    """How strong one file's edges are, in what words, and the best of them."""
    best = min(edges, key=lambda e: (e.confidence != "resolved", list(_VERBS).index(e.kind)))
    alike = (e for e in edges if (e.kind, e.confidence) == (best.kind, best.confidence))
    targets = list(dict.fromkeys(e.target or posixpath.basename(e.target_path) for e in alike))
    reason = f"{_VERBS[best.kind]} {first_few(targets)}"
    strength = min(1 + math.log(len(edges)) / 4, 1.5)
    if best.confidence == "guessed":
        reason, strength = f"{reason} (guessed from the name)", strength / 2
    return strength, reason, best


def _by_source(edges: list[Edge]) -> dict[str, list[Edge]]:
    return grouped_by(edges, lambda edge: edge.source_path)
