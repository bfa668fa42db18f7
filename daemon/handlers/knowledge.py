"""Reading entities, and recording what somebody says of them."""

import os
from typing import Any

from msgspec.structs import replace

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.adopting import Adopting, Named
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
    Confirm,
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
from loregraph.projections.knowledge.authoring import Addition, Author
from loregraph.projections.queries.knowledge import entities
from loregraph.projections.queries.knowledge.amending import (
    Correction,
    ListChange,
    divide_addition,
    divide_correction,
    renewed_anchors,
)
from loregraph.projections.queries.lessons.by_name import entity_name, is_id
from loregraph.projections.queries.lessons.correcting import builds_on_private, revision, same_parts
from loregraph.projections.queries.lessons.drawn import titled
from loregraph.projections.queries.newest import Wanted, newest
from loregraph.projections.text.paths import split_lines
from loregraph.projections.view import View

_STAYS_PRIVATE = "What was private stays in this clone; `loregraph share` publishes it."


@handles
def list_memory(request: ListMemory, call: Call) -> replies.Listed:
    since, until = request.since, request.until
    wanted = Wanted(
        (request.kind,) if isinstance(request.kind, str) else tuple(request.kind),
        request.type,
        None if since is None else date_argument(since, now_ms(), day_end=False),
        None if until is None else date_argument(until, now_ms(), day_end=True),
        request.outcome,
        request.file,
        request.seen if request.new_since is None else request.new_since,
        only_new=request.new_since is not None,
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
    formers = [adopting.find(one) for one in several(request.supersedes)]
    named = adopting.find(request.name, said)
    code = view_with_code(call) if request.about else call.present()
    about, notes = places_named(call, code, request.about or ())
    insight = None if request.insight is None else prose(call, request.insight, "An insight")
    given = Addition(
        name=named.name,
        type=request.type and label(call, request.type, "A type"),
        significance=request.significance,
        tags=None if request.tag is None else _tags(call, request.tag),
        about=None if request.about is None else about,
        evidence=evidence,
        extras={} if insight is None else {registers.INSIGHT: insight},
    )

    def check() -> None:
        taken = call.present().knowledge.entity(key_of(named.name))
        if request.only_new and (taken.alive or named.unadopted):
            shown = taken.name if taken.alive else named.name
            raise LoregraphError("exists", f"There already is an entity named {shown!r}.")
        for former in formers:
            if former.is_same(named):
                raise bad_request(f"{named.name!r} cannot supersede itself.")
            former.require(call.present())

    adopting.adopt(request, check, *formers, named)
    adopting.retitle(request, named, private=request.private)
    name = named.name
    view = _view_for(call, name, names_code=bool(request.about))
    with call.ledger.reading():
        entity = call.ledger.state.knowledge.merged().entity(key_of(name))
        is_from_chat = not entity.alive and _names_private_lesson(call, name)

    def make(author: Author) -> list[EntityEdited]:
        check()
        merged, added = call.present().knowledge, named.observations
        is_private, retracted = request.private or is_from_chat, list[str]()
        if named.origin:
            is_private = is_private or builds_on_private(merged, name, added)
            added, retracted = revision(merged.entity(key_of(name)), added)
        whole = replace(
            given,
            name=name,
            observations=added,
            retracted=retracted,
            reworded=same_parts(retracted, added),
            supersedes=[former.name for former in formers],
            private=is_private,
        )
        parts = divide_addition(view, whole)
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
def correct(request: Correct, call: Call, editor: Editor, adopting: Adopting) -> replies.Edited:
    said = [prose(call, text) for text in several(request.add_observation)]
    reworded = [(old, prose(call, new)) for old, new in request.reword]
    named = adopting.find(request.name, [*(new for _, new in reworded), *said])
    code = view_with_code(call) if request.add_about else call.present()
    about, notes = places_named(call, code, request.add_about)
    said = [text for text in said if text in named.observations]
    given = Correction(
        name=named.name,
        type=None if request.type is None else label(call, request.type, "A type"),
        significance=request.significance,
        observations=ListChange(said, several(request.remove_observation)),
        reworded=reworded,
        tags=ListChange(_tags(call, request.add_tag), several(request.remove_tag)),
        about=ListChange(about, several(request.remove_about)),
    )
    adopting.adopt(request, lambda: None, named)
    adopting.retitle(request, named, private=False)
    title = f"Title: {named.title}"
    is_kept_aside = named.title is not None and title in named.observations
    given = replace(given, name=named.name, private_title=title if is_kept_aside else None)
    view = _view_for(call, named.name, names_code=bool(request.add_about))

    def make(author: Author) -> list[EntityEdited]:
        parts = divide_correction(view, given)
        notes[:0] = [_STAYS_PRIVATE] * any(one.private for one in parts)
        notes[:0] = [] if parts or named.title else ["Nothing has changed."]
        return author.amend(parts)

    edited = _under_its_id(editor.edit(request, named.name, make), named.origin)
    edited.notes += [*notes, *named.notes]
    return edited


@handles
def confirm(request: Confirm, call: Call, editor: Editor, adopting: Adopting) -> replies.Edited:
    named = adopting.find(request.name)
    adopting.adopt(request, lambda: None, named)
    view = _view_for(call, named.name, names_code=False)

    def make(author: Author) -> list[EntityEdited]:
        return author.confirm(named.name, renewed_anchors(view, named.name))

    return _under_its_id(editor.edit(request, named.name, make), named.origin)


@handles
def relate(request: Relate, call: Call, editor: Editor, adopting: Adopting) -> replies.Edited:
    kind, ends = label(call, request.type, "A relation's type"), (request.source, request.target)
    source, target = map(adopting.find, ends)

    def check() -> None:
        source.require(call.present())
        target.require(call.present())

    adopting.adopt(request, check, source, target)
    return editor.edit(
        request, source.name, lambda author: author.relate(source.name, kind, target.name)
    )


@handles
def share(request: Share, call: Call, editor: Editor, adopting: Adopting) -> replies.Edited:
    named = adopting.find(request.name)
    adopting.adopt(request, lambda: None, named)
    drawn = [
        Named(name, []) for name in adopting.drawn_from_chat(request, label(call, request.name))
    ]
    for one in (named, *drawn):
        adopting.publish_title(request, one)

    def make(author: Author) -> list[EntityEdited]:
        return [edit for one in (named, *drawn) for edit in author.share(one.name)]

    edited = _under_its_id(editor.edit(request, named.name, make), named.origin)
    edited.notes += [note for one in (named, *drawn) for note in one.notes]
    if edited.file is None and not edited.notes:
        edited.notes.append("All of it that can be shared already is.")
    elif named.origin.startswith("session:"):
        edited.notes.append("The chat's own text is not shared.")
        edited.notes += [f"Shared with it: {one.name}" for one in drawn]
    return edited


def _under_its_id(edited: replies.Edited, origin: str) -> replies.Edited:
    edited.entity.fields |= {"id": origin} if is_id(origin) else {}
    return edited


def _names_private_lesson(call: Call, name: str) -> bool:
    """`show` gives a drawn lesson by its title, which is in the words of its chat."""
    return any(
        not is_public({"path": item.path}, call)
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
