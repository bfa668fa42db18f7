"""Reading entities, and recording what somebody says of them."""

import os
from collections.abc import Sequence
from typing import Any

from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.handlers import places
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.editor import edit_entity, is_public, label, view_with_code
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.requests.base import Texts, several
from loregraph.events.requests.knowledge import (
    Add,
    Correct,
    GetHistory,
    Relate,
    Share,
    Show,
)
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request, explain
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.authoring import Addition, Author
from loregraph.projections.queries.chats.naming import read_chat
from loregraph.projections.queries.knowledge import entities
from loregraph.projections.queries.knowledge.amending import (
    Correction,
    ListChange,
    divide_addition,
    divide_correction,
)
from loregraph.projections.queries.lessons.drawn import titled
from loregraph.projections.queries.lessons.naming import as_entity, lesson_named
from loregraph.projections.text.paths import split_lines
from loregraph.projections.view import View

_STAYS_PRIVATE = "What was private stays in this clone; `loregraph share` publishes it."


@handles
def show(request: Show, call: Call) -> replies.Shown:
    name = call.ledger.as_stored(request.name[: 2 * limits.NAME_CHARS])

    def query(view: View) -> replies.Shown:
        if chat := read_chat(view, call.ledger.log, name):
            return replies.Shown(entity=chat)
        lesson = lesson_named(view, name)
        return replies.Shown(entity=as_entity(lesson)) if lesson else entities.show(view, name)

    return call.answer(request, query, code="wanted")


@handles
def history(request: GetHistory, call: Call) -> replies.History:
    name = call.ledger.as_stored(request.name[: 2 * limits.NAME_CHARS])
    return call.answer(request, lambda view: entities.history(view, name, request.limit))


@handles
def add(request: Add, call: Call, sharing: Sharing, worktrees: Worktrees) -> replies.Edited:
    name = label(call, request.name, "A name")
    view = _view_for(call, name, names_code=bool(request.about))
    about, notes = _places(call, view, request.about or ())
    with call.ledger.reading():
        entity = call.ledger.state.knowledge.lens().entity(key_of(name))
        former = entity.extra(registers.INSIGHT)
        is_from_chat = not entity.alive and _names_private_lesson(call, name)
    insight = None if request.insight is None else _prose(call, request.insight, "An insight")
    given = Addition(
        name=name,
        type=request.type and label(call, request.type, "A type"),
        significance=request.significance,
        tags=None if request.tag is None else _tags(call, request.tag),
        about=None if request.about is None else about,
        observations=[observation(call, text) for text in several(request.observation)],
        evidence=[_evidence(call, text) for text in several(request.evidence)],
        extras={} if insight is None else {registers.INSIGHT: insight},
        private=request.private or is_from_chat,
    )

    def make(author: Author) -> list[EntityEdited]:
        if request.only_new and (taken := view.state.knowledge.lens().entity(key_of(name))).alive:
            raise LoregraphError("exists", f"There already is an entity named {taken.name!r}.")
        parts = divide_addition(view, given)
        notes[:0] = [] if request.private else _privacy_notes(parts)
        return author.amend(parts)

    edited = edit_entity(call, sharing, request, name, make)
    edited.notes += notes
    if insight is not None:
        if former not in (None, insight):
            edited.notes.append("It replaces the insight document; `history` has the former one.")
        _write_documents(call, worktrees, sharing, edited)
    return edited


@handles
def correct(request: Correct, call: Call, sharing: Sharing) -> replies.Edited:
    name = label(call, request.name, "A name")
    view = _view_for(call, name, names_code=bool(request.add_about))
    about, notes = _places(call, view, request.add_about)
    said = [observation(call, text) for text in several(request.add_observation)]
    given = Correction(
        name=name,
        type=None if request.type is None else label(call, request.type, "A type"),
        significance=request.significance,
        observations=ListChange(said, several(request.remove_observation)),
        reworded=[(old, observation(call, new)) for old, new in request.reword],
        tags=ListChange(_tags(call, request.add_tag), several(request.remove_tag)),
        about=ListChange(about, several(request.remove_about)),
    )

    def make(author: Author) -> list[EntityEdited]:
        parts = divide_correction(view, given)
        notes[:0] = _privacy_notes(parts) if parts else ["Nothing has changed."]
        return author.amend(parts)

    edited = edit_entity(call, sharing, request, name, make)
    edited.notes += notes
    return edited


