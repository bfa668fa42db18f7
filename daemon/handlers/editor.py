"""What all writes of an entity share: their author, their turn, and their reply."""

import getpass
import re
from collections.abc import Callable
from typing import Any

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.ignore_rules import is_ignored, set_rules
from loregraph.daemon.git.runner import Git
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.log.database import Filter
from loregraph.events.log.erasure import ERASED
from loregraph.events.requests.base import Writing
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import CHANGES_FOLDER, is_in_specstory
from loregraph.events.types.authored import ChangesKept, EntityEdited
from loregraph.events.types.base import type_of
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.authoring import Author
from loregraph.projections.queries.knowledge.entities import describe
from loregraph.projections.view import View

_KEPT = Filter([type_of(ChangesKept)])


def author_of(call: Call, request: Writing) -> str:
    if request.author is not None:
        return label(call, request.author, "An author")
    listed = Git(call.project.root).run("config", "-z", "--get-regexp", r"^user\.", fine=(0, 1))
    user = dict(entry.partition("\n")[::2] for entry in listed.decode(errors="replace").split("\0"))
    name, email = user.get("user.name") or getpass.getuser(), user.get("user.email")
    return call.ledger.as_stored(f"{name} <{email}>" if email else name)


def view_with_code(call: Call) -> View:
    """The present, with the code as it is on disk; with none if a first index is far from done."""
    call.settle()
    try:
        return call.whole_view()
    except LoregraphError:
        return View(call.ledger.state, call.checkout)


def edit_entity(
    call: Call,
    sharing: Sharing,
    request: Writing,
    name: str,
    make: Callable[[Author], list[EntityEdited]],
) -> replies.Edited:
    ledger = call.ledger
    who, key = author_of(call, request), key_of(name)
    sharing.settle(call.project)
    with sharing.source.lock:
        with ledger.reading():
            state = ledger.state
            before = View(state, call.checkout)
            former = describe(before, key) if before.knowledge.entity(key).alive else None
            is_repeat = call.request_id in state.knowledge.requests
            tracked = state.checkout(call.checkout).files
            author = Author(
                state.knowledge, who, ledger.origin(), now_ms(), lambda e: is_public(e, tracked)
            )
            edits = [] if is_repeat else make(author)
        if any(not edit.private for edit in edits):
            set_rules(call.project, sharing.exporter.path)
        files = sharing.recorder.record(call.project, edits, call.request_id)
        if is_repeat:
            files = _files_written_for(call)
        with ledger.reading():
            after = call.with_code_at_hand(View(ledger.state, call.checkout))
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
    events = (record.event() for record in call.ledger.log.read(only=_KEPT))
    return [
        f"{CHANGES_FOLDER}/{event.file}"
        for event in events
        if isinstance(event, ChangesKept) and event.request == call.request_id and event.file
    ]


def is_public(evidence: dict[str, Any], tracked: dict[str, str]) -> bool:
    """A chat that is not committed is private, and so is its name."""
    path = evidence.get("path") or ""
    is_agents_own = re.search(r"^/|(?:projects|sessions)/.*\.jsonl$", path)
    return not (is_agents_own or is_in_specstory(path)) or path in tracked


def label(call: Call, text: str, what: str) -> str:
    if len(text) > limits.NAME_CHARS:
        raise bad_request(f"{what} may have {limits.NAME_CHARS} characters at most.")
    if not key_of(text):
        raise bad_request(f"{what} cannot be blank.")
    return call.ledger.as_stored(" ".join(text.split()))
