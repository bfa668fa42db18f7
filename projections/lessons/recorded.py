"""Entities that are lessons: captured, imported from CCKMS, or added with that type."""

from collections.abc import Iterator

from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.lessons.lesson import Lesson
from loregraph.projections.view import View


def recorded_lesson(view: View, entity: Entity) -> Lesson | None:
    return None


def recorded_lessons(view: View) -> Iterator[Lesson]:
    return iter(())
