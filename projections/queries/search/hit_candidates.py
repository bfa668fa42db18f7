"""What ranking needs of each kind of match: its text, its weight, and how it becomes a hit."""

import math
from collections.abc import Callable, Iterator, Sequence

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit
from loregraph.events.support.dates import DAY_MS
from loregraph.events.support.wording import first_few
from loregraph.events.types.observed import CommitSeen, TurnSeen
from loregraph.projections.chats.rows import Place, Transcript
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.queries.chats.hits import chat_name, link_weight, title_hit, turn_hit
from loregraph.projections.queries.code import hits as code_hits
from loregraph.projections.queries.events import intact_events
from loregraph.projections.queries.knowledge.hits import entity_hit, quoted_in
from loregraph.projections.queries.knowledge.staleness import is_stale
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.results import at_lines
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.documents import is_searched, text_of
from loregraph.projections.search.excerpts import Excerpt
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.passages import passage
from loregraph.projections.search.reader import Match
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_MOST_AGEING = 0.06
_HALF_LIFE_MS = 180 * DAY_MS
# A turn this short is cited whole; of a longer one, only the lines that matched.
_SHORT_TURN_LINES = 30
_STALE_WEIGHT = 0.5
_MOST_PATHS_NAMED = 3
_ROLE_WEIGHTS = {
    "source": 1.3,
    "docs": 0.85,
    "other": 0.7,
    "tooling": 0.7,
    "examples": 0.6,
    "tests": 0.55,
}


class HitCandidate(msgspec.Struct):
    text: str
    """What the query is looked for in."""
    hit: Callable[[Excerpt], Hit]
    weight: float = 1.0
    group: str | None = None
    """Candidates of one group give way to others after the first."""
    names: tuple[str, ...] = ()
    """A query that is one of these asks for this very thing."""
    time_ms: int | None = None
    prose_lines: int | None = None
    """The rest of its text is names and tags."""
    is_derived: bool = False
    """An analyser wrote it, from what a chat or a commit says too."""


def recency_weight(time_ms: int | None, newest_ms: int) -> float:
    """Measured from the newest rival, as a query has no clock. It only settles close calls."""
    if time_ms is None:
        return 1.0
    return 1 - _MOST_AGEING * (1 - math.pow(0.5, max(newest_ms - time_ms, 0) / _HALF_LIFE_MS))


def candidates(
    matcher: Matcher, log: LogReader, matches: Sequence[Match]
) -> Iterator[tuple[Match, HitCandidate]]:
    """Of matches that count."""
    view = matcher.view
    logged = [match.position for match in matches if match.kind in ("commit", "turn")]
    events = intact_events(log, logged) if logged else {}
    for found in matches:
        match matcher.item(found).thing, events.get(found.position):
            case (str(path), int(number)), _:
                yield found, _code(view, matcher.index, path, number)
            case str(path), _:
                yield found, _file(view, path)
            case Entity() as entity, _:
                yield found, _entity(view, entity)
            case Lesson() as lesson, _:
                yield found, lesson_candidate(lesson)
            case Transcript() as chat, _:
                yield found, _session(view, chat)
            case Place() as place, TurnSeen() as turn:
                yield found, _turn(view, found, place, turn)
            case _, CommitSeen() as commit:
                yield found, _commit(view, commit)


def lesson_candidate(lesson: Lesson) -> HitCandidate:
    parts = (lesson.title, lesson.problem, lesson.error, lesson.fix, *lesson.failed_attempts)
    text, weight = "\n".join([*parts, lesson.template]), _STALE_WEIGHT if lesson.stale else 1.0
    return HitCandidate(
        text, lambda _: lesson.hit(), weight, lesson.session, time_ms=lesson.time_ms
    )


