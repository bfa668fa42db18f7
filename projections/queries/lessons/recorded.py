"""Entities that are lessons: captured, imported from CCKMS, or added with that type."""

import contextlib
import functools
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from loregraph.events.replies import Hit
from loregraph.events.support.dates import parse_date
from loregraph.events.types import registers
from loregraph.projections.knowledge.merge import Entity, merge
from loregraph.projections.knowledge.rows import decode_edit
from loregraph.projections.lessons.labelled import added_story, corrected_story
from loregraph.projections.lessons.session import Record, part, story_of, texts, time_in_name
from loregraph.projections.queries.knowledge.adoption import origin_of
from loregraph.projections.queries.knowledge.entities import evidence_of, updated_ms
from loregraph.projections.queries.knowledge.hits import entities_about, entity_hit
from loregraph.projections.queries.knowledge.staleness import (
    Tie,
    any_is_stale,
    present_places,
    ties_of,
)
from loregraph.projections.queries.lessons.drawn import adopted_by
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.text.error_signatures import error_lines, signatures_of
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_REMEMBERED_LESSONS = 50_000


class _SignatureIndex(msgspec.Struct, frozen=True):
    lessons: set[str]
    """The very set of the state that it was made from, as an erasure makes another state."""
    changed: int
    keys: dict[str, list[str]]


_latest_index: list[_SignatureIndex] = []
"""It is replaced whole, so queries that run side by side at worst both make it."""


def recorded_lessons(view: View) -> Iterator[Lesson]:
    return filter(
        None, (recorded_lesson(view, key) for key in sorted(view.state.knowledge.lessons))
    )


def recorded_about(view: View, path: str, symbols: set[str] | None) -> Iterator[Hit]:
    """What people wrote of this file, unless it is only about other symbols of it than these."""
    for key in entities_about(view, {path}):
        entity = view.knowledge.entity(key)
        places = [place.partition(":") for place in present_places(view, entity)]
        own = [name for file, _, name in places if file == path]
        is_elsewhere = own and all(own) and symbols is not None and symbols.isdisjoint(own)
        if not (entity.is_derived or is_elsewhere):
            lesson = recorded_lesson(view, key)
            yield lesson.hit() if lesson else entity_hit(view, entity)


def recorded_with_signature(view: View, signature: str) -> list[Lesson]:
    keys = _by_signature(view).get(signature, []) if view.is_now else view.state.knowledge.lessons
    found = (key for key in sorted(keys) if signature in _signatures(view, key))
    return list(filter(None, (recorded_lesson(view, key) for key in found)))


def is_lesson(entity: Entity) -> bool:
    return bool(entity.alive) and (
        registers.is_lesson_type(entity.value(registers.TYPE)) or record_of(entity) is not None
    )


def record_of(entity: Entity) -> Record | None:
    """The session record that was captured or imported."""
    return found if isinstance(found := entity.extra(registers.SESSION_RECORD), dict) else None


def _by_signature(view: View) -> dict[str, list[str]]:
    """Of the present. It is kept until knowledge changes."""
    knowledge = view.state.knowledge
    for index in _latest_index:
        if index.lessons is knowledge.lessons and index.changed == knowledge.changed:
            return index.keys
    keys: dict[str, list[str]] = {}
    for key in knowledge.lessons:
        for known in _signatures(view, key):
            keys.setdefault(known, []).append(key)
    _latest_index[:] = [_SignatureIndex(knowledge.lessons, knowledge.changed, keys)]
    return keys


def _signatures(view: View, key: str) -> tuple[str, ...]:
    lesson, _ = _read(key, view.knowledge.bodies(key))
    return lesson.signatures if lesson else ()


def recorded_lesson(view: View, key: str) -> Lesson | None:
    if key not in view.state.knowledge.lessons:
        return None
    lesson, ties = _read(key, view.knowledge.bodies(key))
    if lesson and lesson.origin and (whole := adopted_by(view, view.knowledge.entity(key))):
        return whole if whole.kind == "lesson" else None
    if lesson and any_is_stale(view, ties):
        return replace(lesson, stale=True)
    return lesson


@functools.lru_cache(_REMEMBERED_LESSONS)
def _read(key: str, bodies: tuple[bytes, ...]) -> tuple[Lesson | None, list[Tie]]:
    edits = list(map(decode_edit, bodies))
    if (lesson := _as_lesson(entity := merge(key, edits))) is None:
        return None, []
    if any(edit.private for edit in edits):
        shared = _as_lesson(merge(key, (edit for edit in edits if not edit.private)))
        is_private = shared is None or not _told(lesson) <= _told(shared)
        lesson = replace(lesson, private=is_private)
    return lesson, ties_of(entity)


def _told(lesson: Lesson) -> set[object]:
    said = (lesson.title, lesson.problem, lesson.fix, lesson.error, lesson.template, lesson.outcome)
    return {*said, *lesson.failed_attempts, *(item for item in lesson.evidence if not item.author)}


def _as_lesson(entity: Entity) -> Lesson | None:
    if not is_lesson(entity):
        return None
    record = record_of(entity) or {}
    story = corrected_story(story_of(record), entity) if record else added_story(entity)
    is_named = not record or "name" in part(record, "loregraph")
    summary = next(iter([*story.problems, *story.insights, *texts(story.fix)]), entity.name)
    errors = error_lines("\n".join([*story.errors, *story.problems]))
    # A failing test's bare name reads like no error, but it is what recurs.
    stated = [text.partition("\n")[0] for text in story.errors or story.problems[:1] * bool(record)]
    return Lesson(
        id=f"entity:{entity.key}",
        title=entity.name if is_named else shorten(summary, 120),
        problem="; ".join([*story.problems, *stated * bool(story.errors)]) or summary,
        fix=story.fix,
        outcome=story.outcome,
        basis=story.basis,
        failed_attempts=tuple(story.failed_attempts),
        error="\n".join(story.errors or errors),
        signatures=signatures_of(errors or stated),
        files=tuple(story.files),
        time_ms=_time_ms(record) or time_in_name(record.get("session_id")) or updated_ms(entity),
        minutes=story.minutes,
        branch=story.branch,
        template="; ".join(story.templates or story.insights),
        evidence=tuple(evidence_of(entity)),
        author=entity.author,
        origin=origin_of(entity),
        open_tests=tuple(texts(part(record, "loregraph").get("open_tests"))),
    )


def _time_ms(record: Record) -> int | None:
    with contextlib.suppress(ValueError):
        return next(map(parse_date, texts(record.get("timestamp"))), None)
    return None
