"""Gives a lesson, a rule or a chat its entity, so that the verbs for entities work on it."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.editor import Editor, label, view_with_code
from loregraph.daemon.workflows.stale_findings import StaleFindings
from loregraph.events.requests.base import Writing
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.registers import key_of
from loregraph.projections.chats.rows import Session
from loregraph.projections.knowledge.authoring import Author, no_entity
from loregraph.projections.lessons.labelled import observations_in, split_label
from loregraph.projections.queries.chats.by_name import session_named
from loregraph.projections.queries.knowledge.adoption import (
    adopter,
    mark_of,
    origin_of,
    title_of,
    titles_in,
)
from loregraph.projections.queries.knowledge.amending import divide_addition
from loregraph.projections.queries.lessons.by_name import entity_name, is_id, lesson_with_id
from loregraph.projections.queries.lessons.correcting import (
    builds_on_private,
    first_entity,
    free_name,
    split_title,
)
from loregraph.projections.queries.lessons.drawn import drawn_from
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.view import View


@dataclasses.dataclass
class Named:
    name: str
    """Its entity's, or what that would be. A name that is no id may be that of none yet."""
    observations: list[str]
    """Those that were given, but for one that gave a title."""
    origin: str = ""
    title: str | None = None
    unadopted: Lesson | Session | None = None
    notes: list[str] = dataclasses.field(default_factory=list)

    def is_same(self, other: "Named") -> bool:
        if self.origin and other.origin:
            return self.origin == other.origin
        return key_of(self.name) == key_of(other.name)

    def require(self, view: View) -> None:
        if not (self.unadopted or view.knowledge.entity(key_of(self.name)).alive):
            raise no_entity(self.name)


@dataclasses.dataclass
class Adopting:
    call: Call
    editor: Editor
    findings: StaleFindings

    def find(self, given: str, observations: Sequence[str] = ()) -> Named:
        """By a name or an id. It writes nothing, so that a request can be checked whole first."""
        call, name = self.call, label(self.call, given)
        if _may_be_drawn(name):
            call.settle()
        with call.ledger.reading():
            view = call.present()
            thing = _with_id(view, name)
            if own := thing and adopter(view, _id_of(thing)):
                thing, name = None, own.name
            if thing:
                mark = mark_of(_id_of(thing))
                name = free_name(view, first_entity(view, thing).name, mark)
            else:
                name = entity_name(view, name)
                mark = origin_of(view.knowledge.entity(key_of(name)))
        title, others = split_title(mark, observations) if mark else (None, list(observations))
        return Named(name, others, mark, title, thing)

    def adopt(self, request: Writing, check: Callable[[], None], *named: Named) -> None:
        """Unless `check` raises, each gets its entity. One that this makes is private."""
        call = self.call
        if any(one.unadopted or one.title for one in named):
            with call.ledger.reading():
                if call.request_id not in call.ledger.state.knowledge.requests:
                    check()
        for one in named:
            if one.unadopted:
                (one.name,) = self._adopt(request, [one.unadopted], one.title)
                one.unadopted = None

    def retitle(self, request: Writing, named: Named, *, private: bool) -> None:
        """The title becomes its name, or an observation where a new name would be published."""
        if (title := named.title) is None:
            return
        said = [*named.observations, f"Title: {title}"]

        def make(author: Author) -> list[EntityEdited]:
            merged, key = self.call.present().knowledge, key_of(named.name)
            is_hidden = private or builds_on_private(merged, key, said)
            if titles_in(merged.entity(key)) or (is_hidden and merged.shared.entity(key).alive):
                named.observations = said
                return []
            return self._rename(author, named, title)

        named.notes += _to_commit(self.editor.prepare(request, make))

    def publish_title(self, request: Writing, named: Named) -> None:
        """One that was kept as an observation becomes its name."""
        with self.call.ledger.reading():
            entity = self.call.present().knowledge.entity(key_of(named.name))
        named.origin = origin_of(entity)
        said = [text for text in observations_in(entity) if split_label(text)[0] == "title"]
        if named.origin and said:
            prepare = functools.partial(self.editor.prepare, request)
            files = prepare(lambda author: self._rename(author, named, title_of(entity)))
            files += prepare(lambda author: author.forget_parts(named.name, said, ()))
            named.notes += _to_commit(files)

    def _rename(self, author: Author, named: Named, title: str) -> list[EntityEdited]:
        old, named.name = named.name, free_name(self.call.present(), title, named.origin)
        return [] if key_of(named.name) == key_of(old) else author.rename(old, named.name)

    def drawn_from_chat(self, request: Writing, name: str) -> list[str]:
        """The names of the lessons and rules of the chat with that id."""
        view = self.call.view_at(None, None)
        with self.call.ledger.reading():
            chat = _with_id(view, name)
            keys = chat.transcripts if isinstance(chat, Session) else ()
            found = drawn_from(view, keys, "lesson", "rule")
        return self._adopt(request, found) if found else []

    def unwritten(self, view: View, author: Author, given: str) -> list[EntityEdited]:
        """The edits that sharing it would make, with those of all that was drawn from a chat."""
        thing = _with_id(view, given)
        keys = thing.transcripts if isinstance(thing, Session) else ()
        edits = [] if thing else author.share(entity_name(view, given))
        names = list[str]()
        for one in filter(None, [thing, *drawn_from(view, keys, "lesson", "rule")]):
            if own := adopter(view, _id_of(one)):
                edits += author.share(own.name)
            else:
                first = first_entity(view, one)
                names.append(free_name(view, first.name, mark_of(_id_of(one)), names))
                edits += author.add(replace(first, name=names[-1], private=False))
        return edits

    def _adopt(
        self, request: Writing, things: Sequence[Lesson | Session], title: str | None = None
    ) -> list[str]:
        view, names = view_with_code(self.call), list[str]()

        def make(author: Author) -> list[EntityEdited]:
            edits = []
            for thing in things:
                if own := adopter(now := self.call.present(), _id_of(thing)):
                    names.append(own.name)
                    continue
                first = first_entity(now, thing)
                mark = first.extras[registers.STANDS_FOR]
                names.append(free_name(now, title or first.name, mark, names))
                edits += author.amend(divide_addition(view, replace(first, name=names[-1])))
            return edits

        self.editor.prepare(request, make)
        self.findings.worker.run_to_end()
        return names


def _id_of(thing: Lesson | Session) -> str:
    return thing.id if isinstance(thing, Lesson) else f"session:{thing.id}"


def _to_commit(files: Sequence[str]) -> list[str]:
    return [f"Commit {file} to share its new title." for file in files]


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
