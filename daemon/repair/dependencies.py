"""Which events still stand once others are lost.

Many only say how things differ from an event before them. Folded without it, they would leave a
state that is wrong and looks current. They are left out, and their source writes them anew.
"""

from collections.abc import Container, Iterable

from loregraph.events.log.chain import Record
from loregraph.events.types import authored, derived, lessons, links, observed, runs
from loregraph.events.types.base import Event

# These name the event before them only to get an id of their own. Any other builds on it.
_STANDING_ALONE = (
    observed.ChangesHeard,
    observed.ChangesMoved,
    observed.CheckoutVanished,
    observed.CommitSeen,
    observed.ForeignGraphRead,
    observed.RefMoved,
    observed.TranscriptVanished,
)


class KeptEvents:
    def __init__(self, edits: Container[str]) -> None:
        """`edits` are all that the new log will hold, as one may follow the file that names it."""
        self._edits = edits
        self._kept: set[object] = {None}

    def keep(self, record: Record, event: Event | None) -> None:
        self._kept.update((record.id, record.position))
        match event:
            case observed.CommitSeen():
                self._kept.add(event.sha)
            case derived.BlobParsed() | derived.BlobEdited():
                self._kept.add(event.key)
            case runs.StepStarted():
                self._kept.add((event.run, event.step))

    def suffice_for(self, event: Event | None) -> bool:
        """Whether all that it builds on is kept."""
        match event:
            case observed.ChangesRead() | authored.ChangesKept():
                return all(edit in self._edits for edit in event.edits)
            case runs.FindingsKept():
                return all(edit in self._edits for held in event.held.values() for edit in held)
        return self._kept.issuperset(_needs(event))


def _needs(event: Event | None) -> Iterable[object]:
    match event:
        case observed.TranscriptRead():
            return [event.previous, *(placement.turn for placement in event.placed)]
        case observed.TurnGrew() | derived.BlobEdited():
            return [event.base]
        case derived.CodeIndexed():
            return [event.previous, *event.files.values()]
        case lessons.LessonDrawn():
            return [event.origin, *event.edits, *(cited.turn for cited in event.cited)]
        case lessons.ChatStudied():
            return [event.previous, event.covered, *(lesson.target for lesson in event.lessons)]
        case lessons.CommitsStudied():
            return [event.previous, *event.reached]
        case links.ChatsLinked():
            added = [link for chat in event.chats for link in chat.added]
            return [event.previous, *(end for link in added for end in (link.turn, link.sha))]
        case runs.StepEnded():
            return [(event.run, event.step)]
    return [] if isinstance(event, _STANDING_ALONE) else [getattr(event, "previous", None)]
