"""A drawn lesson that somebody names, to see it or to dismiss it."""

import re

from loregraph.events import replies
from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.errors import ambiguous
from loregraph.events.types import registers
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.lessons.all_lessons import without_copies
from loregraph.projections.queries.lessons.drawn import drawn, titled, with_hash
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.view import View

_STALE = "The files that its fix changed are gone, or were changed again well after it."


def lesson_named(view: View, name: str) -> Lesson | None:
    """By its id, the start of that, or its title. An entity of that name comes first."""
    if view.knowledge.entity(key_of(name)).alive:
        return None
    given = re.fullmatch(r"(?:lesson:|rule:)?([0-9a-f]{4,})", name.strip().lower())
    found = titled(view, name) + (with_hash(view, given[1], "lesson", "rule") if given else [])
    if len(found := without_copies(view, list(dict.fromkeys(found)))) > 1:
        raise ambiguous(name, "lessons", [lesson.id for lesson in found])
    return next(iter(found), None)


def with_copies(view: View, lesson: Lesson) -> list[str]:
    """Its id, and those of the copies that answers would show in its place."""
    told = (lesson.problem, lesson.fix)
    alike = [other for other in drawn(view, lesson.kind) if (other.problem, other.fix) == told]
    copies = (other for other in alike if len(without_copies(view, [lesson, other])) == 1)
    return [lesson.id, *(other.id for other in copies)]


def as_entity(lesson: Lesson) -> replies.Entity:
    said = [
        ("Problem", lesson.problem),
        *(("Error", line) for line in lesson.error.split("\n") if line not in lesson.problem),
        *(("Failed", attempt) for attempt in lesson.failed_attempts),
        ("Fix" if lesson.outcome == "fixed" else "Last tried", lesson.fix),
        ("Outcome", f"{lesson.outcome}. {lesson.basis}".strip()),
    ]
    if lesson.kind == "rule":
        said = [("Rule", lesson.fix), ("Reason", lesson.problem)]
    observations = [f"{label}: {text}" for label, text in said if text]
    return replies.Entity(
        name=lesson.title,
        type="Rule" if lesson.kind == "rule" else registers.LESSON,
        observations=observations,
        about=list(lesson.files),
        evidence=list(lesson.evidence),
        private=True,
        updated=iso_or_none(lesson.time_ms),
        fields={"id": lesson.id},
        stale=lesson.stale,
        stale_because=[_STALE] * lesson.stale,
        private_observations=observations,
    )
