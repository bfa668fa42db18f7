"""Reading entities, and recording what somebody says of them."""

import os
from typing import Any

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.adopting import Adopting
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.declared import declared_commands
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.editor import Editor, is_public, label, prose, view_with_code
from loregraph.daemon.handlers.places import places_named
from loregraph.daemon.workflows.insights.documents import Documents
from loregraph.events import replies
from loregraph.events.requests.base import Texts, several
from loregraph.events.requests.knowledge import (
    Add,
    Correct,
    GetHistory,
    ListMemory,
    Relate,
    Share,
)
from loregraph.events.support import limits
from loregraph.events.support.dates import date_argument
from loregraph.events.support.errors import LoregraphError, bad_request, explain
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.authoring import Addition, Author, no_entity
from loregraph.projections.queries.knowledge import entities
from loregraph.projections.queries.knowledge.amending import (
    Correction,
    ListChange,
    divide_addition,
    divide_correction,
)
from loregraph.projections.queries.lessons.by_name import entity_name, is_id
from loregraph.projections.queries.lessons.correcting import revision
from loregraph.projections.queries.lessons.drawn import titled
from loregraph.projections.queries.newest import Wanted, newest
from loregraph.projections.text.paths import split_lines
from loregraph.projections.view import View

_STAYS_PRIVATE = "What was private stays in this clone; `loregraph share` publishes it."


@handles
def list_memory(request: ListMemory, call: Call) -> replies.Results:
    since, until = request.since, request.until
    wanted = Wanted(
        (request.kind,) if isinstance(request.kind, str) else tuple(request.kind),
        request.type,
        None if since is None else date_argument(since, now_ms(), day_end=False),
        None if until is None else date_argument(until, now_ms(), day_end=True),
    )
    has_commands = "command" in wanted.kinds
    view = call.view(request, "needed" if has_commands else "wanted")
    declared = declared_commands(call, view) if has_commands else []
    return call.answer_from(view, lambda _: newest(view, wanted, request.limit, declared))


@handles
def history(request: GetHistory, call: Call) -> replies.History:
    name = call.ledger.as_stored(request.name[: 2 * limits.NAME_CHARS])
    return call.answer(
        request, lambda view: entities.history(view, entity_name(view, name), request.limit)
    )


@handles
def add(
    request: Add, call: Call, editor: Editor, documents: Documents, adopting: Adopting
) -> replies.Edited:
    said = [prose(call, text) for text in several(request.observation)]
    evidence = [_evidence(call, text) for text in several(request.evidence)]
    formers = [adopting.entity_for(request, one).name for one in several(request.supersedes)]
    named = adopting.entity_for(request, request.name, said)
    name = named.name
    view = _view_for(call, name, names_code=bool(request.about))
    about, notes = places_named(call, view, request.about or ())
    with call.ledger.reading():
        entity = call.ledger.state.knowledge.merged().entity(key_of(name))
        is_from_chat = not entity.alive and _names_private_lesson(call, name)
    said, retracted = revision(entity, named.observations) if named.origin else (said, [])
    insight = None if request.insight is None else prose(call, request.insight, "An insight")
    given = Addition(
        name=name,
        type=request.type and label(call, request.type, "A type"),
        significance=request.significance,
        tags=None if request.tag is None else _tags(call, request.tag),
        about=None if request.about is None else about,
        observations=said,
        retracted=retracted,
        evidence=evidence,
        supersedes=formers,
        extras={} if insight is None else {registers.INSIGHT: insight},
        private=request.private or is_from_chat,
    )

    def make(author: Author) -> list[EntityEdited]:
        if request.only_new and (taken := view.state.knowledge.merged().entity(key_of(name))).alive:
            raise LoregraphError("exists", f"There already is an entity named {taken.name!r}.")
        for former in formers:
            if key_of(former) == key_of(name):
                raise bad_request(f"{name!r} cannot supersede itself.")
            if not call.present().knowledge.entity(key_of(former)).alive:
                raise no_entity(former)
        parts = divide_addition(view, given)
        notes[:0] = [_STAYS_PRIVATE] * (not request.private and any(one.private for one in parts))
        return author.amend(parts)

    edited = _under_its_id(editor.edit(request, name, make), named.origin)
    edited.notes += [*notes, *named.notes]
    if insight is not None:
        if entity.extra(registers.INSIGHT) not in (None, insight):
            edited.notes.append("It replaces the insight document; `history` has the former one.")
        _write_documents(call, documents, edited)
    return edited


