"""`list`: what is remembered, newest first, with no query."""

import copy
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from loregraph.events.replies import Hit, Results
from loregraph.events.support.dates import parse_date
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.chats.hits import title_hit
from loregraph.projections.queries.commands import Declared, working_commands
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.knowledge.overviews import overviews
from loregraph.projections.queries.lessons.all_lessons import all_lessons
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.view import View


class Wanted(NamedTuple):
    kinds: tuple[str, ...] = ()
    type: str | None = None
    since_ms: int | None = None
    until_ms: int | None = None

    def has_kind(self, kind: str) -> bool:
        return not self.kinds or kind in self.kinds

    def has_type(self, name: str) -> bool:
        return self.type is None or key_of(self.type) == key_of(name)

    def has_time(self, time_ms: int | None) -> bool:
        """What has no time is in no span."""
        if not time_ms:
            return self.since_ms is None and self.until_ms is None
        return (self.since_ms or 0) <= time_ms <= (self.until_ms or time_ms)


class _Item(NamedTuple):
    id: str
    time_ms: int | None
    hit: Callable[[], Hit]


def newest(view: View, wanted: Wanted, limit: int, declared: Iterable[Declared] = ()) -> Results:
    items = {item.id: item for item in (*_others(view, wanted), *_commands(view, wanted, declared))}
    told = {*items, *(f"entity:{own.key}" for one in items if (own := adopter(view, one)))}
    found = [*items.values(), *(item for item in _entities(view, wanted) if item.id not in told)]
    found = [item for item in found if wanted.has_time(item.time_ms)]
    found.sort(key=lambda item: (-(item.time_ms or 0), item.id))
    hits = current_first(view, (item.hit() for item in found), limit)
    return Results(results=hits, truncated=len(found) > limit)


def _others(view: View, wanted: Wanted) -> Iterator[_Item]:
    def is_wanted(kind: str) -> bool:
        return wanted.has_kind(kind) and wanted.has_type(kind)

    lessons = all_lessons(view) if is_wanted("lesson") else []
    for one in (*lessons, *(drawn(view, "rule") if is_wanted("rule") else ())):
        yield _Item(one.id, one.time_ms, one.hit)
    for session in view.state.sessions.all() if is_wanted("session") else ():
        if chats := [chat for key in session.transcripts if (chat := view.transcript(key))]:
            hit = functools.partial(title_hit, view, chats[0])
            yield _Item(f"session:{session.id}", chats[0].started_ms, hit)


def _commands(view: View, wanted: Wanted, declared: Iterable[Declared]) -> Iterator[_Item]:
    """Only when asked for by their kind."""
    for hit in working_commands(view, declared) if "command" in wanted.kinds else ():
        time_ms = parse_date(hit.time) if hit.time else None
        yield _Item(hit.id, time_ms, functools.partial(copy.copy, hit))


def _entities(view: View, wanted: Wanted) -> Iterator[_Item]:
    def hit(key: str) -> Hit:
        return entity_hit(view, view.knowledge.entity(key))

    for one in overviews(view) if wanted.has_kind("entity") else ():
        if wanted.has_type(one.type):
            yield _Item(one.id, one.updated_ms, functools.partial(hit, one.key))
