"""Finds the candidates, by words and by meaning, and gathers them by what they tell of."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from loregraph.projections.chats.rows import Place
from loregraph.projections.queries.chats.exchanges import Exchange, exchange_around
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.recall.overlap import Overlap, overlap_with
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.pieces import EMBEDDED_KINDS
from loregraph.projections.search.reader import Match
from loregraph.projections.search.terms import Term
from loregraph.projections.view import View

_CLUES = 150
_VERBATIM_CLUES = 10
_MOST_TURNS_RANKED = 12_000
_FOLLOWED = 8
_UNRELATED = 0.1
# A commit or an entity stands alone, and is given the support that an answering exchange has.
_USUAL_SUPPORT = 0.7
_UNLIKE_FOR_ERRORS = ("words", "words²", "meaning", "words before", "chat")


class Asked(msgspec.Struct, frozen=True):
    """One phrasing, and what the index says of it as a whole."""

    question: Question
    overlap: Overlap
    pieces: dict[str, dict[int, float]]
    """The cosines of the near pieces, by their turn and the line at which they start."""
    faintest: float
    """No other piece is nearer."""
    nearest: float

    def by_meaning(self, cosine: float) -> float:
        return _scaled(cosine, self.faintest, self.nearest)


class Clue(msgspec.Struct):
    """One match, with how well it fits."""

    match: Match
    place: Place | None
    """Of a turn, or of where a lesson is told."""
    lesson: Lesson | None
    by_words: float = 0.0
    by_meaning: float = 0.0
    """Each from 0 for the last that was found to 1 for the best."""
    nearness: float = 0.0
    phrase: Term | None = None
    """Of the question, which it has word for word."""

    @property
    def strength(self) -> float:
        return self.by_words + self.by_meaning + bool(self.phrase)


class Topic(msgspec.Struct, eq=False):
    """An exchange, or else one commit, entity, lesson, rule or document."""

    asked: Asked
    exchange: Exchange | None
    commit: Match | None = None
    clues: list[Clue] = []
    """The strongest first."""
    lesson: Lesson | None = None
    """That it is, or that was drawn from it."""
    is_same_error: bool = False
    """That lesson met the very error that was asked about."""
    features: dict[str, float] = {}

    @property
    def phrase(self) -> Term | None:
        return next((clue.phrase for clue in self.clues if clue.phrase), None)

    @property
    def by_words(self) -> float:
        return max([clue.by_words for clue in self.clues], default=float(self.is_same_error))

    @property
    def nearness(self) -> float:
        return max([self.asked.faintest, *(clue.nearness for clue in self.clues)])


def find_topics(
    matcher: Matcher, question: Question, vector: bytes | None, same_error: Sequence[Lesson] = ()
) -> list[Topic]:
    worded = matcher.with_any(
        question.terms, EMBEDDED_KINDS, _CLUES, _MOST_TURNS_RANKED, in_output=bool(question.errors)
    )
    pieces = matcher.near_pieces(vector, (), 2 * _CLUES)
    near = matcher.counting(pieces, _CLUES)
    cosines: dict[str, dict[int, float]] = defaultdict(dict)
    for piece in pieces:
        for match in matcher.index.in_later_versions(piece):
            cosines[match.key][piece.line or 0] = piece.nearness
    last = near[-1] if len(near) == _CLUES else pieces[-1] if pieces[2 * _CLUES - 1 :] else None
    faintest = max(last.nearness if last else 0, _UNRELATED)
    nearest = max(near[0].nearness if near else 0, faintest)
    asked = Asked(question, overlap_with(matcher, question), dict(cosines), faintest, nearest)
    topics = _Gathering(matcher.view, asked)
    for clue in _clues(matcher, asked, worded, near):
        topics.add(clue)
    for lesson in same_error:
        topic = topics.of(lesson.id, _told_at(matcher.view, lesson), lesson)
        if not topic.is_same_error:
            topic.lesson, topic.is_same_error = lesson, True
    return topics.described()


def best_matches(
    matcher: Matcher, question: Question, vector: bytes | None
) -> tuple[bool, float, float]:
    """Whether a text has one of its phrases; the best score by words; and the best cosine."""

    def best(terms: Sequence[Term], *, in_output: bool) -> list[Match]:
        return matcher.with_any(terms, EMBEDDED_KINDS, 1, _MOST_TURNS_RANKED, in_output=in_output)

    worded = best(question.terms, in_output=bool(question.errors))
    # A few are asked for, as the nearest pieces may no longer count.
    near = matcher.by_meaning(vector, (), 3)
    has_phrase = bool(best(question.phrases, in_output=True))
    return has_phrase, worded[0].score if worded else 0.0, near[0].nearness if near else 0.0


def _clues(matcher: Matcher, asked: Asked, worded: list[Match], near: list[Match]) -> list[Clue]:
    clues: dict[str, Clue] = {}

    def clue_of(match: Match) -> Clue:
        item = matcher.item(match)
        if item.id not in clues:
            lesson = item.lesson(matcher.view)
            place = _told_at(matcher.view, lesson) if lesson else item.thing
            clues[item.id] = Clue(match, place if isinstance(place, Place) else None, lesson)
        return clues[item.id]

    lowest = worded[-1].score if len(worded) == _CLUES else 0.0
    for match in worded:
        clue_of(match).by_words = _scaled(match.score, lowest, worded[0].score)
    for match in near:
        clue = clue_of(match)
        clue.by_meaning, clue.nearness = asked.by_meaning(match.nearness), match.nearness
    for phrase in asked.question.phrases:
        found = matcher.with_any(
            [phrase], EMBEDDED_KINDS, _VERBATIM_CLUES, _MOST_TURNS_RANKED, in_output=True
        )
        for match in found:
            clue = clue_of(match)
            clue.match, clue.phrase, clue.by_words = match, phrase, 1.0
        if found:
            break
    return sorted(clues.values(), key=lambda clue: -clue.strength)


def _told_at(view: View, lesson: Lesson) -> Place | None:
    """The turn that tells a drawn lesson's fix."""
    lessons = view.state.lessons
    holdings = lessons.holdings.get(lesson.id.removeprefix("lesson:"), ())
    for revision in dict.fromkeys(holding.revision for holding in holdings):
        for cited in lessons.revisions[revision].event.cited[:1]:
            for place in view.places(cited.turn):
                if view.chat_of(place).session_id == lesson.session:
                    return place
    return None