def _code(view: View, index: SearchIndex, path: str, number: int) -> HitCandidate:
    content, weight = view.code.files[path], _ROLE_WEIGHTS[view.code.role(path)]
    if 0 <= number < len(content.symbols):
        symbol = content.symbols[number]

        def as_symbol(_: Excerpt) -> Hit:
            hit = code_hits.symbol_hit(view, path, symbol)
            hit.related = code_hits.one_hop(view, path, symbol.qualname) if view.is_now else []
            return hit

        # What has more in it is more likely what was meant, where BM25 favours the short.
        weight *= 1 + math.log10(symbol.last_line - symbol.first_line + 1) / 8
        weight *= 0.6 if symbol.local or symbol.stub else 1
        text = f"{symbol.qualname}\n{symbol.signature}\n{symbol.doc}"
        return HitCandidate(
            text, as_symbol, weight, group=path, names=(symbol.name, symbol.qualname)
        )
    if content.facts or number < 0:
        return _file(view, path, content.summary)
    section = content.sections[number]

    def as_passage(excerpt: Excerpt) -> Hit:
        hit = code_hits.passage_hit(path, section, excerpt.snippet)
        return at_lines(hit, section.first_line + excerpt.first, section.first_line + excerpt.last)

    return HitCandidate(index.passage(section.key), as_passage, weight)


def _file(view: View, path: str, text: str = "") -> HitCandidate:
    def hit(_: Excerpt) -> Hit:
        if not (view.is_now and path in view.code.files):
            return code_hits.file_hit(path, path)
        found = code_hits.file_hit(path, code_hits.summary_of(view, path) or path)
        found.related = code_hits.one_hop(view, path, None)
        return found

    weight = _ROLE_WEIGHTS[view.code.role(path)] * (0.7 if text else 1)
    return HitCandidate(f"{path}\n{text}", hit, weight, names=(path, path.rpartition("/")[2]))


def _commit(view: View, event: CommitSeen) -> HitCandidate:
    def hit(excerpt: Excerpt) -> Hit:
        subject, _, body = event.message.partition("\n")
        paths = [change.path for change in event.changes]
        more = body.strip() or first_few(paths, _MOST_PATHS_NAMED)
        opening = shorten(f"{subject} — {more}").removesuffix(" —")
        found = code_hits.commit_hit(view, event.sha)
        found.title, found.branch = shorten(subject), event.branch
        found.snippet = excerpt.snippet if excerpt.last else opening
        found.about = [path for path in paths if path in found.snippet]
        return found

    weight = commit_weight(event.parents)
    return HitCandidate(event.message, hit, weight, time_ms=event.committed_ms)


def commit_weight(parents: Sequence[str]) -> float:
    """A merge mostly repeats the words of the commits that it brings."""
    return 0.6 if len(parents) > 1 else 1.0


def _entity(view: View, entity: Entity) -> HitCandidate:
    searched = [found for found in entity.shown.values() if is_searched(found.write)]
    prose = [found for found in searched if found.write.key]
    parts = [*prose, None, *(found for found in searched if not found.write.key)]
    texts = [text_of(found.write) if found else "·" for found in parts]
    prose_lines = sum(text.count("\n") + 1 for text in texts[: len(prose)])

    def hit(excerpt: Excerpt) -> Hit:
        if excerpt.first >= prose_lines:
            return entity_hit(view, entity)
        return entity_hit(view, entity, excerpt.snippet, quoted_in(excerpt.snippet, texts, parts))

    # It counts for more if somebody chose to write it down.
    weight = 0.8 if entity.is_derived else 1.5
    weight *= _STALE_WEIGHT if is_stale(view, entity) else 1.0
    text, names = "\n".join(texts), (entity.name,)
    return HitCandidate(
        text, hit, weight, None, names, entity.newest_ms, prose_lines, entity.is_derived
    )


def _session(view: View, chat: Transcript) -> HitCandidate:
    # A title is mostly the first words of the first turn, which says more.
    return HitCandidate(chat_name(chat), lambda _: title_hit(view, chat), 0.3, chat.session_id)


def _turn(view: View, match: Match, place: Place, event: TurnSeen) -> HitCandidate:
    chat, blocks = view.chat_of(place), passage(event, match.part)

    def hit(excerpt: Excerpt) -> Hit:
        if place.last_line - place.first_line < _SHORT_TURN_LINES:
            return turn_hit(view, match.key, place, excerpt.snippet)
        offsets = [b.offset + line for b in blocks for line in range(b.text.count("\n") + 1)]
        lines = chat.cite(place, offsets[excerpt.first], offsets[excerpt.last])
        return turn_hit(view, match.key, place, excerpt.snippet, lines)

    is_said = not event.sidechain and any(block.kind == "prose" for block in blocks)
    weight = (1.0 if is_said else 0.7) * link_weight(view, [match.key])
    text = "\n".join(block.text for block in blocks)
    return HitCandidate(text, hit, weight, chat.session_id, time_ms=place.time_ms)
