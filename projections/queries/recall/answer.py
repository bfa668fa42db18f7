"""Weighs lessons, chats, commits, knowledge and documents, and answers with the best, or none."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Found, Hit
from loregraph.projections.queries.chats.hits import link_weight
from loregraph.projections.queries.lessons.all_lessons import without_copies
from loregraph.projections.queries.lessons.drawn import spanning, with_signature
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_with_signature
from loregraph.projections.queries.recall.exchange_reader import ChatLines, ExchangeReader
from loregraph.projections.queries.recall.fixes import fixes_of
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.recall.relevance import ENOUGH, ENOUGH_BESIDE, Relevance
from loregraph.projections.queries.recall.topics import Topic, TopicFinder
from loregraph.projections.queries.search.hit_candidates import (
    HitCandidate,
    candidates,
    lesson_candidate,
    recency_weight,
)
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.excerpts import Finder
from loregraph.projections.text.shortening import shorten

_SPARE_TOPICS = 15
_MOST_TOPICS = 200
_MOST_LESSONS = 200
# About what the closing account of an exchange scores, for the same strength.
_WHOLE = 2.2
_SAME_ERROR_SCORE = 3.0
_KIND_WEIGHTS = {"entity": 0.75, "commit": 0.95, "doc": 0.95, "rule": 1.1}
_SHARE_OF_BEST = 0.55
_FAILED_WEIGHT = 0.75
# As in `search`.
_VERBATIM_WEIGHT = 2.0
_RELEVANCE_POWER = 0.5
_SAME_SOURCE_DECAY = 0.8
_FEWEST_SIGNATURE_WORDS = 2


class _Find(msgspec.Struct):
    score: float
    relevance: float
    hit: Callable[[], Hit]
    time_ms: int | None
    source: object = None
    """Finds of one source give way to others after the first."""
    cites: tuple[str, int, int] | None = None
    """Its lines of a chat, or its commit."""
    spot: tuple[str, int] | None = None
    """It is left out if a better find cites this."""


def recall(
    matcher: Matcher, log: LogReader, question: Question, vector: bytes | None, limit: int
) -> Found:
    finds = _Recall(matcher, log, question, vector, limit).finds()
    best, notes = max((find.relevance for find in finds), default=0.0), matcher.filter.notes()
    if best < ENOUGH:
        return Found(results=[], notes=notes)
    # Beside the very error that was asked about, one that is only like it would mislead.
    enough = max(ENOUGH_BESIDE, min(best, 1.0) * _SHARE_OF_BEST if question.errors else 0)
    chosen = _choose([find for find in finds if find.relevance >= enough], limit + 1)
    return Found(results=chosen[:limit], truncated=len(chosen) > limit, notes=notes)


class _Recall:
    def __init__(
        self, matcher: Matcher, log: LogReader, question: Question, vector: bytes | None, limit: int
    ) -> None:
        self._matcher, self._view, self._log = matcher, matcher.view, log
        self._question, self._has_vector = question, vector is not None
        self._topic_finder = TopicFinder(matcher, question, vector)
        self._most_topics = min(limit + _SPARE_TOPICS, _MOST_TOPICS)
        self._relevance = Relevance(matcher, question)
        self._finder = Finder(question.gist, question.terms)
        self._lessons: dict[str, tuple[float, float, Lesson]] = {}
        """Each with its score and relevance."""
        self._read: dict[int, tuple[ExchangeReader, float]] = {}
        """By the identity of each topic that was read, with its relevance."""

    def finds(self) -> list[_Find]:
        self._note_same_errors()
        # Of an organisation's repositories, most can say that they know nothing without a search.
        nearest = None if self._topic_finder.verbatim else self._topic_finder.nearest()
        if not self._lessons and nearest is not None and self._relevance.at_most(nearest) < ENOUGH:
            return []
        topics = self._topic_finder.topics()[: self._most_topics]
        others = [*self._elsewhere(topics), *self._in_lessons()]
        chats = [topic for topic in topics if topic.exchange]
        is_answered = any(find.relevance >= ENOUGH for find in others)
        if not (is_answered or any(self._bears(topic, ENOUGH) for topic in chats)):
            return []
        bearing = (topic for topic in chats if self._bears(topic, ENOUGH_BESIDE))
        return [find for topic in bearing for find in self._in_chat(topic)] + others

    def _bears(self, topic: Topic, least: float) -> bool:
        """Whether an exchange's relevance is at least that. It is read only if it can be."""
        if not topic.is_verbatim and self._relevance.at_most(self._nearness(topic)) < least:
            return False
        if id(topic) not in self._read:
            reader = ExchangeReader(self._view, self._log, topic)
            self._read[id(topic)] = (reader, self._relevance_of(topic, reader.texts))
        return self._read[id(topic)][1] >= least

    def _note_same_errors(self) -> None:
        signatures = [
            s for s in self._question.signatures if s.count(" ") + 1 >= _FEWEST_SIGNATURE_WORDS
        ]
        for rank, signature in enumerate(signatures):
            same = with_signature(self._view, signature)
            for lesson in (*same, *recorded_with_signature(self._view, signature)):
                # An error that was met on the way to another says less of the lesson.
                later = rank + lesson.signatures.index(signature)
                self._note(lesson, _SAME_ERROR_SCORE * 0.9**later, 1.0)

    def _note(self, lesson: Lesson, score: float, relevance: float) -> None:
        if self._matcher.filter.admits_lesson(lesson):
            former = self._lessons.get(lesson.id, (0.0, 0.0, lesson))
            self._lessons[lesson.id] = (max(score, former[0]), max(relevance, former[1]), lesson)

    def _in_chat(self, topic: Topic) -> Iterator[_Find]:
        view, exchange, best = self._view, topic.exchange, topic.clues[0]
        assert exchange is not None and best.place is not None
        reader, relevance = self._read[id(topic)]
        weight = link_weight(view, exchange.turn_ids(view)) * _exactness(topic)
        path = view.state.sessions.transcripts[exchange.transcript].path
        lessons = spanning(view, best.match.key)
        for found in reader.answers(self._topic_finder.strength, self._finder):
            score, hit = found.score * weight, found.hit
            if failure := next((one for one in lessons if _failed_in(one, found)), None):
                score *= _FAILED_WEIGHT
                hit = functools.partial(_marked_failed, found, failure)
            cites, spot = (path, *found.lines), (path, found.line)
            yield _Find(score, relevance, hit, best.place.time_ms, exchange, cites, spot)

    def _elsewhere(self, found_for: list[Topic]) -> Iterator[_Find]:
        topics = {t.clues[0].match: t for t in found_for if t.exchange is None}
        for match, found in candidates(self._matcher, self._log, list(topics)):
            topic = topics[match]
            text = "\n".join([*found.names, found.text])
            relevance = self._relevance_of(topic, [text])
            whole = _WHOLE * topic.strength * _exactness(topic)
            if lesson := self._matcher.item(match).lesson(self._view):
                self._note(lesson, whole, relevance)
                continue
            score = whole * found.weight * _KIND_WEIGHTS[match.kind]
            hit = functools.partial(self._hit, found)
            yield _Find(score, relevance, hit, found.time_ms, spot=(match.key, 0))

    def _in_lessons(self) -> Iterator[_Find]:
        def rank(lesson: Lesson) -> tuple[float, int]:
            return -self._lessons[lesson.id][0], -(lesson.time_ms or 0)

        best = sorted((lesson for *_, lesson in self._lessons.values()), key=rank)[:_MOST_LESSONS]
        fixes = fixes_of(sorted(without_copies(self._view, best), key=rank))
        for fix in fixes:
            score, told = self._lessons[fix.tries[0].id][0], fix.told
            relevance = max(self._lessons[one.id][1] for one in fix.tries)
            weight = (0.8 + 0.4 * fix.promise) * lesson_candidate(told).weight
            first = told.evidence[0] if told.evidence else None
            cites = None
            if first and first.path and first.lines:
                cites = (first.path, *first.lines)
            elif first and first.commit:
                cites = (first.commit, 0, 0)
            hit = functools.partial(fix.hit, fixes)
            yield _Find(score * weight, relevance, hit, told.time_ms, cites=cites)

    def _hit(self, found: HitCandidate) -> Hit:
        return found.hit(self._finder.excerpt(found.text, all_terms=False))

    def _relevance_of(self, topic: Topic, texts: list[str]) -> float:
        found = self._relevance.of(texts, self._nearness(topic))
        return max(found, self._relevance.of(texts, None), ENOUGH) if topic.is_verbatim else found

    def _nearness(self, topic: Topic) -> float | None:
        embedded = self._matcher.index.embedded
        if nearness := max(clue.nearness for clue in topic.clues):
            return nearness
        is_embedded = self._has_vector and topic.clues[0].match.id <= embedded
        return self._topic_finder.faintest if is_embedded else None


