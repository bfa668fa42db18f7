"""Handlers that record what somebody says."""

import getpass
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.ignore_rules import is_ignored, set_rules
from loregraph.daemon.git.runner import Git
from loregraph.daemon.handlers import places
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.chats import forget_chat
from loregraph.daemon.handlers.foreign_graph import drop_foreign_graph
from loregraph.events import replies
from loregraph.events.log.database import Filter
from loregraph.events.log.erasure import ERASED
from loregraph.events.requests.base import Texts, Writing, several
from loregraph.events.requests.knowledge import Add, Correct, Forget, Relate, Share
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request, explain
from loregraph.events.support.paths import CHANGES_FOLDER, is_in_specstory
from loregraph.events.types import registers
from loregraph.events.types.authored import ChangesKept, EntityEdited
from loregraph.events.types.base import type_of
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.authoring import Addition, Author
from loregraph.projections.queries.knowledge.amending import (
    Correction,
    ListChange,
    divide_addition,
    divide_correction,
)
from loregraph.projections.queries.knowledge.entities import describe
from loregraph.projections.queries.lessons.drawn import retirement, titled
from loregraph.projections.queries.lessons.naming import as_entity, lesson_named, with_copies
from loregraph.projections.text.paths import split_lines
from loregraph.projections.view import View

_KEPT = Filter([type_of(ChangesKept)])
_STAYS_PRIVATE = "What was private stays in this clone; `loregraph share` publishes it."


