"""Parses a chat with a JSON record on each line, from its bookmark if that still holds.

A bookmark stands after the last line that added to the chat and left nothing open, so
going on from it gives exactly what a fresh parse would. Its `chars` count bytes of UTF-8.
"""

import contextlib
import copy
import hashlib
import io
from abc import ABC, abstractmethod
from collections.abc import Iterator

import msgspec

from loregraph.daemon.formats.chats.base import UNREAD, KnownChat, ParsedChat
from loregraph.daemon.formats.chats.builder import ChatBuilder, ChatContext
from loregraph.daemon.formats.chats.records import BadRecord, Record, decode_record, time_of
from loregraph.daemon.formats.chats.stores import COMPRESSED
from loregraph.events.support.files import decode_text
from loregraph.events.types.observed import Bookmark

ENDINGS = (".jsonl", f".jsonl{COMPRESSED}")


class JsonlParser(ChatBuilder, ABC):
    version: int
    """Raise it when the same bytes would be parsed or masked differently, so all is read again."""
    context_type = ChatContext

    @abstractmethod
    def read(self, record: Record) -> None:
        """Tell the builder what the record says."""

    def waiting(self) -> tuple[int, ...]:
        """How many turns a later record may still change, of each kind."""
        return (len(self.unanswered),)

    @classmethod
    def parse(cls, raw: bytes, known: KnownChat = UNREAD) -> ParsedChat:
        content, bookmark = as_utf8(raw), known.bookmark
        start, skipped = (bookmark.chars, bookmark.turns) if bookmark else (0, 0)
        hasher = hashlib.sha256(b"%d\n" % cls.version)
        hasher.update(memoryview(content)[:start])
        if bookmark and hasher.hexdigest()[:32] != bookmark.hash:
            return cls.parse(raw, msgspec.structs.replace(known, bookmark=None))

        parser = cls(known, msgspec.convert(bookmark.parser if bookmark else {}, cls.context_type))
        added_at, context, settled = start, copy.copy(parser.context), None
        (lines := io.BytesIO(content)).seek(start)
        extent = parser._extent()
        for line in lines:
            parser._read_line(line)
            if extent != (extent := parser._extent()):
                added_at, context = lines.tell(), copy.copy(parser.context)
                if not any(parser.waiting()) and line.endswith(b"\n"):
                    settled = (added_at, skipped + len(parser.turns), context)
        if settled:
            end, turns, state = settled
            hasher.update(memoryview(content)[start:end])
            bookmark = Bookmark(end, hasher.hexdigest()[:32], turns, msgspec.to_builtins(state))
            start = end
        hasher.update(memoryview(content)[start:added_at])
        # Most lines are bookkeeping, so the chat is as it was at the last that added to it.
        fault, context.unknown = _fault(parser.context), parser.context.unknown
        parser.context = context
        chat = parser.finish(hasher.hexdigest()[:32], skipped)
        chat.bookmark, chat.fault = bookmark, fault
        return chat

    def _extent(self) -> tuple[object, ...]:
        last = self.turns[-1].first_line if self.turns else 0
        return len(self.turns), last, self.waiting(), self.answers, self.context.title

    def _read_line(self, line: bytes) -> None:
        context = self.context
        context.line += 1
        if line.isspace():
            return
        try:
            record = decode_record(line)
        except BadRecord as fault:
            # With no line end, its writer is probably still at work.
            if line.endswith(b"\n"):
                context.bad_lines += 1
                context.first_fault = context.first_fault or f"Line {context.line} {fault}"
            return
        self.own_time_ms = time_of(record)
        context.time_ms = self.own_time_ms or context.time_ms
        self.read(record)


def records_with(key: str, raw: bytes) -> Iterator[Record]:
    """Those that have this key at any depth. The others are not decoded."""
    for line in as_utf8(raw).split(b"\n"):
        if f'"{key}"'.encode() in line:
            with contextlib.suppress(BadRecord):
                yield decode_record(line)


def as_utf8(raw: bytes) -> bytes:
    # Decoding would be most of the work of reading one turn more, and agents' own lines need none.
    return raw if raw.startswith(b'{"') and b"\n" in raw else decode_text(raw).encode()


def _fault(context: ChatContext) -> str | None:
    if not context.bad_lines:
        return None
    others = f" and {context.bad_lines - 1} more" if context.bad_lines > 1 else ""
    return f"{context.first_fault}. All but that line{others} was read."
