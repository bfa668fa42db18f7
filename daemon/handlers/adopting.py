"""Gives a lesson, a rule or a chat its entity, so that the verbs for entities work on it."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.editor import Editor, label, view_with_code
from loregraph.events.requests.base import Writing
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.registers import key_of
from loregraph.projections.chats.rows import Session
from loregraph.projections.knowledge.authoring import Author
from loregraph.projections.queries.chats.by_name import session_named
from loregraph.projections.queries.knowledge.adoption import adopter, origin_of
from loregraph.projections.queries.knowledge.amending import divide_addition
from loregraph.projections.queries.lessons.by_name import entity_name, is_id, lesson_with_id
from loregraph.projections.queries.lessons.correcting import first_entity, free_name, split_title
from loregraph.projections.queries.lessons.drawn import drawn_from
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.view import View


@dataclasses.dataclass
class Named:
    name: str
    """Its entity's. A name that is no id may be that of none yet."""
    observations: list[str]
    """Those that were given, but for one that gave a title."""
    origin: str = ""
    notes: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Adopting:
    call: Call
    editor: Editor

    def entity_for(self, request: Writing, given: str, observations: Sequence[str] = ()) -> Named:
        """For a name or an id. An entity that this makes is private."""
        call, name = self.call, label(self.call, given)
        if _may_be_drawn(name):
            call.settle()
        with call.ledger.reading():
            view = call.present()
            if thing := _with_id(view, name):
                first = first_entity(view, thing)
                mark = first.extras[registers.STANDS_FOR]
            else:
                name = entity_name(view, name)
                mark = origin_of(view.knowledge.entity(key_of(name)))
        if not mark:
            return Named(name, list(observations))
        title, others = split_title(mark, observations)
        if thing:
            (name,) = self._adopt(request, [thing], title)
        found = Named(name, others, mark)

        def rename(author: Author) -> list[EntityEdited]:
            found.name = free_name(call.present(), title or name, mark)
            return [] if key_of(found.name) == key_of(name) else author.rename(name, found.name)

        files = self.editor.prepare(request, rename) if title else []
        found.notes += [f"Commit {file} to share its new title." for file in files]
        return found

    def drawn_from_chat(self, request: Writing, name: str) -> list[str]:
        """The names of the lessons and rules of the chat with that id."""
        view = self.call.view_at(None, None)
        with self.call.ledger.reading():
            chat = _with_id(view, name)
            keys = chat.transcripts if isinstance(chat, Session) else ()
            found = drawn_from(view, keys, "lesson", "rule")
        return self._adopt(request, found) if found else []

    def _adopt(
        self, request: Writing, things: Sequence[Lesson | Session], title: str | None = None
    ) -> list[str]:
        view, names = view_with_code(self.call), list[str]()

        def make(author: Author) -> list[EntityEdited]:
            edits = []
            for thing in things:
                hit_id = thing.id if isinstance(thing, Lesson) else f"session:{thing.id}"
                if own := adopter(now := self.call.present(), hit_id):
                    names.append(own.name)
                    continue
                first = first_entity(now, thing)
                mark = first.extras[registers.STANDS_FOR]
                names.append(free_name(now, title or first.name, mark, names))
                edits += author.amend(divide_addition(view, replace(first, name=names[-1])))
            return edits

        self.editor.prepare(request, make)
        return names


def _may_be_drawn(name: str) -> bool:
    return is_id(name) or (name.startswith("session:") and " " not in name)


def _with_id(view: View, name: str) -> Lesson | Session | None:
    if is_id(name) and not key_of(name).startswith(("lesson:", "rule:")):
        raise bad_request(f"{name} can only be shown or forgotten. Record your own by a name.")
    if is_id(name) or not _may_be_drawn(name) or view.knowledge.entity(key_of(name)).alive:
        return lesson_with_id(view, name)
    if session := session_named(view, name):
        return session
    advice = "`loregraph list --kind session` shows those that there are."
    raise LoregraphError("not_found", f"There is no chat {name!r}. {advice}")
