"""Ranks the files of one checkout as companions of a given one."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from loregraph.projections.code.companions.candidates import Candidates
from loregraph.projections.code.companions.links import file_signs, link_signs
from loregraph.projections.code.companions.names import Names
from loregraph.projections.code.companions.network import network, shares
from loregraph.projections.code.companions.replay import Replay
from loregraph.projections.code.companions.timeline import Moment, Timeline
from loregraph.projections.code.file_history import FileHistory
from loregraph.projections.code.view import CodeView

# A change of code breaks code. A changelog that lags costs less, so it must be this much likelier.
_CODE_FIRST = 3
# The signs that can be put in words, the most telling first, and from what value on they hold.
_HUNCHES = (
    ("like name", 0.4, "is named like {}"),
    ("defines the same", 0.6, "defines some of the same names as {}"),
    ("uses the same symbols", 0.7, "uses some of the same code as {}"),
    ("uses its users", 0.01, "may use {} through another file"),
    ("same folder", 0.01, "is in the folder of {}"),
    ("follows its companions", 0.3, "changed with files that changed with {}"),
    ("follows its folder", 0.3, "changed with files in the folder of {}"),
    ("busy in a while", 0.4, "changes often"),
)


class Companion(NamedTuple):
    path: str
    share: float
    """Of the other files that a commit with the given one has."""
    hunch: str | None
    """What speaks for it short of an edge or a shared commit, with {} for the given file."""


class Ranker:
    def __init__(self, code: CodeView, past: FileHistory, givens: Collection[str] = ()) -> None:
        """`givens` may be files that the code lacks, such as deleted ones."""
        self._code, self._past = code, past
        absent = sorted(path for path in givens if path not in code.files)
        # One is kept for each, as those files must leave no trace in other answers.
        slot = "names with absent files" if absent else "names"
        kept: tuple[list[str], Names] | None = code.memo.get(slot)
        if kept is None or kept[0] != absent:
            kept = code.memo[slot] = absent, Names([*sorted(code.files), *absent])
        self.names = names = kept[1]
        known: tuple[Names, Timeline, Moment] | None = past.memo.get(slot)
        if known is None or known[0] is not names:
            timeline = Timeline(past.touches, _numbers(past, names), len(names.paths))
            known = past.memo[slot] = names, timeline, Moment(timeline)
        _, self._timeline, self._moment = known

    def candidates(self, path: str) -> Candidates:
        code, names, given = self._code, self.names, self.names.numbers[path]
        is_its = np.isin(self._timeline.numbers, [touch.number for touch in self._past.of(path)])
        signs = names.signs(given)
        signs |= self._moment.signs(given, is_its, signs) | link_signs(code, path, names.numbers)
        found = Candidates.among(signs, given, np.arange(len(names.paths)) < len(code.files))
        found.signs |= file_signs(code, path, [names.paths[file] for file in found.files])
        return found

    def companions(self, path: str) -> Iterator[Companion]:
        """The likeliest first."""
        found, prior = self.candidates(path), network("companions")
        signs, scores = found.signs, prior.scores(found.table(prior.signs))
        if weights := Replay.of(self._past).weights(self._past):
            # They move the candidates among themselves, and leave what all are worth together.
            moved = scores + found.table(list(weights)) @ list(weights.values())
            scores = moved - np.logaddexp.reduce(moved) + np.logaddexp.reduce(scores)
        chances = shares(
            scores - math.log(_CODE_FIRST) * signs["given is code"] * (1 - signs["is code"])
        )
        for n in np.argsort(-chances, kind="stable").tolist():
            hunch = next((text for sign, least, text in _HUNCHES if signs[sign][n] >= least), None)
            yield Companion(self.names.paths[found.files[n]], float(chances[n]), hunch)


def _numbers(past: FileHistory, names: Names) -> Mapping[int, int]:
    """Of two paths that were one file, the later has its past."""
    paths = sorted(names.paths, key=lambda path: past.latest_name(path) == path)
    return {file: names.numbers[path] for path in paths if (file := past.number(path)) is not None}
