"""Finds the files that still hold an erased text, and that are not ours to change."""

import contextlib
import functools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.events.log.erasure import Eraser
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.limits import TRANSCRIPT_BYTES

# git cannot compile a very long pattern, and would quote it in its error.
_MOST_SOUGHT_CHARS = 200
_GREP = (
    "grep -lziF --untracked --no-exclude-standard --no-textconv --no-color --no-recurse-submodules"
)
_Load = Callable[[], bytes]


@dataclass
class Holders:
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
        return sorted(map(self.call.shown, holding)), notes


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
