"""For agents that keep a chat as one document, or keep its title and times apart from it.

Their stores prepare JSONL: a heading with what is known of the chat, then a line for each message.
"""

from abc import abstractmethod
from collections.abc import Callable

import msgspec

from loregraph.daemon.formats.chats.base import UNREAD, KnownChat, ParsedChat
from loregraph.daemon.formats.chats.jsonl import JsonlParser
from loregraph.daemon.formats.chats.records import Record, moment, text_at
from loregraph.events.support.wording import flat

_HEADING = "prepared from"


def heading(source: str, **about: object) -> bytes:
    """The first line, which is not counted.

    `about` may have `session`, `title`, `started`, `model`, `branch`, `sidechain`,
    `faults` and `unknown`."""
    return line_of({_HEADING: source, **about})


def line_of(record: object) -> bytes:
    return msgspec.json.encode(record) + b"\n"


class PreparedParser(JsonlParser):
    source = ""
    """What its store's headings name."""

    @abstractmethod
    def read_message(self, record: Record) -> None: ...

    def read(self, record: Record) -> None:
        context = self.context
        if context.line > 1 or _HEADING not in record:
            self.read_message(record)
            context.started_ms = context.started_ms or context.time_ms
            return
        context.line, context.cwd = 0, self.known.cwd
        context.session = text_at(record, "session")[:128] or None
        context.title = text_at(record, "title")[:300] or None
        context.model = text_at(record, "model") or None
        context.branch = text_at(record, "branch") or None
        context.sidechain = record.get("sidechain") is True
        context.started_ms = context.time_ms = moment(record.get("started"))
        context.bad_lines, context.first_fault = record.get("faults") or (0, "")
        for what, name in record.get("unknown") or ():
            self.unknown(what, name)

    def at(self, *times: object) -> None:
        """The first of these that is a time is that of the record being read."""
        self.own_time_ms = next(filter(None, map(moment, times)), None)
        self.context.time_ms = self.own_time_ms or self.context.time_ms

    def prompt(self, text: str) -> None:
        # A title that is only the cut-off request may hold half of a secret.
        title = flat((self.context.title or "").rstrip("…."))
        if title and flat(text[:2000]).startswith(title):
            self.context.title = None
        super().prompt(text)


def parse_by_heading(*parsers: type[PreparedParser]) -> Callable[[bytes, KnownChat], ParsedChat]:
    """What has no heading is for the first."""

    def parse(raw: bytes, known: KnownChat = UNREAD) -> ParsedChat:
        named = (one for one in parsers if raw.startswith(heading(one.source)[:-2]))
        return next(named, parsers[0]).parse(raw, known)

    return parse
