"""Reads one transcript file into drafts. Runs in the daemon or in a worker process."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from loregraph.daemon.formats.chats.base import KnownChat, ParsedChat
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.daemon.sources.chats.files import TranscriptFile
from loregraph.events.log.redaction import Draft, draft
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.authored import ErasureRule
from loregraph.events.types.observed import Bookmark, Placement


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
    """What the file holds, or why it cannot be read."""
    # Imported here because compiling its patterns would be a tenth of a restart.
    from loregraph.daemon.formats.chats import specstory

    known = KnownChat(order.path.name, order.hash, order.bookmark, order.erased)
    file = TranscriptFile("", "", str(order.path), None, order.agent, order.root)
    try:
        if not order.agent:
            return _reading(specstory.parse_file(file.load(), known))
        chat = agent_format(order.agent).parse(file.load(), known)
        chat.agent = agent_format(order.agent).agent
        return _reading(chat)
    except LoregraphError as error:
        return error.message
    except OSError as error:
        return f"{error.strerror}."
    except Exception as error:  # One file must not stop the others, whatever it trips.
        return f"loregraph could not parse it ({type(error).__name__}), which is a bug."


def drafted(chat: ParsedChat) -> tuple[list[Draft], list[Placement]]:
    """Its turns as the log would hold them, and where each one stands."""
    drafts = [draft(turn.event) for turn in chat.turns]
    return drafts, [
        Placement(made.id, turn.first_line, turn.last_line, turn.time_ms)
        for made, turn in zip(drafts, chat.turns, strict=True)
    ]


def _reading(chat: ParsedChat) -> Reading:
    turns, placements = drafted(chat)
    return Reading(**{**msgspec.structs.asdict(chat), "turns": turns, "placements": placements})


def read_markdown(text: str, order: Order) -> Reading | None:
    from loregraph.daemon.formats.chats import specstory

    chat = specstory.parse(text, KnownChat(order.path.name, order.hash))
    return None if chat.hash == order.hash else _reading(chat)
