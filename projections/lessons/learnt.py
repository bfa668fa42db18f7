"""Drawn lessons, as a view shows them."""

from collections.abc import Iterable, Iterator

from loregraph.events.base import Event
from loregraph.projections.lessons.lesson import Lesson
from loregraph.projections.view import View


def learnt_lessons(view: View) -> Iterator[Lesson]:
    return iter(())


def learnt_lesson(view: View, event_id: str) -> Lesson | None:
    """None unless it stands in this view."""
    return None


def with_signature(view: View, signature: str) -> list[Lesson]:
    return []


def spanning(view: View, turn_id: str) -> list[Lesson]:
    """The lessons whose stretch of chat, from the problem to the outcome, holds this turn."""
    return []


def retirement(lesson_ids: Iterable[str]) -> Event:
    """The event that keeps these lessons out of answers, even if they are drawn again."""
    raise NotImplementedError
