"""What all writes of an entity share: their author, their turn, their texts and their reply."""

import dataclasses
import functools
import getpass
from collections.abc import Callable
from typing import Any

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.working_tree import is_ignored
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.log.erasure import ERASED
from loregraph.events.requests.base import Writing
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import CHANGES_FOLDER, is_in_specstory, is_kept_in_git
from loregraph.events.types.authored import ChangesKept, EntityEdited
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.authoring import Author
from loregraph.projections.queries.knowledge.entities import describe
from loregraph.projections.view import View


@dataclasses.dataclass
class Editor:
    call: Call
    sharing: Sharing

    def edit(
        self, request: Writing, name: str, make: Callable[[Author], list[EntityEdited]]
    ) -> replies.Edited:
        call, ledger = self.call, self.call.ledger
        who, key = author_of(call, request), key_of(name)
        self.sharing.settle(call.project)
        with self.sharing.source.lock:
            with ledger.reading():
                state = ledger.state
                before = call.present()
                former = describe(before, key) if before.knowledge.entity(key).alive else None
                is_repeat = call.request_id in state.knowledge.requests
                edits = [] if is_repeat else make(self.author(who))
            files = self.sharing.recorder.record(call.project, edits, call.request_id)
            with ledger.reading():
                after = call.with_code_at_hand(call.present())
                is_there = bool(after.knowledge.entity(key).alive)
                entity = describe(after, key) if is_there or former is None else former
                entity.forgotten, position = not is_there, ledger.state.position
        file, notes = self._file_written() if is_repeat else next(iter(files), None), []
        if file and ERASED in key:
            notes.append("Teammates who know it by its erased name will not get this.")
        if file and is_ignored(call.project, file):
            notes.append(f"git ignores {file}, so teammates will not get it. Change that rule.")
        is_private = bool(edits or is_repeat) and not file
        return replies.Edited(entity, position, file, notes, private=is_private)

    def prepare(self, request: Writing, make: Callable[[Author], list[EntityEdited]]) -> list[str]:
        """A step before `edit`, with nothing to do if it is repeated. Gives its change files."""
        call, who = self.call, author_of(self.call, request)
        self.sharing.settle(call.project)
        with self.sharing.source.lock:
            with call.ledger.reading():
                edits = make(self.author(who))
            return self.sharing.recorder.record(call.project, edits) if edits else []

    def author(self, name: str) -> Author:
        ledger = self.call.ledger
        may_publish = functools.partial(is_public, call=self.call)
        return Author(ledger.state.knowledge, name, ledger.origin(), now_ms(), may_publish)

    def _file_written(self) -> str | None:
        """Whoever sends a request again has not heard which file to commit."""
        for kept in self.call.ledger.events_of(ChangesKept):
            if kept.request == self.call.request_id and kept.file:
                return f"{CHANGES_FOLDER}/{kept.file}"
        return None


def view_with_code(call: Call) -> View:
    """The present, with the code as it is on disk; with none if a first index is far from done."""
    call.settle()
    try:
        return call.whole_view()
    except LoregraphError:
        return call.present()


def author_of(call: Call, request: Writing) -> str:
    if request.author is not None:
        return label(call, request.author, "An author")
    listed = call.git.entries("config -z --get-regexp", r"^user\.", fine=(0, 1))
    user = dict(entry.decode(errors="replace").partition("\n")[::2] for entry in listed)
    name, email = user.get("user.name") or getpass.getuser(), user.get("user.email")
    return call.ledger.as_stored(f"{name} <{email}>" if email else name)


def is_public(evidence: dict[str, Any], call: Call) -> bool:
    """A chat that is not committed is private, and so is its name."""
    path = evidence.get("path") or ""
    if not path or path in call.checked_out().files:
        return True
    # An agent's own chat is logged by its absolute path, though it may lie inside a checkout.
    chats = call.ledger.state.sessions.transcripts.values()
    is_logged = any(f"/{chat.path}".endswith(f"/{path}") for chat in chats)
    return not (is_logged or path.startswith("/") or is_in_specstory(path) or is_kept_in_git(path))


def label(call: Call, text: str, what: str = "A name") -> str:
    if len(text) > limits.NAME_CHARS:
        raise bad_request(f"{what} may have {limits.NAME_CHARS} characters at most.")
    if not key_of(text):
        raise bad_request(f"{what} cannot be blank.")
    return call.ledger.as_stored(" ".join(text.split()))


def prose(call: Call, text: str, what: str = "An observation") -> str:
    if len(text.encode()) > limits.QUERY_BYTES:
        raise LoregraphError("too_large", f"{what} may be 1 MB at most.")
    if not text.strip():
        raise bad_request(f"{what} cannot be blank.")
    return call.ledger.as_stored(text.replace("\r\n", "\n").strip())
