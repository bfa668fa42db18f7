"""Lists the transcript files of a `.specstory/history` folder, and reads a chat's bytes."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from loregraph.daemon.formats.chats.table import AGENTS, agent_format
from loregraph.daemon.git.runner import decode_name
from loregraph.events.support import limits
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.paths import Project, stays_inside

AGENT_NAMES = {name: agent_format(name).agent for name in AGENTS}


class TranscriptFile(msgspec.Struct, frozen=True):
    checkout: str
    path: str
    """Relative to the checkout's root; absolute for an agent's own file."""
    location: str
    signature: tuple[int, ...] | None
    """None for a link that may not be followed."""
    agent: str | None = None
    """The name of its format, if it is an agent's own."""
    root: Path | None = None
    """Of the checkout, if the file is in it."""

    @property
    def size(self) -> int:
        return self.signature[1] if self.signature else 0

    def load(self) -> bytes:
        if self.agent:
            return agent_format(self.agent).store().load(self.location)
        return read_limited(Path(self.location), limits.TRANSCRIPT_BYTES, within=self.root)


def list_transcripts(project: Project, history: str) -> Iterator[TranscriptFile]:
    def found(location: str, mark: tuple[int, ...] | None) -> TranscriptFile:
        path = decode_name(os.fsencode(location.removeprefix(f"{project.root}/")))
        return TranscriptFile(project.checkout, path, location, mark, root=project.root)

    if not stays_inside(project.root, Path(history)):
        yield found(history, None)
        return
    for folder, _, names in os.walk(history):
        for name in names:
            # Editors and SpecStory save through hidden files, or ones with another ending.
            if name.startswith(".") or not name.lower().endswith((".md", ".markdown")):
                continue
            location = f"{folder}/{name}"
            if os.path.islink(location) and not stays_inside(project.root, Path(location)):
                yield found(location, None)
            elif mark := signature(location):
                yield found(location, mark)


def read_content(path: Path, root: Path | None = None) -> bytes:
    if root is None:
        return agent_format(AGENTS[0]).store().load(str(path))
    return read_limited(path, limits.TRANSCRIPT_BYTES, within=root)
