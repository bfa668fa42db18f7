"""Groups a chat's exchanges into episodes: a problem, and the attempts at it."""

import functools
from collections.abc import Iterator, Sequence

import msgspec

from loregraph.daemon.analysers.lessons.outcomes import LOOK_AHEAD
from loregraph.daemon.analysers.lessons.reading import Reading

_MOST_EXCHANGES = 10
_LIKELY = 0.5
_MAY_REPAIR = _MAY_BE_BACK = _MAY_GO_ON = 0.3
_LATER_WEIGHT = 1.5


class Episode(msgspec.Struct, dict=True):
    readings: list[Reading]
    following: list[Reading]
    """Those that bear on its outcome."""

    @functools.cached_property
    def tries(self) -> list[Reading]:
        """The last is the one that stands. Until the problem is back, all answers are one try."""
        rounds: list[list[Reading]] = [[]]
        for one in self.readings:
            if one.verdict("still") >= _MAY_BE_BACK:
                rounds.append([])
            if one.best("fix") and (one.chances["repair"] >= _MAY_REPAIR or self._was_judged(one)):
                rounds[-1].append(one)
        return [_clearest(answers) for answers in rounds if answers]

    def after(self, tried: Reading) -> list[Reading]:
        later = self.readings[self.readings.index(tried) + 1 :] + self.following
        return later[:LOOK_AHEAD]

    def _was_judged(self, answer: Reading) -> bool:
        """An answer to a problem was an attempt, however worded, if a verdict followed it."""
        was_problem = max(answer.verdict("new"), answer.verdict("still")) >= _MAY_REPAIR
        return any(
            reply.verdict("still") >= _LIKELY or (was_problem and reply.verdict("works") >= _LIKELY)
            for reply in self.after(answer)[:1]
        )


def episodes_of(readings: list[Reading]) -> Iterator[Episode]:
    """Every exchange is in one episode."""
    start = 0
    for end in range(1, len(readings) + 1):
        if end == len(readings) or not _goes_on(readings[start:end], readings[end]):
            yield Episode(readings[start:end], readings[end : end + LOOK_AHEAD])
            start = end


def _goes_on(episode: Sequence[Reading], reply: Reading) -> bool:
    opening, chances = episode[0].chances, reply.chances
    is_problem = max(opening["new"], opening["still"], opening["repair"]) >= _MAY_REPAIR
    is_same = chances["goes on"] >= max(_MAY_GO_ON, chances["new"], chances["works"])
    is_back = reply.verdict("still") >= _MAY_BE_BACK
    return (is_back or (is_problem and is_same)) and len(episode) < _MOST_EXCHANGES


def _clearest(answers: list[Reading]) -> Reading:
    """A later answer corrects an earlier one, unless it is only talk about it."""
    told = [one.chances["repair"] * one.chance(one.best("fix"), "fix") for one in answers]
    return answers[max(range(len(told)), key=lambda n: told[n] * _LATER_WEIGHT**n)]
