"""Fits a repository's own weights, by foretelling its recent commits from those before them.

It reads commits and paths alone. Today's edges would give away the commits that made them.
"""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from loregraph.projections.code.companions.candidates import Candidates
from loregraph.projections.code.companions.incidence import Values
from loregraph.projections.code.companions.names import Names
from loregraph.projections.code.companions.network import Network, network, shares
from loregraph.projections.code.companions.timeline import Moment, Timeline
from loregraph.projections.code.file_history import FileHistory, Fit

# The weights are fitted anew after so many commits.
_STEP = 25
_BLOCK, _MOST_BLOCKS, _MOST_QUESTIONS = 100, 12, 300
_FEWEST_QUESTIONS = 20
# How firmly the weights are held to the prior, in commits' worth of evidence.
_FIRMNESS = 100.0
# Only signs of two files' relation. Which files and kinds are busy shifts too fast to learn.
_FITTED = ("follows", "leads", "count", "like", "same folder", "same name", "test and tested")
_NEWTON_STEPS = 4
_TOP = 10
_DOUBT = 2.0
"""In standard errors."""


@dataclass
class Question:
    """Given one file of a commit, which are the others?"""

    candidates: Candidates
    answer: Values
    """Each candidate's share of the other files."""

    @classmethod
    def of(cls, candidates: Candidates, others: Sequence[int]) -> "Question":
        return cls(candidates, np.isin(candidates.files, others) / len(others))


class Replay:
    """Only making it reads the history, and so needs a lock."""

    def __init__(self, past: FileHistory) -> None:
        count = len(past.touches) // _STEP * _STEP
        self._touches, self._files = past.touches[:count], past.files_after(count) if count else {}
        last = self._touches[-1].sha if count else ""
        # The history holds this. With a way back, it would outlast its checkout.
        self._lock = threading.Lock()
        self._key = hashlib.sha256(ascii((count, last, self._files)).encode()).hexdigest()

    @classmethod
    def of(cls, past: FileHistory) -> "Replay":
        replay: Replay = past.memo.get("replay") or past.memo.setdefault("replay", cls(past))
        return replay

    def weights(self, past: FileHistory) -> dict[str, float]:
        """By sign, what to add to the prior's. The history keeps them while they hold."""
        with self._lock:
            if (fit := past.fit) is None or fit.key != self._key:
                prior = network("companions_without_code")
                fit = past.fit = Fit(self._key, fitted(list(self.questions()), prior))
            return fit.weights

    def questions(self) -> Iterator[Question]:
        """Newest first. Each block of commits is foretold from the moment before it."""
        numbers = {file: number for number, file in enumerate(self._files)}
        if not numbers:
            return
        names = Names(list(self._files.values()))
        timeline = Timeline(self._touches, numbers, len(numbers))
        commits, asked = timeline.commits, 0
        born = np.full(len(numbers), commits.group_count)
        np.minimum.at(born, commits.files, commits.groups)
        block = min(_BLOCK, commits.group_count // 8 + 1)
        for start in range(commits.group_count - block, 0, -block)[:_MOST_BLOCKS]:
            moment, is_known = Moment(timeline, start), born < start
            bounds = np.searchsorted(commits.groups, range(start, start + block + 1))
            for turn, files in enumerate(np.split(commits.files, bounds)[1:-1]):
                if len(known := files[is_known[files]].tolist()) > 1:
                    given = known.pop(turn % len(known))
                    signs = names.signs(given)
                    signs |= moment.signs(given, moment.commits.has(given), signs)
                    yield Question.of(Candidates.among(signs, given, is_known), known)
                    asked += 1
            if asked >= _MOST_QUESTIONS:
                return


def fitted(questions: Sequence[Question], prior: Network) -> dict[str, float]:
    if len(questions) < _FEWEST_QUESTIONS:
        return {}
    tables, answers, padding = stacked(questions, prior.signs)
    expected = prior.scores(tables.reshape(-1, len(prior.signs))).reshape(answers.shape) + padding
    signs = [sign for sign in prior.signs if sign.startswith(_FITTED)]
    tables = tables[..., list(map(prior.signs.index, signs))]
    rows = tables.reshape(-1, len(signs))
    # The prior alone says how much falls outside the candidates.
    inside = answers.sum(axis=1, keepdims=True)
    weights = np.zeros(len(signs))
    for _ in range(_NEWTON_STEPS):
        chances = shares(expected + tables @ weights)
        chances /= chances.sum(axis=1, keepdims=True)
        means = np.einsum("qc,qcs->qs", chances, tables)
        slope = (chances * inside - answers).ravel() @ rows + _FIRMNESS * weights
        curve = (rows.T * (chances * inside).ravel()) @ rows - (means * inside).T @ means
        step = np.linalg.solve(curve + _FIRMNESS * np.eye(len(weights)), slope)
        weights -= step / max(float(np.linalg.norm(step)), 1)
    # Where counting finds more of these commits' files than chance explains, it gains weight.
    count = signs.index("count")
    to_beat = recalls(tables[..., count] + padding, answers)
    for extra in 2.0 ** np.arange(-2, 5):
        lags = to_beat - recalls(expected + tables @ weights, answers)
        if lags.mean() <= _DOUBT * lags.std() / len(lags) ** 0.5:
            break
        weights[count] += extra
    return dict(zip(signs, weights.round(4).tolist(), strict=True))


def stacked(questions: Sequence[Question], signs: list[str]) -> tuple[Values, Values, Values]:
    """By question and candidate: signs, answers, and a score that rules out the empty places."""
    shape = len(questions), max(len(question.answer) for question in questions)
    tables, answers = np.zeros((*shape, len(signs))), np.zeros(shape)
    padding = np.full(shape, -1e9)
    for number, question in enumerate(questions):
        filled = number, slice(len(question.answer))
        tables[filled] = question.candidates.table(signs)
        answers[filled], padding[filled] = question.answer, 0
    return tables, answers, padding


def recalls(scores: Values, answers: Values) -> Values:
    first = np.argsort(-scores, axis=1, kind="stable")[:, :_TOP]
    found: Values = np.take_along_axis(answers, first, axis=1).sum(axis=1)
    return found