class _Gathering:
    def __init__(self, view: View, asked: Asked) -> None:
        self._view, self._asked = view, asked
        self._topics: dict[Exchange | str, Topic] = {}

    def add(self, clue: Clue) -> None:
        name = clue.lesson.id if clue.lesson else clue.match.key
        topic = self.of(name, clue.place, clue.lesson)
        topic.clues.append(clue)
        topic.commit = clue.match if clue.match.kind == "commit" else topic.commit
        topic.lesson = topic.lesson or clue.lesson

    def of(self, name: str, place: Place | None, lesson: Lesson | None = None) -> Topic:
        """A drawn lesson is one with the exchange or the commit that it was drawn from."""
        exchange = exchange_around(self._view, place) if place else None
        is_drawn = lesson and lesson.id.startswith("lesson:") and lesson.evidence
        sha = (lesson.evidence[0].commit if lesson and is_drawn else None) or ""
        topic = self._topics.setdefault(exchange or sha or name, Topic(self._asked, exchange))
        if commit := self._view.commit(sha) if sha else None:
            topic.commit = Match(0, "commit", sha, commit.position, 0, 0)
        return topic

    def described(self) -> list[Topic]:
        # The first reply to a complaint is often wrong, and the next repeats none of its words.
        for first in [key for key in self._topics if isinstance(key, Exchange)][:_FOLLOWED]:
            for _, place in first.reply(self._view):
                self.of("", place)
        topics = list(self._topics.values())
        ending = {(t.exchange.transcript, t.exchange.end): t for t in topics if t.exchange}
        in_chat: dict[str, list[float]] = defaultdict(list)
        for (chat, _), topic in ending.items():
            in_chat[chat] += [clue.strength for clue in topic.clues]
        of_chat = {chat: _mean_of_best(strengths, 5) for chat, strengths in in_chat.items()}
        for topic in topics:
            found = topic.features = _features(topic)
            if exchange := topic.exchange:
                found["chat"] = of_chat[exchange.transcript]
                if exchange.start > 0 and (
                    before := ending.get((exchange.transcript, exchange.start))
                ):
                    found["words before"] = before.by_words
                    found["meaning before"] = self._asked.by_meaning(before.nearness)
            if self._asked.question.errors:
                found |= {f"error: {name}": found.get(name, 0) for name in _UNLIKE_FOR_ERRORS}
                found["error"] = 1.0
        return topics


def _features(topic: Topic) -> dict[str, float]:
    """Words may find the complaint and meaning the answer, so each counts at its best."""
    asked, clues = topic.asked, topic.clues
    words, meaning = topic.by_words, asked.by_meaning(topic.nearness)
    best = clues[0].strength if clues else words
    found = {"words": words, "words²": words**2, "meaning": meaning, "meaning²": meaning**2}
    found["one clue"] = best
    if topic.exchange is None:
        alone = {"more words": words, "more meaning": meaning, "chat": best}
        return found | {name: _USUAL_SUPPORT * value for name, value in alone.items()}
    cosines = (cosine for c in clues for cosine in asked.pieces.get(c.match.key, {}).values())
    return found | {
        "more words": _mean_of_best((clue.by_words for clue in clues), 3),
        "more meaning": _mean_of_best(map(asked.by_meaning, cosines), 3),
        "turns": math.log(max(topic.exchange.end - topic.exchange.start, 1) / 10) / 2,
    }


def _mean_of_best(values: Iterable[float], count: int) -> float:
    return sum(sorted(values)[-count:]) / count


def _scaled(value: float, lowest: float, highest: float) -> float:
    if highest <= lowest:
        return float(value > lowest)
    return min(max(value - lowest, 0) / (highest - lowest), 1.0)
