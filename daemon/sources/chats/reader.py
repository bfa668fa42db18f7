"""Reads one transcript file into drafts. Runs in the daemon or in a worker process."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from loregraph.daemon.formats.intake import encoding_fault
from loregraph.daemon.sources.chats.files import AGENT_NAMES, read_content
from loregraph.events.log.erasure import Eraser
from loregraph.events.log.redaction import Draft, draft
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text
from loregraph.events.types.authored import ErasureRule
from loregraph.events.types.observed import Bookmark, Placement

_STRAY_NULS = 4


class Order(msgspec.Struct, frozen=True):
    """A file to read, and what the log says of it."""

    path: Path
    hash: str
    bookmark: Bookmark | None
    agent: str | None = None
    root: Path | None = None
    """The checkout that no link may lead out of."""
    erased: Sequence[ErasureRule] = ()


class Reading(msgspec.Struct, frozen=True):
    hash: str
    skipped: int
    """How many leading turns were not read again."""
    turns: list[Draft]
    placements: list[Placement]
    session: str | None
    title: str | None
    agent: str | None
    started_ms: int | None
    bookmark: Bookmark | None
    branch: str | None = None
    fault: str | None = None
    """What was wrong with a part of the file."""


def read_transcript(order: Order) -> Reading | str | None:
    """What the file holds; None if that is what the log has; or why it cannot be read."""
    try:
        if order.agent:
            return _read_jsonl(order, order.agent)
        text = decode_text(raw := read_content(order.path, order.root))
        if text.count("\0", 0, 1024) > _STRAY_NULS:
            return "It is not text."
        fault = encoding_fault(raw, text)
        del raw  # It may be large.
        if (reading := read_markdown(text, order)) and fault:
            return msgspec.structs.replace(reading, fault=f"Some letters were lost at {fault}.")
        return reading
    except LoregraphError as error:
        return error.message
    except OSError as error:
        return f"{error.strerror}."
    except Exception as error:  # One file must not stop the others, whatever it trips.
        return f"loregraph could not parse it ({type(error).__name__}), which is a bug."


def _read_jsonl(order: Order, agent: str) -> Reading:
    from loregraph.daemon.formats.chats.jsonl import parser

    parsed = parser.parse(read_content(order.path), agent, order.bookmark, Eraser(order.erased))
    turns = [draft(turn.event) for turn in parsed.turns]
    placements = [
        Placement(drafted.id, turn.first_line, turn.last_line, turn.time_ms)
        for drafted, turn in zip(turns, parsed.turns, strict=True)
    ]
    chat = parsed.context
    session = (
        (chat.session or order.path.name.partition(".")[0]) if parsed.skipped or turns else None
    )
    title = chat.title or chat.first_words
    header = (session, title, AGENT_NAMES[agent], chat.started_ms or chat.time_ms)
    rest = (parsed.bookmark, chat.branch, parsed.fault)
    return Reading(parsed.hash, parsed.skipped, turns, placements, *header, *rest)


def read_markdown(text: str, order: Order) -> Reading | None:
    # Imported here because compiling its patterns would be a tenth of a restart.
    from loregraph.daemon.formats.chats import specstory

    def hashed(part: str) -> str:
        # With the parser's version in it, a better parser reads every file again.
        return hashlib.sha256(b"%d\n%b" % (specstory.PARSER_VERSION, part.encode())).hexdigest()[
            :32
        ]

    if (text_hash := hashed(text)) == order.hash:
        return None
    mark, resume = order.bookmark, None
    if mark is not None and hashed(text[: mark.chars]) == mark.hash:
        resume = specstory.Resume(mark.chars, mark.turns, mark.parser)
    parsed = specstory.parse(text, resume)
    turns = [draft(turn.event) for turn in parsed.turns]
    placements = [
        Placement(drafted.id, turn.first_line, turn.last_line, turn.time_ms)
        for drafted, turn in zip(turns, parsed.turns, strict=True)
    ]
    bookmark = None
    if point := parsed.resume:
        bookmark = Bookmark(point.chars, hashed(text[: point.chars]), point.turns, point.state)
    started_ms = parsed.started_ms or specstory.time_in_name(order.path.name)
    header = (parsed.session, parsed.title, parsed.agent, started_ms)
    return Reading(text_hash, parsed.skipped, turns, placements, *header, bookmark)
