"""What a drawn lesson adds to the search index."""

from loregraph.events.types.base import Event
from loregraph.events.types.lessons import LessonDrawn


def lesson_words(event: Event | None) -> tuple[str, str] | None:
    """A title and a body, if the event is a lesson."""
    if not isinstance(event, LessonDrawn) or not event.title:
        return None
    errors = (line for line in event.errors if line not in event.problem)
    return event.title, "\n".join((event.problem, *errors, event.fix, *event.failed_attempts))
