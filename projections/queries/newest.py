"""`list`: what is remembered, newest first, with no query."""

import copy
import functools
import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from loregraph.events.replies import Evidence, Hit, Listed, Outcome, Remembered
from loregraph.events.support.dates import parse_date
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.arrivals import absent_at
from loregraph.projections.queries.chats.hits import title_hit, touched_files
from loregraph.projections.queries.commands import Declared, working_commands
from loregraph.projections.queries.knowledge.adoption import adopter, has_private_words
from loregraph.projections.queries.knowledge.entities import evidence_of
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.knowledge.overviews import overviews
from loregraph.projections.queries.knowledge.staleness import present_places
from loregraph.projections.queries.lessons.all_lessons import all_lessons
from loregraph.projections.queries.lessons.drawn import drawn, with_id
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.view import View


class Wanted(NamedTuple):
    kinds: tuple[str, ...] = ()
    type: str | None = None
    since_ms: int | None = None
    until_ms: int | None = None
    outcome: Outcome | None = None
    file: str | None = None
    seen: int | None = None
    """What the log did not hold at this position is new."""
    only_new: bool = False

    def has_file(self, path: str) -> bool:
        """Whole names of a path's parts, so a folder or a bare file name will do."""
        return f"/{posixpath.normpath(self.file or '').strip('/')}/" in f"/{path}/"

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
    paths: Callable[[], Iterable[str]] = tuple
    """The files that it concerns, and those that it cites."""
    outcome: Outcome | None = None


def newest(view: View, wanted: Wanted, limit: int, declared: Iterable[Declared] = ()) -> Listed:
    items = {item.id: item for item in (*_others(view, wanted), *_commands(view, wanted, declared))}
    told = {*items, *(f"entity:{own.key}" for one in items if (own := adopter(view, one)))}
    found = [*items.values(), *(item for item in _entities(view, wanted) if item.id not in told)]
    found = [item for item in found if _is_wanted(view, wanted, item)]
    new = set() if wanted.seen is None else absent_at(view, wanted.seen, (one.id for one in found))
    found = [item for item in found if item.id in new or not wanted.only_new]
    found.sort(key=lambda item: (-(item.time_ms or 0), item.id))
    hits = current_first(view, (item.hit() for item in found), limit)
    results = [_remembered(view, hit, is_new=hit.id in new) for hit in hits]
    return Listed(results=results, total=len(found), new=len(new), truncated=len(found) > limit)


def _is_wanted(view: View, wanted: Wanted, item: _Item) -> bool:
    if not wanted.has_time(item.time_ms) or wanted.outcome not in (None, item.outcome):
        return False
    return not wanted.file or any(
        wanted.has_file(path) or wanted.has_file(view.file_history.latest_name(path))
        for path in item.paths()
    )


def _remembered(view: View, hit: Hit, *, is_new: bool) -> Remembered:
    found = Remembered(**msgspec.structs.asdict(hit), new=is_new)
    kind, _, key = hit.id.partition(":")
    if entity := view.knowledge.entity(key) if kind == "entity" else adopter(view, hit.id):
        found.type = entity.type if hit.kind == "entity" else None
        found.about, found.confirmed = present_places(view, entity), bool(entity.confirmed_ms)
        if view.knowledge.shared.entity(entity.key).alive:
            found.shared = "partly" if has_private_words(view, entity) else "wholly"
    elif kind == "lesson" and (lesson := with_id(view, hit.id)):
        found.about = list(lesson.files)
    return found


def _others(view: View, wanted: Wanted) -> Iterator[_Item]:
    def is_wanted(kind: str) -> bool:
        return wanted.has_kind(kind) and wanted.has_type(kind)

    lessons = all_lessons(view) if is_wanted("lesson") else []
    for one in (*lessons, *(drawn(view, "rule") if is_wanted("rule") else ())):
        paths = functools.partial(_paths, one.files, one.evidence)
        yield _Item(
            one.id, one.time_ms, one.hit, paths, one.outcome if one.kind == "lesson" else None
        )
    resolver = view.resolver
    for session in view.state.sessions.all() if is_wanted("session") else ():
        if chats := [chat for key in session.transcripts if (chat := view.transcript(key))]:
            hit = functools.partial(title_hit, view, chats[0])
            touched = functools.partial(touched_files, view, resolver, chats[0])
            yield _Item(f"session:{session.id}", chats[0].started_ms, hit, touched)


def _paths(places: Iterable[str], evidence: Iterable[Evidence]) -> list[str]:
    cited = (item.path for item in evidence if item.path)
    return [*(place.partition(":")[0] for place in places), *cited]


def _commands(view: View, wanted: Wanted, declared: Iterable[Declared]) -> Iterator[_Item]:
    """Only when asked for by their kind."""
    for hit in working_commands(view, declared) if "command" in wanted.kinds else ():
        time_ms = parse_date(hit.time) if hit.time else None
        yield _Item(hit.id, time_ms, functools.partial(copy.copy, hit))


def _entities(view: View, wanted: Wanted) -> Iterator[_Item]:
    def hit(key: str) -> Hit:
        return entity_hit(view, view.knowledge.entity(key))

    def paths(key: str) -> list[str]:
        entity = view.knowledge.entity(key)
        return _paths(entity.about, evidence_of(entity))

    for one in overviews(view) if wanted.has_kind("entity") else ():
        if wanted.has_type(one.type):
            yield _Item(
                one.id,
                one.updated_ms,
                functools.partial(hit, one.key),
                functools.partial(paths, one.key),
            )
