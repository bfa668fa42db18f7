"""Lists the transcript files of a `.specstory/history` folder, and reads a chat's bytes."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from loregraph.daemon.git.runner import decode_name
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.paths import Project, stays_inside

AGENT_NAMES = {"claude": "Claude Code", "codex": "Codex CLI"}
COMPRESSED = ".zst"


class TranscriptFile(msgspec.Struct, frozen=True):
    checkout: str
    path: str
    """Relative to the checkout's root; absolute for an agent's own file."""
    location: str
    signature: tuple[int, ...] | None
    """None for a link that may not be followed."""
    agent: str | None = None
    """Whose JSONL it is."""
    root: Path | None = None
    """Of the checkout, if the file is in it."""

    @property
    def size(self) -> int:
        return self.signature[1] if self.signature else 0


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
    """`root` is the checkout that no link may lead out of."""
    raw = read_limited(path, limits.TRANSCRIPT_BYTES, within=root)
    if path.suffix.lower() != COMPRESSED:
        return raw
    if (
        len(content := unpacked(io.BytesIO(raw), limits.TRANSCRIPT_BYTES + 1))
        > limits.TRANSCRIPT_BYTES
    ):
        most = limits.TRANSCRIPT_BYTES // limits.MB
        raise LoregraphError("too_large", f"Unpacked, it is over the limit of {most} MB.")
    return content


def unpacked(file: BinaryIO, most_bytes: int) -> bytes:
    import zstandard

    reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    chunks, left = [], most_bytes
    try:
        while left and (chunk := reader.read(min(left, limits.MB))):
            chunks.append(chunk)
            left -= len(chunk)
    except zstandard.ZstdError as error:
        raise LoregraphError("unreadable", f"It cannot be unpacked: {error}.") from error
    return b"".join(chunks)
