"""`erase`: take a text out of the log, and out of all that was built from it."""

import contextlib
import itertools
import posixpath
import re

from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.log_swap import set_aside_folders
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.editor import author_of
from loregraph.daemon.handlers.erased_holders import Holders
from loregraph.daemon.scrubbing import Scrubber
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.log.erased_fragments import cut_ending
from loregraph.events.log.erasure import ERASED, Eraser, rules_for
from loregraph.events.requests.audit import Erase
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request

_FEWEST_CHARS = 4
_OPENING_TURNS = 5


@handles
def erase(
    request: Erase,
    call: Call,
    job: Job,
    scheduler: Scheduler,
    scrubber: Scrubber,
    sharing: Sharing,
    holders: Holders,
) -> replies.Erased:
    text = request.text.strip()
    _check(text, confirmed=request.yes)
    author = author_of(call, request)
    # A source that is failing must not stand in the way of removing a secret.
    with contextlib.suppress(LoregraphError):
        call.catch_up()
    with scheduler.paused(), sharing.source.lock:
        seen = _spellings(call, text) | _cut_in_names(call, text)
        rules = rules_for(text, call.ledger.state.erasure_rules, seen)
        eraser = Eraser(rules)
        is_named = _names_a_shared_entity(call, eraser)
        scrubber.discard_caches()
        positions = call.ledger.erase(text, rules, author, job.report)
    notes = scrubber.rewrite_files()
    with contextlib.suppress(LoregraphError):
        call.catch_up()
    sharing.exporter.worker.run_to_end()
    files, unsearched = holders.of(text, eraser)
    notes = [*_advice(call, scrubber, sharing, is_named=is_named), *notes, *unsearched]
    return replies.Erased(len(positions), positions[: limits.RESULTS], files, notes)


def _check(text: str, *, confirmed: bool) -> None:
    if not confirmed:
        raise bad_request("Erasing cannot be undone. Add --yes to go ahead.")
    if len(text) < _FEWEST_CHARS or text.lower() in f"{ERASED}]":
        raise bad_request(f"Give {_FEWEST_CHARS} characters or more, and not the mask itself.")
    if len(text.encode()) > limits.QUERY_BYTES:
        raise LoregraphError("too_large", "The text to erase may be 1 MB at most.")


def _spellings(call: Call, text: str) -> set[str]:
    """How the log has it, where letters beyond ASCII may be in either case."""
    if text.isascii():
        return set()
    pattern = re.compile(re.escape(text), re.IGNORECASE)
    bodies = (record.body for record in call.ledger.log.read() if not record.body.isascii())
    return {found for body in bodies for found in pattern.findall(body.decode(errors="replace"))}


def _cut_in_names(call: Call, text: str) -> set[str]:
    """How it ends the title or file name of a chat that opens with it. Those are read again."""
    ledger, found = call.ledger, set()
    sessions, eraser = ledger.state.sessions, Eraser(rules_for(text))
    for chat in sessions.transcripts.values():
        names = (chat.title or "", posixpath.basename(chat.path))
        if cut := {ending for name in names if (ending := cut_ending(name, text))}:
            opening = itertools.islice(sessions.said_in(chat), _OPENING_TURNS)
            records = ledger.log.at(turn.position for turn in opening).values()
            found |= cut if any(eraser.spans(record.body) for record in records) else set()
    return found


def _names_a_shared_entity(call: Call, eraser: Eraser) -> bool:
    entities = call.ledger.state.knowledge.entities
    return any(
        row.shared.entities and eraser.mask_text(key) != key for key, row in entities.items()
    )


def _advice(call: Call, scrubber: Scrubber, sharing: Sharing, *, is_named: bool) -> list[str]:
    notes = ["git's history and other clones are not changed. If it is a secret, revoke it."]
    notes += [
        f"{folder} holds a damaged log that may have the text. Delete that folder."
        for folder in set_aside_folders(call.project.store)
    ]
    committed = sharing.source.reach.committed
    if staged := [f.path for f in scrubber.masked_change_files() if f.path not in committed]:
        notes.append(
            f"Do not commit {' '.join(staged)}: remove it with `git rm -f`, and "
            "`loregraph export` writes it again without the text."
        )
    if is_named:
        notes.append(
            "It was in a shared entity's name. Teammates who have that entity keep it, and only a "
            "clone that has not erased the name can `forget` it for them."
        )
    return notes