def _exactness(topic: Topic) -> float:
    return _VERBATIM_WEIGHT if topic.is_verbatim else 1.0


def _failed_in(lesson: Lesson, found: ChatLines) -> bool:
    """Whether these lines tell of a fix that, by this lesson, did not work."""
    told = lesson.evidence[0].lines or (0, 0)
    if found.lines[1] < told[0]:
        return bool(lesson.failed_attempts) and found.is_closing
    return lesson.outcome == "failed" and found.lines[0] <= told[1]


def _marked_failed(found: ChatLines, lesson: Lesson) -> Hit:
    hit = found.hit()
    if lesson.outcome == "failed":
        hit.related = [*hit.related, f"It failed. {lesson.basis}"]
    else:
        hit.related = [*hit.related, f"Later: {shorten(lesson.fix, 200)}"]
    return hit


def _choose(finds: list[_Find], most: int) -> list[Hit]:
    newest_ms = max((find.time_ms or 0 for find in finds), default=0)
    for find in finds:
        sureness = min(find.relevance, 1) ** _RELEVANCE_POWER
        find.score *= recency_weight(find.time_ms, newest_ms) * sureness
    chosen: list[Hit] = []
    cited: list[tuple[str, int, int]] = []
    used: Counter[object] = Counter()

    def worth(find: _Find) -> float:
        return find.score * _SAME_SOURCE_DECAY ** (used[find.source] if find.source else 0)

    while finds and len(chosen) < most:
        best = finds.pop(max(range(len(finds)), key=lambda number: worth(finds[number])))
        if best.spot and any(
            name == best.spot[0] and first <= best.spot[1] <= last for name, first, last in cited
        ):
            continue
        hit = best.hit()
        # A resumed chat repeats its turns under new times.
        if hit.kind == "turn" and (same := [one for one in chosen if one.snippet == hit.snippet]):
            same[0].evidence += hit.evidence
            continue
        chosen.append(hit)
        hit.score = round(worth(best), 3)
        used[best.source] += 1
        cited += [best.cites] if best.cites else []
    return chosen
