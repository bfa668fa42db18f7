"""Weighs lessons, chats, commits, knowledge and documents, and answers with the best, or none."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator

import msgspec

from loregraph.events.log.database import LogReader
from loregraph.events.replies import Found, Hit
from loregraph.projections.queries.lessons.collected import without_copies
from loregraph.projections.queries.lessons.drawn import spanning, with_signature
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_with_signature
from loregraph.projections.queries.recall.clues import Clues, Topic
from loregraph.projections.queries.recall.fixes import fixes_of
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.recall.stretches import ExchangeReader, Stretch
from loregraph.projections.queries.recall.support import ENOUGH, ENOUGH_BESIDE, Support
from loregraph.projections.queries.search import hits
from loregraph.projections.queries.search.candidate import Candidate, recency_weight
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.text.excerpts import Finder
from loregraph.projections.text.shortening import shorten

_SPARE_TOPICS = 15
_MOST_TOPICS = 200
_MOST_LESSONS = 200
# About what the closing account of an exchange scores, for the same strength.
_WHOLE = 2.2
_SAME_ERROR_SCORE = 3.0
_KIND_WEIGHTS = {"entity": 0.75, "commit": 0.95, "doc": 0.95}
_SHARE_OF_BEST = 0.55
_FAILED_WEIGHT = 0.75
# As in `search`.
_VERBATIM_WEIGHT = 2.0
_SUPPORT_POWER = 0.5
_SAME_SOURCE_DECAY = 0.8
_FEWEST_SIGNATURE_WORDS = 2


class _Find(msgspec.Struct):
    score: float
    support: float
    hit: Callable[[], Hit]
    time_ms: int | None
    source: object = None
    """Finds of one source give way to others after the first."""
    cites: tuple[str, int, int] | None = None
    """Its lines of a chat, or its commit."""
    spot: tuple[str, int] | None = None
    """It is left out if a better find cites this."""


_Reading = tuple[Topic, ExchangeReader, float]
"""With its support."""


def recall(
    matcher: Matcher, log: LogReader, question: Question, vector: bytes | None, limit: int
) -> Found:
    finds = _Recall(matcher, log, question, vector, limit).finds()
    best, notes = max((find.support for find in finds), default=0.0), matcher.filter.notes()
    if best < ENOUGH:
        return Found(results=[], notes=notes)
    # Beside the very error that was asked about, one that is only like it would mislead.
    enough = (
        max(ENOUGH_BESIDE, min(best, 1.0) * _SHARE_OF_BEST) if question.errors else ENOUGH_BESIDE
    )
    chosen = _choose([find for find in finds if find.support >= enough], limit + 1)
    return Found(results=chosen[:limit], truncated=len(chosen) > limit, notes=notes)


class _Recall:
    def __init__(
        self, matcher: Matcher, log: LogReader, question: Question, vector: bytes | None, limit: int
    ) -> None:
        self._matcher, self._view, self._log = matcher, matcher.view, log
        self._question, self._has_vector = question, vector is not None
        self._clues = Clues(matcher, question, vector)
        self._most_topics = min(limit + _SPARE_TOPICS, _MOST_TOPICS)
        self._support = Support(question, self._clues, matcher.index)
        self._finder = Finder(question.gist, question.terms)
        self._lessons: dict[str, tuple[float, float, Lesson]] = {}
        """Each with its score and support."""
        self._read: dict[int, _Reading] = {}

    def finds(self) -> list[_Find]:
        self._note_same_errors()
        # Of an organisation's repositories, most can say that they know nothing without a search.
        nearest = None if self._clues.verbatim else self._clues.nearest()
        if not self._lessons and nearest is not None and self._support.at_most(nearest) < ENOUGH:
            return []
        topics = self._clues.topics[: self._most_topics]
        others = [*self._elsewhere(topics), *self._in_lessons()]
        chats = [topic for topic in topics if topic.exchange]
        if any(find.support >= ENOUGH for find in others) or any(self._bearing(chats, ENOUGH)):
            return [*self._in_chats(list(self._bearing(chats, ENOUGH_BESIDE))), *others]
        return []

    def _bearing(self, topics: list[Topic], least: float) -> Iterator[_Reading]:
        """Those whose support is at least that."""
        for topic in topics:
            if not topic.is_verbatim and self._support.at_most(self._nearness(topic)) < least:
                continue
            if id(topic) not in self._read:
                reader = ExchangeReader(self._view, self._matcher.exchanges, topic)
                texts = reader.texts(hits.read_events(self._log, reader.best_positions()))
                self._read[id(topic)] = (topic, reader, self._support_of(topic, texts))
            if self._read[id(topic)][2] >= least:
                yield self._read[id(topic)]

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

    def _note(self, lesson: Lesson, score: float, support: float) -> None:
        if self._matcher.filter.admits_lesson(lesson):
            former = self._lessons.get(lesson.id, (0.0, 0.0, lesson))
            self._lessons[lesson.id] = (max(score, former[0]), max(support, former[1]), lesson)

    def _in_chats(self, readings: list[_Reading]) -> Iterator[_Find]:
        view, exchanges = self._view, self._matcher.exchanges
        positions = {position for _, reader, _ in readings for position in reader.positions()}
        events = hits.read_events(self._log, positions)
        for topic, reader, support in readings:
            exchange = topic.exchange
            assert exchange is not None
            weight = hits.link_weight(view, exchanges.turn_ids(exchange)) * _exactness(topic)
            path = view.state.sessions.transcripts[exchange.transcript].path
            best = topic.clues[0]
            time_ms = best.place.time_ms if best.place else None
            lessons = spanning(view, best.match.key)
            for stretch in reader.stretches(events, self._clues.strength, self._finder):
                cites, spot = (path, *stretch.lines), (path, stretch.line)
                find = _Find(
                    stretch.score * weight, support, stretch.hit, time_ms, exchange, cites, spot
                )
                if failure := next((one for one in lessons if _failed_in(one, stretch)), None):
                    find.score *= _FAILED_WEIGHT
                    find.hit = functools.partial(_marked_failed, stretch, failure)
                yield find

    def _elsewhere(self, found_for: list[Topic]) -> Iterator[_Find]:
        view = self._view
        topics = {t.clues[0].match: t for t in found_for if t.exchange is None}
        for match, found in hits.candidates(view, self._matcher.index, self._log, list(topics)):
            topic = topics[match]
            text = "\n".join([*found.names, found.text])
            support = self._support_of(topic, [text])
            whole = _WHOLE * topic.strength * _exactness(topic)
            if lesson := hits.lesson_of(view, match):
                self._note(lesson, whole, support)
                continue
            score = whole * found.weight * _KIND_WEIGHTS[match.kind]
            hit = functools.partial(self._hit, found)
            yield _Find(score, support, hit, found.time_ms, spot=(match.key, 0))

    def _in_lessons(self) -> Iterator[_Find]:
        def rank(lesson: Lesson) -> tuple[float, int]:
            return -self._lessons[lesson.id][0], -(lesson.time_ms or 0)

        best = sorted((lesson for *_, lesson in self._lessons.values()), key=rank)[:_MOST_LESSONS]
        fixes = fixes_of(sorted(without_copies(self._view, best), key=rank))
        for fix in fixes:
            score, told = self._lessons[fix.tries[0].id][0], fix.told
            support = max(self._lessons[one.id][1] for one in fix.tries)
            weight = (0.8 + 0.4 * fix.promise) * hits.lesson_candidate(told).weight
            first = told.evidence[0] if told.evidence else None
            cites = None
            if first and first.path and first.lines:
                cites = (first.path, *first.lines)
            elif first and first.commit:
                cites = (first.commit, 0, 0)
            hit = functools.partial(fix.hit, fixes)
            yield _Find(score * weight, support, hit, told.time_ms, cites=cites)

    def _hit(self, found: Candidate) -> Hit:
        return found.hit(self._finder.excerpt(found.text, all_terms=False))

    def _support_of(self, topic: Topic, texts: list[str]) -> float:
        support = self._support.of(texts, self._nearness(topic))
        return max(support, self._support.of(texts, None), ENOUGH) if topic.is_verbatim else support

    def _nearness(self, topic: Topic) -> float | None:
        embedded = self._matcher.index.embedded
        if nearness := max(clue.nearness for clue in topic.clues):
            return nearness
        is_embedded = self._has_vector and topic.clues[0].match.id <= embedded
        return self._clues.faintest if is_embedded else None


def _exactness(topic: Topic) -> float:
    return _VERBATIM_WEIGHT if topic.is_verbatim else 1.0


def _failed_in(lesson: Lesson, stretch: Stretch) -> bool:
    """Whether the stretch tells of a fix that, by this lesson, did not work."""
    told = lesson.evidence[0].lines or (0, 0)
    if stretch.lines[1] < told[0]:
        return bool(lesson.failed_attempts) and stretch.is_closing
    return lesson.outcome == "failed" and stretch.lines[0] <= told[1]


def _marked_failed(stretch: Stretch, lesson: Lesson) -> Hit:
    hit = stretch.hit()
    later = f"Later: {shorten(lesson.fix, 200)}"
    hit.related = [
        *hit.related,
        f"It failed. {lesson.basis}" if lesson.outcome == "failed" else later,
    ]
    return hit


def _choose(finds: list[_Find], most: int) -> list[Hit]:
    newest_ms = max((find.time_ms or 0 for find in finds), default=0)
    for find in finds:
        find.score *= (
            recency_weight(find.time_ms, newest_ms) * min(find.support, 1) ** _SUPPORT_POWER
        )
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
