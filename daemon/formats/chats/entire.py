"""Entire's checkpoints: folders in git, each with the agents' own transcripts as they then stood.

A commit names its checkpoint in a trailer.
"""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from loregraph.daemon.formats.chats.base import KnownChat, ParsedChat
from loregraph.daemon.formats.chats.records import BadRecord, decode_record, text_at
from loregraph.daemon.formats.chats.table import AGENTS, agent_format
from loregraph.events.support.dates import to_ms
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text

BRANCH = "entire/checkpoints/v1"
REFS = "refs/entire/checkpoints"
"""Since Entire 0.10, each checkpoint has a ref of its own below this."""

# A squash repeats the messages of its commits, and git indents them.
_TRAILER = re.compile(r"(?im)^[ \t]*Entire-Checkpoint:[ \t]*([0-9a-z]{12,26})[ \t]*$")
_TRANSCRIPT = re.compile(r"((?:\w\w/\w+/)?(?:\d+/)?)full\.jsonl(?:\.\d+)?")
_OPENING_CHARS = 100
_FIRST_AGENTS = ("claude", "gemini")


class Metadata(msgspec.Struct, frozen=True, array_like=True):
    session: str
    agent: str
    time_ms: int | None
    has_edits: bool


def checkpoints_in(message: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found.lower() for found in _TRAILER.findall(message)))


def saves_in(ref: str, paths: Iterable[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Of each session in each checkpoint: that checkpoint, its metadata, and its chunks."""
    folders: dict[str, list[str]] = {}
    for found in filter(None, map(_TRANSCRIPT.fullmatch, sorted(paths))):
        folders.setdefault(found[1], []).append(found[0])
    for folder, chunks in folders.items():
        parts = ref.split("/")[-1:] if ref.startswith(REFS) else folder.split("/")[:2]
        yield "".join(parts).lower(), f"{folder}metadata.json", chunks


def read_metadata(raw: bytes) -> Metadata:
    record, time_ms = {}, None
    with contextlib.suppress(BadRecord, ValueError):
        record = decode_record(decode_text(raw).encode())
        time_ms = to_ms(text_at(record, "created_at"))
    # Early releases put the day before the agent's id.
    session = re.sub(r"^\d{4}-\d\d-\d\d-", "", text_at(record, "session_id"))[:128]
    return Metadata(session, text_at(record, "agent"), time_ms, bool(record.get("files_touched")))


def opening_of(raw: bytes) -> str:
    """Alike in the saves that repeat each other. Early releases saved only what was new."""
    line = decode_text(raw[: 8 * _OPENING_CHARS]).partition("\n")[0].strip()
    # It is cached, and may hold a secret.
    return hashlib.sha256(line[:_OPENING_CHARS].encode()).hexdigest()[:16]


def joined(chunks: list[bytes]) -> bytes:
    """JSONL is cut between its lines, and a document between its messages."""
    with contextlib.suppress(BadRecord):
        whole = decode_record(chunks[0]) if chunks[1:] else {}
        if isinstance(messages := whole.get("messages"), list):
            for chunk in chunks[1:]:
                messages += decode_record(chunk).get("messages") or []
            return json.dumps(whole).encode()
    return b"\n".join(chunks)


def parse(raw: bytes, known: KnownChat, agent: str) -> ParsedChat:
    """Early releases named no agent, or mistook one of their two for the other."""
    named = [name for name in AGENTS if name in agent.lower()][:1]
    for candidate in map(agent_format, dict.fromkeys([*named, *_FIRST_AGENTS])):
        with contextlib.suppress(LoregraphError):
            if (chat := candidate.parse(raw, known)).turns:
                return replace(chat, agent=candidate.agent)
    if named:
        its = agent_format(named[0])
        return replace(its.parse(raw, known), agent=its.agent)
    return ParsedChat("", agent=agent[:40] or "An agent", unknown=["the format of its chats"])
