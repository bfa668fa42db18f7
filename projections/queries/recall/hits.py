"""A passage as a hit, with what is known of how it turned out."""

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit
from loregraph.events.types.observed import TurnSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.learned.classifier import chance
from loregraph.projections.queries.chats.hits import turn_hit
from loregraph.projections.queries.events import intact_events
from loregraph.projections.queries.lessons.drawn import spanning
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.recall.fixes import Fixes
from loregraph.projections.queries.recall.passages import PASSAGE_CHARS, Line, joined
from loregraph.projections.queries.recall.ranking import Passage
from loregraph.projections.queries.recall.reading import Message
from loregraph.projections.search.excerpts import Excerpt, Finder
from loregraph.projections.text.requests import request_in
from loregraph.projections.text.shortening import cut, shorten
from loregraph.projections.view import View

_MOST_LINES = 200
_RELATED_CHARS = 160


class Told(msgspec.Struct, eq=False):
    """A passage, and the lessons that know more of it."""

    passage: Passage
    lesson: Lesson | None = None
    """It tells this one's fix."""
    failed_in: Lesson | None = None
    """It tells an attempt that this one later gave up."""

    @property
    def time_ms(self) -> int | None:
        source, place = self.passage.source, self.passage.messages[0].place
        return source.time_ms if source else place.time_ms if place else None


def told_by(view: View, passage: Passage) -> Told:
    topic = passage.topic
    if topic.exchange is None or topic.is_same_error:
        return Told(passage, topic.lesson)
    said = [line for line in passage.lines if not line.message.by_person]
    if not said:
        return Told(passage)
    best = max(said, key=lambda line: line.chance)
    shown = set(map(_line_number, said))
    for lesson in spanning(view, best.message.turn_id):
        first, last = lesson.evidence[0].lines or (0, 0)
        if any(first <= number <= last for number in shown):
            return Told(passage, lesson)
        if lesson.failed_attempts and first > _bounds(view, passage)[1]:
            return Told(passage, failed_in=lesson)
    return Told(passage)


def hit_of(view: View, log: LogReader, fixes: Fixes, told: Told) -> Hit:
    passage, lesson = told.passage, told.lesson
    if passage.source is None:
        hit = _of_chat(view, log, passage)
    elif lesson and not passage.topic.commit:
        hit = fixes.hit(fixes.of(lesson).told)
        hit.snippet, lesson = shorten(hit.fix or hit.problem or "", PASSAGE_CHARS), None
    else:
        # A commit's subject is its title.
        lines = [line for line in passage.lines if line.sentence.line or not passage.topic.commit]
        numbers = [line.sentence.line for line in lines] or [0]
        hit = passage.source.hit(Excerpt(numbers[0], numbers[-1], joined(lines)))
    if lesson:
        own, hit = hit, fixes.hit(lesson)
        hit.snippet, hit.path, hit.lines = own.snippet, own.path, own.lines
    elif failure := told.failed_in:
        hit.related.insert(0, f"It did not work. Later: {shorten(failure.fix, _RELATED_CHARS)}")
    hit.score = round(chance(passage.odds), 3)
    return hit


def _of_chat(view: View, log: LogReader, passage: Passage) -> Hit:
    best = max(passage.lines, key=lambda line: line.chance, default=None)
    snippet, message = joined(passage.lines), best.message if best else passage.messages[0]
    spots = [(_line_number(line), line.chance) for line in passage.lines]
    if quoted := _quoted(passage, snippet):
        message, excerpt = quoted
        snippet = cut(" … ".join(filter(None, [excerpt.snippet, snippet])), PASSAGE_CHARS)
        assert message.place is not None
        spots.append((message.place.line_at(message.offset + excerpt.first), 1.0))
    assert message.place is not None
    first, last = _window(spots, *_bounds(view, passage))
    hit = turn_hit(view, message.turn_id, message.place, snippet, (first, last))
    outside = sorted({number for number, _ in spots if not first <= number <= last})
    hit.evidence += [Evidence(path=hit.path, lines=(number, number)) for number in outside]
    opening = passage.messages[0]
    asked = request_in(opening.text, _RELATED_CHARS) if opening.by_person else ""
    if asked.removesuffix("…") not in snippet:
        hit.related.append(f"Asked: {asked}")
    # An agent says "fixed" either way. What the person said next tells more.
    turns, exchange = view.state.sessions.turns, passage.topic.exchange
    after = (turns[turn_id].position for turn_id, _ in exchange.reply(view)) if exchange else ()
    for reply in intact_events(log, after).values():
        if isinstance(reply, TurnSeen) and request_in(reply.text, _RELATED_CHARS):
            hit.related.append(f"Then the user said: {shorten(reply.text, _RELATED_CHARS)}")
    return hit


def _quoted(passage: Passage, snippet: str) -> tuple[Message, Excerpt] | None:
    """The question's own phrase if the snippet lacks it, or its words if nothing was said."""
    question = passage.topic.asked.question
    phrase = passage.topic.phrase
    finder = Finder(phrase.text, [phrase]) if phrase else Finder(question.gist, question.terms)
    if snippet and (phrase is None or finder.exactness(snippet) > 1):
        return None
    message = max(passage.messages, key=lambda message: finder.exactness(message.text))
    return message, finder.excerpt(message.text, all_terms=False)


def _line_number(line: Line) -> int:
    assert line.message.place is not None
    return line.message.place.line_at(line.message.offset + line.sentence.line)


def _bounds(view: View, passage: Passage) -> tuple[int, int]:
    """The first and last lines of its exchange."""
    exchange = passage.topic.exchange
    ends = exchange.turns(view, (exchange.start, exchange.end - 1)) if exchange else []
    places = [*(place for *_, place in ends), *(m.place for m in passage.messages if m.place)]
    return min(place.first_line for place in places), max(place.last_line for place in places)


def _window(spots: list[tuple[int, float]], first: int, last: int) -> tuple[int, int]:
    """The lines that hold most of what is shown, and around that as many as may be cited."""
    runs = ([s for s in spots if 0 <= s[0] - start < _MOST_LINES] for start, _ in spots)
    best = sorted(max(runs, key=lambda run: sum(weight for _, weight in run)))
    spare = _MOST_LINES - 1 - (best[-1][0] - best[0][0])
    start = max(min(best[0][0] - spare // 2, last - _MOST_LINES + 1), first)
    return start, min(start + _MOST_LINES - 1, last)
