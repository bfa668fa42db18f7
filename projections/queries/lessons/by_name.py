"""A drawn lesson or rule that somebody names, to see, correct, share or dismiss it."""

import string
from typing import get_args

from loregraph.events import replies
from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.errors import LoregraphError, ambiguous
from loregraph.events.types.lessons import DrawnKind
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.knowledge.adoption import adopter, retitled
from loregraph.projections.queries.knowledge.entities import describe
from loregraph.projections.queries.lessons.all_lessons import without_copies
from loregraph.projections.queries.lessons.drawn import adopted_by, drawn, titled, with_hash
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.view import View

_STALE = "The files that its fix changed are gone, or were changed again well after it."
_FEWEST_DIGITS = 4
_KINDS: dict[str, DrawnKind] = {kind: kind for kind in get_args(DrawnKind)}


def lesson_named(view: View, name: str) -> Lesson | None:
    """By its id, or else its title or first digits. For those, an entity of that name is first."""
    if found := lesson_with_id(view, name):
        return found
    if (entity := retitled(view, name) or view.knowledge.entity(key_of(name))).alive:
        return adopted_by(view, entity)
    digits = key_of(name)
    hashed = with_hash(view, digits, "lesson", "rule") if is_hash(digits) else []
    return _only(view, name, titled(view, name) + hashed)


def lesson_with_id(view: View, name: str) -> Lesson | None:
    """Or with the start of it."""
    kind, _, digits = key_of(name).partition(":")
    return _only(view, name, with_hash(view, digits, _KINDS[kind])) if is_id(name) else None


def is_id(name: str) -> bool:
    kind, _, digits = key_of(name).partition(":")
    return kind in _KINDS and is_hash(digits)


def entity_name(view: View, name: str) -> str:
    """Of an entity's id, or of the id of what it was made from. Any other name is itself."""
    key, merged = key_of(name), view.knowledge
    if merged.entity(key).alive:
        return name
    if key.startswith("entity:") and (entity := merged.entity(key.partition(":")[2])).alive:
        return entity.name
    if not is_id(name):
        return own.name if (own := retitled(view, name)) else name
    marks = sorted(mark for mark in view.state.knowledge.adopters if mark.startswith(key))
    if own := next(filter(None, (adopter(view, mark) for mark in marks)), None):
        return own.name
    advice = "`loregraph list` shows those that there are."
    raise LoregraphError("not_found", f"There is no {key.partition(':')[0]} {name!r}. {advice}")


def with_copies(view: View, lesson: Lesson) -> list[str]:
    """Its id, and those of the copies that answers would show in its place."""
    told = (lesson.problem, lesson.fix)
    alike = [other for other in drawn(view, lesson.kind) if (other.problem, other.fix) == told]
    copies = (other for other in alike if len(without_copies(view, [lesson, other])) == 1)
    return [lesson.id, *(other.id for other in copies)]


def as_entity(view: View, lesson: Lesson) -> replies.Entity:
    if own := adopter(view, lesson.id):
        entity = describe(view, own.key)
        entity.evidence, entity.fields["id"] = list(lesson.evidence), lesson.id
        return entity
    return replies.Entity(
        name=lesson.title,
        type=lesson.kind.capitalize(),
        observations=lesson.observations(),
        about=list(lesson.files),
        evidence=list(lesson.evidence),
        private=True,
        updated=iso_or_none(lesson.time_ms),
        fields={"id": lesson.id},
        stale=lesson.stale,
        stale_because=[_STALE] * lesson.stale,
        private_observations=lesson.observations(),
        private_evidence=[item for item in lesson.evidence if item.path and lesson.private],
    )


def is_hash(digits: str) -> bool:
    return len(digits) >= _FEWEST_DIGITS and not digits.strip(string.hexdigits)


def _only(view: View, name: str, found: list[Lesson]) -> Lesson | None:
    if found[1:] and len(found := without_copies(view, list(dict.fromkeys(found)))) > 1:
        raise ambiguous(name, f"{found[0].kind}s", [lesson.id for lesson in found])
    return next(iter(found), None)
