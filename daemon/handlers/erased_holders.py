"""Finds the files that still hold an erased text, and that are not ours to change."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.sources.chats.files import read_content
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.events.log.erasure import Eraser
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text

# git cannot compile a very long pattern, and would quote it in its error.
_MOST_SOUGHT_CHARS = 200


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
        files = {Path(file.location): file.root for file in self.transcripts.files}
        notes = []
        for project in self.worktrees.all():
            try:
                files |= dict.fromkeys(_with_word(project.root, word), project.root)
            except LoregraphError as error:
                notes.append(f"{project.root} was not searched for the text: {error.message}")
        holding = (file for file, root in files.items() if _holds(file, root, word, eraser))
        return sorted(map(self.call.shown, holding)), notes


def _with_word(root: Path, word: str) -> list[Path]:
    """The word goes on stdin, where no `ps` shows it."""
    listed = Git(root).run(
        *("grep", "-l", "-z", "-i", "-F", "--untracked", "--no-exclude-standard"),
        *("--no-textconv", "--no-color", "--no-recurse-submodules", "-f", "-"),
        stdin="\n".join({word, word.lower(), word.upper(), word.title()}).encode(),
        fine=(0, 1),
    )
    return [root / os.fsdecode(path) for path in listed.split(b"\0") if path]


def _holds(file: Path, root: Path | None, word: str, eraser: Eraser) -> bool:
    if eraser.mask_text(file.name) != file.name:
        return True
    with contextlib.suppress(OSError, LoregraphError):
        content = decode_text(read_content(file, root))
        return word.casefold() in content.casefold() and eraser.mask_text(content) != content
    return False
