"""Matches by words and by meaning, on one scale, and gathered by what they tell of."""

from collections import defaultdict

import msgspec

from loregraph.projections.chats.rows import Place
from loregraph.projections.queries.chats.exchanges import Exchange, exchange_around
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.pieces import EMBEDDED_KINDS
from loregraph.projections.search.reader import Match
from loregraph.projections.search.terms import Term

_CLUES = 200
_VERBATIM_CLUES = 10
_UNRELATED = 0.1
_MOST_TURNS_RANKED = 12_000
# An error recurs in its own words, and mostly in tool output, which is not embedded.
_MEANING_SHARE, _MEANING_SHARE_OF_ERRORS = 0.5, 0.3
_VERBATIM_MEANING = 0.8
_CHAT_SHARES = (0.53, 0.27, 0.13, 0.07)


class Clue(msgspec.Struct):
    """One match, with how well it fits by words and by meaning."""

    match: Match
    place: Place | None
    """Of a turn."""
    by_words: float = 0.0
    by_meaning: float = 0.0
    """Each from 0 for the last that was found to 1 for the best."""
    nearness: float = 0.0
    line: int | None = None
    phrase: Term | None = None
    """Of the question, which it has word for word."""


class Topic(msgspec.Struct):
    """An exchange, or else one commit, entity, lesson or document."""

    exchange: Exchange | None
    clues: list[Clue] = []
    """The strongest first."""
    strength: float = 0.0
    chat_strength: float = 0.0
    """A chat that comes back to the subject is more likely the one that settled it."""

    @property
    def is_verbatim(self) -> bool:
        return any(clue.phrase for clue in self.clues)


class TopicFinder:
    def __init__(self, matcher: Matcher, question: Question, vector: bytes | None) -> None:
        self._matcher, self._question, self._vector = matcher, question, vector
        self.faintest = _UNRELATED
        """No embedded document that was not found is nearer than this."""
        self._meaning_share = 0.0
        self.verbatim = self._find_verbatim()
        """The best holders of the first phrase that has any, tool output counting in full."""

    def topics(self) -> list[Topic]:
        """Those that have a phrase first, and then the strongest."""
        matcher, terms, is_error = self._matcher, self._question.terms, bool(self._question.errors)
        worded = matcher.with_any(
            terms, EMBEDDED_KINDS, _CLUES, _MOST_TURNS_RANKED, in_output=is_error
        )
        if near := matcher.by_meaning(self._vector, (), _CLUES):
            self.faintest = near[-1].nearness if len(near) == _CLUES else _UNRELATED
            self._meaning_share = _MEANING_SHARE_OF_ERRORS if is_error else _MEANING_SHARE
        return self._gather(self._clues(worded, near))

    def nearest(self) -> float | None:
        """No document is nearer. None if some have no embedding."""
        index = self._matcher.index
        if self._vector is None or not index.vectors or index.embedded < index.size():
            return None
        found = index.vectors.nearest(self._vector, 1)
        return max([_UNRELATED, *(cosine for *_, cosine in found)])

    def strength(self, *clues: Clue) -> float:
        """Words may find the complaint and meaning the answer, so each counts at its best."""
        by_meaning = max(clue.by_meaning for clue in clues)
        by_words = max(clue.by_words for clue in clues)
        return self._meaning_share * by_meaning + (1 - self._meaning_share) * by_words

    def _find_verbatim(self) -> list[tuple[Term, Match]]:
        for phrase in self._question.phrases:
            if found := self._matcher.with_any(
                [phrase], EMBEDDED_KINDS, _VERBATIM_CLUES, _MOST_TURNS_RANKED, in_output=True
            ):
                return [(phrase, match) for match in found]
        return []

    def _clues(self, worded: list[Match], near: list[Match]) -> list[Clue]:
        clues: dict[str, Clue] = {}

        def clue_of(match: Match) -> Clue:
            item = self._matcher.item(match)
            place = item.thing if isinstance(item.thing, Place) else None
            return clues.setdefault(item.id, Clue(match, place))

        lowest = worded[-1].score if len(worded) == _CLUES else 0.0
        for match in worded:
            clue_of(match).by_words = _scaled(match.score, lowest, worded[0].score)
        for match in near:
            clue = clue_of(match)
            clue.by_meaning = _scaled(match.nearness, self.faintest, near[0].nearness)
            clue.nearness, clue.line = match.nearness, match.line
        for phrase, match in reversed(self.verbatim):
            if (clue := clue_of(match)).match.part != match.part:
                clue.match, clue.line = match, None
            clue.phrase, clue.by_words = phrase, 1.0
            # Tool output has no embedding to show how near it is.
            clue.by_meaning = max(clue.by_meaning, _VERBATIM_MEANING)
        return sorted(clues.values(), key=lambda clue: -self.strength(clue))

    def _gather(self, clues: list[Clue]) -> list[Topic]:
        topics: dict[Exchange | int, Topic] = {}
        by_chat: dict[str, list[float]] = defaultdict(list)
        for number, clue in enumerate(clues):
            exchange = exchange_around(self._matcher.view, clue.place) if clue.place else None
            topics.setdefault(exchange or number, Topic(exchange)).clues.append(clue)
            if exchange:
                by_chat[exchange.transcript].append(self.strength(clue))
        for topic in topics.values():
            topic.strength = self.strength(*topic.clues)
            around = by_chat[topic.exchange.transcript] if topic.exchange else [topic.strength] * 2
            topic.chat_strength = sum(map(float.__mul__, _CHAT_SHARES, around))
        return sorted(
            topics.values(), key=lambda t: (not t.is_verbatim, -2 * t.strength - t.chat_strength)
        )


def _scaled(value: float, lowest: float, highest: float) -> float:
    if highest <= lowest:
        return float(value > lowest)
    return max(value - lowest, 0) / (highest - lowest)