def add(call: Call, request: Add) -> replies.Edited:
    name = _label(call, request.name, "A name")
    view = _view_for(call, name, names_code=bool(request.about))
    about, notes = _places(call, view, request.about or ())
    with call.engine.ledger.lock:
        entity = call.engine.ledger.state.knowledge.lens().entity(key_of(name))
        former = entity.extra(registers.INSIGHT)
        is_from_chat = not entity.alive and _names_private_lesson(call, name)
    insight = None if request.insight is None else _prose(call, request.insight, "An insight")
    given = Addition(
        name=name,
        type=request.type and _label(call, request.type, "A type"),
        significance=request.significance,
        tags=None if request.tag is None else _tags(call, request.tag),
        about=None if request.about is None else about,
        observations=[_observation(call, text) for text in several(request.observation)],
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

    edited = edit_entity(call, request, name, make)
    edited.notes += notes
    if insight is not None:
        if former not in (None, insight):
            edited.notes.append("It replaces the insight document; `history` has the former one.")
        _write_documents(call, edited)
    return edited


def correct(call: Call, request: Correct) -> replies.Edited:
    name = _label(call, request.name, "A name")
    view = _view_for(call, name, names_code=bool(request.add_about))
    about, notes = _places(call, view, request.add_about)
    said = [_observation(call, text) for text in several(request.add_observation)]
    given = Correction(
        name=name,
        type=None if request.type is None else _label(call, request.type, "A type"),
        significance=request.significance,
        observations=ListChange(said, several(request.remove_observation)),
        reworded=[(old, _observation(call, new)) for old, new in request.reword],
        tags=ListChange(_tags(call, request.add_tag), several(request.remove_tag)),
        about=ListChange(about, several(request.remove_about)),
    )

    def make(author: Author) -> list[EntityEdited]:
        parts = divide_correction(view, given)
        notes[:0] = _privacy_notes(parts) if parts else ["Nothing has changed."]
        return author.amend(parts)

    edited = edit_entity(call, request, name, make)
    edited.notes += notes
    return edited


def _privacy_notes(parts: Sequence[Addition]) -> list[str]:
    return [_STAYS_PRIVATE] * any(part.private for part in parts)


def _names_private_lesson(call: Call, name: str) -> bool:
    """`show` gives a drawn lesson by its title, which is in the words of its chat."""
    state = call.engine.ledger.state
    tracked = state.checkout(call.checkout).files
    return any(
        not _is_public({"path": item.path}, tracked)
        for lesson in titled(View(state, call.checkout), name)
        for item in lesson.evidence
    )


def _view_for(call: Call, name: str, *, names_code: bool) -> View:
    """It waits for the code only if the entity may be about some."""
    state = call.engine.ledger.state
    if names_code or (state.knowledge.about and key_of(name) in state.knowledge.entities):
        return view_with_code(call)
    return View(state, call.checkout)


def _write_documents(call: Call, edited: replies.Edited) -> None:
    """The entity is recorded by now, so a file that cannot be written is only a note."""
    # Imported here, as nothing else that is written needs the analysis.
    from loregraph.daemon.workflows.documents import write_insights

    try:
        edited.documents, notes = write_insights(call.engine, call.project)
    except (LoregraphError, OSError) as cause:
        notes = [f"Its insight document was not written: {explain(cause).message}"]
    edited.notes += notes


def view_with_code(call: Call) -> View:
    """The present, with the code as it is on disk; with none if a first index is far from done."""
    call.engine.settle(call.project)
    try:
        return call.whole_view()
    except LoregraphError:
        return View(call.engine.ledger.state, call.checkout)


def relate(call: Call, request: Relate) -> replies.Edited:
    source, target = (_label(call, name, "A name") for name in (request.source, request.target))
    kind = _label(call, request.type, "A relation's type")
    return edit_entity(call, request, source, lambda author: author.relate(source, kind, target))


def forget(call: Call, request: Forget) -> replies.Edited:
    if dropped := drop_foreign_graph(call, request):
        return dropped
    name = _label(call, request.name, "A name")
    if ERASED in name and ERASED not in request.name:
        raise LoregraphError(
            "not_found",
            f"That name was erased here, so this clone cannot forget it for the team. Do so in "
            f"another clone; here it is {name!r}.",
        )
    observations = [_observation(call, text) for text in several(request.observation)]
    is_partial = bool(observations or request.relation)
    call.engine.settle(call.project)
    if dismissed := _dismiss(call, name, is_partial=is_partial):
        return dismissed
    if chat := forget_chat(call, name, author_of(call, request), is_partial=is_partial):
        return chat
    if is_partial:
        return edit_entity(
            call, request, name, lambda a: a.forget_parts(name, observations, request.relation)
        )
    return edit_entity(call, request, name, lambda author: author.forget(name))


def _dismiss(call: Call, name: str, *, is_partial: bool) -> replies.Edited | None:
    """None unless the name is a drawn lesson's."""
    ledger = call.engine.ledger
    with ledger.lock:
        view = View(ledger.state, call.checkout)
        if (lesson := lesson_named(view, name)) is None:
            return None
        retired = retirement(with_copies(view, lesson))
    if is_partial:
        raise bad_request(f"{lesson.id} was drawn from history, so it is forgotten only whole.")
    ledger.append([retired])
    entity = msgspec.structs.replace(as_entity(lesson), forgotten=True)
    note = "It is dismissed in this clone only, as each clone draws its own lessons."
    return replies.Edited(entity, ledger.state.position, None, [note], private=True)


def share(call: Call, request: Share) -> replies.Edited:
    name = _label(call, request.name, "A name")
    edited = edit_entity(call, request, name, lambda author: author.share(name))
    if edited.file is None:
        edited.notes.append("All of it that can be shared already is.")
    return edited


def author_of(call: Call, request: Writing) -> str:
    if request.author is not None:
        return _label(call, request.author, "An author")
    listed = Git(call.project.root).run("config", "-z", "--get-regexp", r"^user\.", fine=(0, 1))
    user = dict(entry.partition("\n")[::2] for entry in listed.decode(errors="replace").split("\0"))
    name, email = user.get("user.name") or getpass.getuser(), user.get("user.email")
    return call.engine.ledger.as_stored(f"{name} <{email}>" if email else name)


def edit_entity(
    call: Call, request: Writing, name: str, make: Callable[[Author], list[EntityEdited]]
) -> replies.Edited:
    engine, ledger, sharing = call.engine, call.engine.ledger, call.engine.sharing
    who, key = author_of(call, request), key_of(name)
    engine.settle_knowledge(call.project)
    with sharing.source.lock:
        with ledger.lock:
            state = ledger.state
            before = View(state, call.checkout)
            former = describe(before, key) if before.knowledge.entity(key).alive else None
            is_repeat = call.request_id in state.knowledge.requests
            tracked = state.checkout(call.checkout).files
            author = Author(
                state.knowledge, who, ledger.origin(), now_ms(), lambda e: _is_public(e, tracked)
            )
            edits = [] if is_repeat else make(author)
        if any(not edit.private for edit in edits):
            set_rules(call.project, sharing.exporter.path)
        files = sharing.recorder.record(call.project, edits, call.request_id)
        if is_repeat:
            files = _files_written_for(call)
        with ledger.lock:
            after = View(ledger.state, call.checkout)
            if space := engine.code.workspaces.get(call.checkout):
                after.code, after.known_past = space.view, space.past
            is_there = bool(after.knowledge.entity(key).alive)
            entity = describe(after, key) if is_there or former is None else former
            entity.forgotten, position = not is_there, ledger.state.position
    notes = (
        ["Teammates who know it by its erased name will not get this."]
        if files and ERASED in key
        else []
    )
    if files and is_ignored(call.project, files[0]):
        notes.append(f"git ignores {files[0]}, so teammates will not get it. Change that rule.")
    is_private = bool(edits or is_repeat) and not files
    return replies.Edited(entity, position, next(iter(files), None), notes, private=is_private)


def _files_written_for(call: Call) -> list[str]:
    """Whoever sends a request again has not heard which file to commit."""
    events = (record.event() for record in call.engine.ledger.log.read(only=_KEPT))
    return [
        f"{CHANGES_FOLDER}/{event.file}"
        for event in events
        if isinstance(event, ChangesKept) and event.request == call.request_id and event.file
    ]


def _is_public(evidence: dict[str, Any], tracked: dict[str, str]) -> bool:
    """A chat that is not committed is private, and so is its name."""
    path = evidence.get("path") or ""
    is_agents_own = re.search(r"^/|(?:projects|sessions)/.*\.jsonl$", path)
    return not (is_agents_own or is_in_specstory(path)) or path in tracked


def _label(call: Call, text: str, what: str) -> str:
    if len(text) > limits.NAME_CHARS:
        raise bad_request(f"{what} may have {limits.NAME_CHARS} characters at most.")
    if not key_of(text):
        raise bad_request(f"{what} cannot be blank.")
    return call.engine.ledger.as_stored(" ".join(text.split()))


def _observation(call: Call, text: str) -> str:
    return _prose(call, text, "An observation")


def _prose(call: Call, text: str, what: str) -> str:
    if len(text.encode()) > limits.QUERY_BYTES:
        raise LoregraphError("too_large", f"{what} may be 1 MB at most.")
    if not text.strip():
        raise bad_request(f"{what} cannot be blank.")
    return call.engine.ledger.as_stored(text.replace("\r\n", "\n").strip())


def _tags(call: Call, given: Texts) -> list[str]:
    return [_label(call, tag, "A tag") for tag in several(given) if tag.strip()]


def _places(call: Call, view: View, given: Texts) -> tuple[list[str], list[str]]:
    """As they are recorded, and notes on those that are not as they were given."""
    found: list[str] = []
    notes: list[str] = []
    for text in filter(str.strip, several(given)):
        place, on_path = places.located(call, text)
        place = _label(call, place, "A path")
        with call.engine.ledger.lock:
            place, on_code = places.checked(call, view, place)
        found.append(place)
        notes += map(call.engine.ledger.as_stored, [*on_path, *on_code])
    return list(dict.fromkeys(found)), notes


def _evidence(call: Call, text: str) -> dict[str, Any]:
    path, lines = split_lines(text)
    if "\0" not in path and any(
        os.path.lexists(top / path) for top in (call.cwd, call.project.root)
    ):
        cited: dict[str, Any] = {"path": _label(call, call.in_checkout(path), "A path")}
        return cited | ({"lines": list(lines)} if lines else {})
    if commit := call.revision(text):
        return {"commit": commit}
    raise LoregraphError("not_found", f"The evidence {text!r} is neither a file nor a commit.")
