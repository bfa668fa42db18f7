"""Reads one chat's file into events. Runs in the daemon or in a worker process."""

from pathlib import Path

import msgspec

from loregraph.daemon.formats.chats.base import KnownChat, ParsedChat
from loregraph.daemon.formats.chats.stores import BUSY
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.log.drafts import Draft, draft
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited
from loregraph.events.types.observed import Placement, TranscriptRead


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
    cwd: str = ""

    @property
    def size(self) -> int:
        return self.signature[1] if self.signature else 0

    def load(self) -> bytes:
        if self.signature is None:
            raise LoregraphError("unreadable", "It is a link that leads out of the checkout.")
        if self.agent:
            return agent_format(self.agent).store().load(self.location)
        return read_limited(Path(self.location), limits.TRANSCRIPT_BYTES, within=self.root)

    def parse(self, known: KnownChat) -> ParsedChat:
        if self.agent:
            chat = agent_format(self.agent).parse(self.load(), known)
            chat.agent = agent_format(self.agent).agent
            return chat
        # Imported here because compiling its patterns would be a tenth of a restart.
        from loregraph.daemon.formats.chats import specstory

        return specstory.parse_file(self.load(), known)


class ChatReading(msgspec.Struct, frozen=True):
    fault: str | None
    event: TranscriptRead | None = None
    """It keeps the turns before the bookmark, and places the rest. None if nothing was read."""
    turns: list[Draft] = []
    unknown: list[str] = []
    is_busy: bool = False
    """It could not be read just now."""


def read_transcript(given: tuple[TranscriptFile, KnownChat]) -> ChatReading:
    try:
        return _read(*given)
    except LoregraphError as error:
        if error.code == BUSY:
            return ChatReading(None, is_busy=True)
        cause = error.message
    except OSError as error:
        cause = f"{error.strerror}."
    except Exception as error:  # One file must not stop the others, whatever it trips.
        cause = f"loregraph could not parse it ({type(error).__name__}), which is a bug."
    return ChatReading(f"Skipped. {cause}")


def _read(file: TranscriptFile, known: KnownChat) -> ChatReading:
    turns, placements = drafted(chat := file.parse(known))
    event = TranscriptRead(
        file.checkout,
        file.path,
        chat.hash,
        kept=chat.skipped,
        placed=tuple(placements),
        session=chat.session,
        title=chat.title,
        agent=chat.agent,
        started_ms=chat.started_ms,
        bookmark=chat.bookmark,
        branch=chat.branch,
    )
    return ChatReading(chat.fault, event, turns, chat.unknown)


def drafted(chat: ParsedChat) -> tuple[list[Draft], list[Placement]]:
    """Its turns as the log would hold them, and where each one stands."""
    drafts = [draft(turn.event) for turn in chat.turns]
    return drafts, [
        Placement(made.id, turn.first_line, turn.last_line, turn.time_ms)
        for made, turn in zip(drafts, chat.turns, strict=True)
    ]
