"""`erase`: take a text out of the log, and out of all that was built from it."""

import contextlib
import functools
import itertools
import os
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.log_swap import set_aside_folders
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.editor import author_of
from loregraph.daemon.scrubbing import Scrubber
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.log.erased_fragments import cut_ending
from loregraph.events.log.erasure import ERASED, Eraser, rules_for
from loregraph.events.requests.audit import Erase
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.limits import TRANSCRIPT_BYTES

_FEWEST_CHARS = 4
_OPENING_TURNS = 5
# git cannot compile a very long pattern, and would quote it in its error.
_MOST_SOUGHT_CHARS = 200
_GREP = (
    "grep -lziF --untracked --no-exclude-standard --no-textconv --no-color --no-recurse-submodules"
)
_Load = Callable[[], bytes]


@dataclass
class Holders:
    """Finds the files that still hold an erased text, and that are not ours to change."""

    call: Call
    worktrees: Worktrees
    transcripts: TranscriptSource

    def of(self, text: str, eraser: Eraser) -> tuple[list[str], list[str]]:
        """In every checkout, ignored ones too, and among the agents' own. Also returns notes."""
        words = re.findall(r"[A-Za-z0-9]{3,}", text) or text.split()
        word = max(words, key=len)[:_MOST_SOUGHT_CHARS]
        # git does not read every encoding that a chat may have.
        files: dict[Path, _Load] = {
            Path(file.location): file.load for file in self.transcripts.files
        }
        notes = []
        for project in self.worktrees.all():
            try:
                files |= _with_word(project.root, word)
            except LoregraphError as error:
                notes.append(f"{project.root} was not searched for the text: {error.message}")
        holding = (file for file, load in files.items() if _holds(file, load, word, eraser))
        # A chat that is kept in git has no path on disk.
        return sorted(self.call.shown(f) if f.is_absolute() else str(f) for f in holding), notes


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
        try:
            positions = call.ledger.erase(text, rules, author, job.report)
        finally:
            # Queries went on meanwhile, and cached what they read under the former rules.
            scrubber.discard_caches()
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


def _with_word(root: Path, word: str) -> dict[Path, _Load]:
    """The word goes on stdin, where no `ps` shows it."""
    stdin = "\n".join({word, word.lower(), word.upper(), word.title()}).encode()
    listed = Git(root).entries(_GREP, "-f", "-", stdin=stdin, fine=(0, 1))
    paths = (root / os.fsdecode(path) for path in listed)
    return {p: functools.partial(read_limited, p, TRANSCRIPT_BYTES, within=root) for p in paths}


def _holds(file: Path, load: _Load, word: str, eraser: Eraser) -> bool:
    if eraser.mask_text(file.name) != file.name:
        return True
    with contextlib.suppress(OSError, LoregraphError):
        content = decode_text(load())
        return word.casefold() in content.casefold() and eraser.mask_text(content) != content
    return False
