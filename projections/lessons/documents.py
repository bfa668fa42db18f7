"""What a drawn lesson adds to the search index."""

from loregraph.events.base import Event


def lesson_words(event: Event | None) -> tuple[str, str] | None:
    """A title and a body, if the event is a lesson."""
    return None
