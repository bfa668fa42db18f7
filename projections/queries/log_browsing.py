"""The log for a reader: events in a line each, and the things that they name."""

from collections.abc import Iterator

from loregraph.events.log.gist import gist
from loregraph.events.log.reader import LogReader
from loregraph.events.replies import LoggedEvent
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.registers import key_of
from loregraph.events.viewer_replies import EventLine, Named, OpenedEvent
from loregraph.projections.chats.rows import Transcript
from loregraph.projections.queries.chats.hits import session_hit
from loregraph.projections.queries.events import logged
from loregraph.projections.queries.lessons.drawn import drawn_lesson
from loregraph.projections.view import View

# Any word may be an entity's name, so only these fields are taken to hold one.
_ENTITY_FIELDS = {("entity.edited", field) for field in ("key", "from", "to")}


def event_lines(view: View, log: LogReader, positions: list[int]) -> list[EventLine]:
    names, records = _Names(view), log.at(positions)
    return [_line(names, logged(records[position])) for position in positions]


def _line(names: "_Names", event: LoggedEvent) -> EventLine:
    about = list(dict.fromkeys(names.in_event(event, depth=1).values()))
    is_private = any(named.private for named in about)
    if event.type == "entity.edited":
        is_private = event.visibility == "private"
    said = gist(event.type, event.body)
    return EventLine(
        event.position, event.type, event.occurred, event.visibility, said, about, is_private
    )


def opened_event(view: View, log: LogReader, position: int) -> OpenedEvent:
    if (record := log.at([position]).get(position)) is None:
        raise LoregraphError("not_found", f"The log has no event at position {position}.")
    event = logged(record)
    return OpenedEvent(event=event, named=_Names(view).in_event(event, depth=8))


class _Names:
    def __init__(self, view: View) -> None:
        self._view = view
        self._chats = {
            chat.path: chat
            for chat in view.state.sessions.transcripts.values()
            if view.transcript(chat.key)
        }

    def in_event(self, event: LoggedEvent, depth: int) -> dict[str, Named]:
        """`depth` is how far into the body to look."""
        found = self._gone_files(event) if depth > 1 else {}
        for field, text in [("id", event.id), *_strings(event.body, "", depth)]:
            is_entity = (event.type, field) in _ENTITY_FIELDS
            named = self._entity(text) if is_entity else self._thing(text)
            if named and field != "previous":
                found[text] = named
        return found

    def _entity(self, name: str) -> Named | None:
        entity = self._view.knowledge.entity(key_of(name))
        return Named(f"entity:{entity.key}", entity.name) if entity.alive else None

    def _thing(self, text: str) -> Named | None:
        view = self._view
        if view.commit(text):
            return Named(f"commit:{text}", f"commit {text[:10]}")
        if chat := self._chats.get(text):
            return self._chat(chat)
        if view.has_file(text):
            return Named(f"file:{text}", text)
        for place in view.places(text):
            return self._chat(view.chat_of(place), place.lines)
        lesson = drawn_lesson(view, text)
        return Named(lesson.id, f"the {lesson.kind}", private=lesson.private) if lesson else None

    def _chat(self, chat: Transcript, lines: tuple[int, int] | None = None) -> Named:
        hit = session_hit(self._view, chat)
        return Named(f"chat:{chat.path}", f"chat “{hit.title}”", lines, private=hit.private)

    def _gone_files(self, event: LoggedEvent) -> dict[str, Named]:
        """A commit's files, as they were then."""
        sha = event.body.get("sha") if isinstance(event.body, dict) else None
        if event.type != "commit.seen" or not sha or not (commit := self._view.commit(sha)):
            return {}
        parent, found = next(iter(commit.parents), None), {}
        for change in commit.changes:
            when = parent if change.status == "D" else sha
            found[change.path] = Named(f"file:{change.path}", change.path, as_of=when)
            if old := change.old_path:
                found[old] = Named(f"file:{old}", old, as_of=parent)
        return found


def _strings(value: object, field: str, depth: int) -> Iterator[tuple[str, str]]:
    """Each with the field that holds it. A map may have paths for keys, so inner keys count too."""
    if isinstance(value, str):
        yield field, value
    elif depth and isinstance(value, list):
        for item in value:
            yield from _strings(item, field, depth - 1)
    elif depth and isinstance(value, dict):
        for key, item in value.items():
            if field:
                yield field, key
            yield from _strings(item, key, depth - 1)
