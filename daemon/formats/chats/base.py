"""What a chat format is: a store that finds its chats, and a parser that makes turns of one."""

from collections.abc import Callable, Sequence

import msgspec

from loregraph.daemon.formats.chats.stores import ChatStore
from loregraph.events.types.authored import ErasureRule
from loregraph.events.types.observed import Bookmark, TurnSeen


class KnownChat(msgspec.Struct, frozen=True):
    """What a parser is told beside a chat's bytes. It may go on from the last reading, or not."""

    file_name: str = ""
    hash: str = ""
    bookmark: Bookmark | None = None
    erased: Sequence[ErasureRule] = ()
    folder_name: str = ""
    cwd: str = ""
    """The folder in which its store says that it began, unless that has moved or gone."""


UNREAD = KnownChat()


class ParsedTurn(msgspec.Struct):
    event: TurnSeen
    first_line: int
    """Counted from 1."""
    last_line: int
    time_ms: int | None
    """The turn's own time, or else the nearest one before it."""


class ParsedChat(msgspec.Struct):
    hash: str
    """Of the content and the parser's version. If it is the known one, only its faults count."""
    turns: list[ParsedTurn] = []
    skipped: int = 0
    """How many leading turns are not in `turns`, as they lie before the known bookmark."""
    bookmark: Bookmark | None = None
    session: str | None = None
    title: str | None = None
    agent: str | None = None
    started_ms: int | None = None
    branch: str | None = None
    fault: str | None = None
    """What was wrong with a part of it."""
    unknown: list[str] = []
    """What it holds that the parser does not know, such as "record `x`". The rest was read."""


class AgentFormat(msgspec.Struct, frozen=True):
    agent: str
    """As answers name it. It is stored with each chat, so it cannot change."""
    store: Callable[[], ChatStore]
    parse: Callable[[bytes, KnownChat], ParsedChat]
    """Does no I/O. It raises `LoregraphError` if nothing can be read."""