@handles
def relate(request: Relate, call: Call, sharing: Sharing) -> replies.Edited:
    source, target = (label(call, name, "A name") for name in (request.source, request.target))
    kind = label(call, request.type, "A relation's type")
    return edit_entity(
        call, sharing, request, source, lambda author: author.relate(source, kind, target)
    )


@handles
def share(request: Share, call: Call, sharing: Sharing) -> replies.Edited:
    name = label(call, request.name, "A name")
    edited = edit_entity(call, sharing, request, name, lambda author: author.share(name))
    if edited.file is None:
        edited.notes.append("All of it that can be shared already is.")
    return edited


def _privacy_notes(parts: Sequence[Addition]) -> list[str]:
    return [_STAYS_PRIVATE] * any(part.private for part in parts)


def _names_private_lesson(call: Call, name: str) -> bool:
    """`show` gives a drawn lesson by its title, which is in the words of its chat."""
    state = call.ledger.state
    tracked = state.checkout(call.checkout).files
    return any(
        not is_public({"path": item.path}, tracked)
        for lesson in titled(View(state, call.checkout), name)
        for item in lesson.evidence
    )


def _view_for(call: Call, name: str, *, names_code: bool) -> View:
    """It waits for the code only if the entity may be about some."""
    state = call.ledger.state
    if names_code or (state.knowledge.about and key_of(name) in state.knowledge.entities):
        return view_with_code(call)
    return View(state, call.checkout)


def _write_documents(
    call: Call, worktrees: Worktrees, sharing: Sharing, edited: replies.Edited
) -> None:
    """The entity is recorded by now, so a file that cannot be written is only a note."""
    # Imported here, as nothing else that is written needs the analysis.
    from loregraph.daemon.workflows.documents import Documents

    try:
        edited.documents, notes = Documents(worktrees, call.ledger, sharing).write(call.project)
    except (LoregraphError, OSError) as cause:
        notes = [f"Its insight document was not written: {explain(cause).message}"]
    edited.notes += notes


def observation(call: Call, text: str) -> str:
    return _prose(call, text, "An observation")


def _prose(call: Call, text: str, what: str) -> str:
    if len(text.encode()) > limits.QUERY_BYTES:
        raise LoregraphError("too_large", f"{what} may be 1 MB at most.")
    if not text.strip():
        raise bad_request(f"{what} cannot be blank.")
    return call.ledger.as_stored(text.replace("\r\n", "\n").strip())


def _tags(call: Call, given: Texts) -> list[str]:
    return [label(call, tag, "A tag") for tag in several(given) if tag.strip()]


def _places(call: Call, view: View, given: Texts) -> tuple[list[str], list[str]]:
    """As they are recorded, and notes on those that are not as they were given."""
    found: list[str] = []
    notes: list[str] = []
    for text in filter(str.strip, several(given)):
        place, on_path = places.located(call, text)
        place = label(call, place, "A path")
        with call.ledger.reading():
            place, on_code = places.checked(call, view, place)
        found.append(place)
        notes += map(call.ledger.as_stored, [*on_path, *on_code])
    return list(dict.fromkeys(found)), notes


def _evidence(call: Call, text: str) -> dict[str, Any]:
    path, lines = split_lines(text)
    if "\0" not in path and any(
        os.path.lexists(top / path) for top in (call.cwd, call.project.root)
    ):
        cited: dict[str, Any] = {"path": label(call, call.in_checkout(path), "A path")}
        return cited | ({"lines": list(lines)} if lines else {})
    if commit := call.revision(text):
        return {"commit": commit}
    raise LoregraphError("not_found", f"The evidence {text!r} is neither a file nor a commit.")
