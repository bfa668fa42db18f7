"""Who wrote some blamed lines, as git-ai's notes have it."""

import contextlib
from collections.abc import Mapping

from msgspec.structs import replace

from loregraph.daemon.formats.chats import git_ai
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.limits import TRANSCRIPT_BYTES
from loregraph.events.support.sequences import grouped_by
from loregraph.projections.queries.why import Blamed, Writer

_MOST_NOTES = 20


def with_writers(git: Git, notes: Mapping[str, str], blamed: list[Blamed]) -> list[Blamed]:
    """`notes` has the blob of each commit's note."""
    noted = (line for line in blamed if line.is_asked and line.commit in notes)
    by_blob = grouped_by(noted, lambda line: notes[line.commit or ""])
    blobs = sorted(by_blob, key=lambda blob: -len(by_blob[blob]))[:_MOST_NOTES]
    writers: dict[int, Writer] = {}
    for blob, raw in read_blobs(git, blobs, TRANSCRIPT_BYTES):
        # `status` lists a note that cannot be read.
        with contextlib.suppress(LoregraphError):
            note = git_ai.Note(raw if isinstance(raw, bytes) else b"")
            for path, lines in grouped_by(by_blob[blob], lambda line: line.path).items():
                for span, chat in note.writers(path):
                    writer = Writer(chat.session, git_ai.agent_of(chat)) if chat else Writer()
                    writers |= {line.line: writer for line in lines if line.origin in span}
    return [replace(line, writer=writers.get(line.line)) for line in blamed]
