"""Derived knowledge whose code is gone for good. What a person wrote is never outdated here."""

import functools
from collections.abc import Sequence, Set

import msgspec

from loregraph.events.replies import Hit
from loregraph.events.support.wording import first_few
from loregraph.events.types.authored import AUTHORED_RANK, FOREIGN_ORIGINS
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.view import View


class Outdated(msgspec.Struct, frozen=True):
    """Each hit's snippet says why."""

    lessons: list[Hit]
    entities: dict[str, Hit]
    """By key."""


def outdated(view: View, elsewhere: Set[str]) -> Outdated:
    """`elsewhere` are the paths that the default branch, or anybody's uncommitted work, has."""
    checkouts = view.state.checkouts.values()

    @functools.cache
    def is_gone(path: str) -> bool:
        # A file that this branch never had may be on another, or be yet to come.
        return bool(view.file_history.of(path)) and not any(
            name in elsewhere or any(name in checkout.files for checkout in checkouts)
            for name in view.file_history.names_of(path)
        )

    def is_place_gone(place: str) -> bool:
        path, _, symbol = place.partition(":")
        if symbol and view.code.is_code(path):
            return not view.code.spots_named(symbol)
        return is_gone(path)

    lessons = [
        _saying(lesson.hit(), "The files that it changed are gone", lesson.files)
        for lesson in drawn(view, "lesson")
        if lesson.files and all(map(is_gone, lesson.files)) and not adopter(view, lesson.id)
    ]
    entities = {}
    for key in sorted({key for keys in view.state.knowledge.about.values() for key in keys}):
        entity = view.knowledge.entity(key)
        places = entity.about
        if places and not _has_author(view, key) and all(map(is_place_gone, places)):
            entities[key] = _saying(entity_hit(view, entity), "What it is about is gone", places)
    return Outdated(lessons, entities)


def _has_author(view: View, key: str) -> bool:
    """Forgetting an entity would also hide the relations that a person drew to it."""
    edits = [row.edit for row in view.knowledge.rows(key)]
    edits += [relation.edit for relation in view.knowledge.incoming(key)]
    return any(edit.rank >= AUTHORED_RANK or edit.origin in FOREIGN_ORIGINS for edit in edits)


def _saying(hit: Hit, reason: str, places: Sequence[str]) -> Hit:
    hit.snippet = f"{reason}: {first_few(places, 3)}."
    return hit