@handles
def correct(request: Correct, call: Call, editor: Editor) -> replies.Edited:
    name = label(call, request.name)
    view = _view_for(call, name, names_code=bool(request.add_about))
    about, notes = places_named(call, view, request.add_about)
    said = [prose(call, text) for text in several(request.add_observation)]
    given = Correction(
        name=name,
        type=None if request.type is None else label(call, request.type, "A type"),
        significance=request.significance,
        observations=ListChange(said, several(request.remove_observation)),
        reworded=[(old, prose(call, new)) for old, new in request.reword],
        tags=ListChange(_tags(call, request.add_tag), several(request.remove_tag)),
        about=ListChange(about, several(request.remove_about)),
    )

    def make(author: Author) -> list[EntityEdited]:
        parts = divide_correction(view, given)
        notes[:0] = [_STAYS_PRIVATE] * any(one.private for one in parts)
        notes[:0] = [] if parts else ["Nothing has changed."]
        return author.amend(parts)

    edited = editor.edit(request, name, make)
    edited.notes += notes
    return edited


@handles
def relate(request: Relate, call: Call, editor: Editor, adopting: Adopting) -> replies.Edited:
    kind, ends = label(call, request.type, "A relation's type"), (request.source, request.target)
    source, target = (adopting.entity_for(request, name).name for name in ends)
    return editor.edit(request, source, lambda author: author.relate(source, kind, target))


@handles
def share(request: Share, call: Call, editor: Editor, adopting: Adopting) -> replies.Edited:
    named = adopting.entity_for(request, request.name)
    drawn = adopting.drawn_from_chat(request, label(call, request.name))

    def make(author: Author) -> list[EntityEdited]:
        return [edit for name in (named.name, *drawn) for edit in author.share(name)]

    edited = _under_its_id(editor.edit(request, named.name, make), named.origin)
    if edited.file is None:
        edited.notes.append("All of it that can be shared already is.")
    elif named.origin.startswith("session:"):
        edited.notes.append("The chat's own text is not shared.")
        edited.notes += [f"Shared with it: {name}" for name in drawn]
    return edited


def _under_its_id(edited: replies.Edited, origin: str) -> replies.Edited:
    edited.entity.fields |= {"id": origin} if is_id(origin) else {}
    return edited


def _names_private_lesson(call: Call, name: str) -> bool:
    """`show` gives a drawn lesson by its title, which is in the words of its chat."""
    tracked = call.checked_out().files
    return any(
        not is_public({"path": item.path}, tracked)
        for lesson in titled(call.present(), name)
        for item in lesson.evidence
    )


def _view_for(call: Call, name: str, *, names_code: bool) -> View:
    """It waits for the code only if the entity may be about some."""
    state = call.ledger.state
    if names_code or (state.knowledge.about and key_of(name) in state.knowledge.entities):
        return view_with_code(call)
    return call.present()


def _write_documents(call: Call, documents: Documents, edited: replies.Edited) -> None:
    """The entity is recorded by now, so a file that cannot be written is only a note."""
    try:
        edited.documents, notes = documents.write(call.project)
    except (LoregraphError, OSError) as cause:
        notes = [f"Its insight document was not written: {explain(cause).message}"]
    edited.notes += notes


def _tags(call: Call, given: Texts) -> list[str]:
    return [label(call, tag, "A tag") for tag in several(given) if tag.strip()]


def _evidence(call: Call, text: str) -> dict[str, Any]:
    path, lines = split_lines(text)
    tops = (call.cwd, call.project.root)
    if "\0" not in path and any(os.path.lexists(top / path) for top in tops):
        cited: dict[str, Any] = {"path": label(call, call.in_checkout(path), "A path")}
        return cited | ({"lines": list(lines)} if lines else {})
    if commit := call.revision(text):
        return {"commit": commit}
    raise LoregraphError("not_found", f"The evidence {text!r} is neither a file nor a commit.")
