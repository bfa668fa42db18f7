"""Parses a JSONL chat, from its bookmark if that still holds. Takes bytes and returns values.

A bookmark stands after the last line that added to the chat and left nothing open, so
going on from it gives exactly what a fresh parse would. Its `chars` count bytes of UTF-8.
"""

import copy
import hashlib
from collections.abc import Iterator

import msgspec

from loregraph.daemon.formats.chats.jsonl import claude, codex
from loregraph.daemon.formats.chats.jsonl.chat import Chat, Context, Said
from loregraph.daemon.formats.chats.jsonl.records import BadLine, as_utf8, decode_line, time_of
from loregraph.events.log.erasure import Eraser
from loregraph.events.types.observed import Bookmark

PARSER_VERSION = 3
"""Raise it whenever the same bytes would be parsed or masked differently, so all is read again."""

_READERS = {"claude": claude.read_record, "codex": codex.read_record}


class ParsedChat(msgspec.Struct, frozen=True):
    hash: str
    """Of the file up to the last line that added to the chat: most lines are bookkeeping."""
    skipped: int
    turns: list[Said]
    context: Context
    """As it was at that line."""
    bookmark: Bookmark | None
    fault: str | None


def parse(
    raw: bytes, agent: str, bookmark: Bookmark | None = None, eraser: Eraser | None = None
) -> ParsedChat:
    content = as_utf8(raw)
    start = bookmark.chars if bookmark else 0
    hasher = hashlib.sha256(b"%d\n" % PARSER_VERSION)
    hasher.update(memoryview(content)[:start])
    if bookmark and hasher.hexdigest()[:32] != bookmark.hash:
        return parse(raw, agent, None, eraser)

    def hash_to(end: int) -> str:
        longer = hasher.copy()
        longer.update(memoryview(content)[start:end])
        return longer.hexdigest()[:32]

    skipped = bookmark.turns if bookmark else 0
    chat = Chat(msgspec.convert(bookmark.parser, Context) if bookmark else Context(), eraser)
    added_at, context, settled = start, copy.copy(chat.context), None
    for line, end in _lines(content, start):
        before = _extent(chat)
        _read_line(chat, line, agent)
        if _extent(chat) != before:
            added_at, context = end, copy.copy(chat.context)
            if not (chat.unanswered or chat.queued) and line.endswith(b"\n"):
                settled = (end, skipped + len(chat.turns), context)
    if settled:
        end, turns, state = settled
        bookmark = Bookmark(end, hash_to(end), turns, msgspec.to_builtins(state))
    fault = _fault(chat.context)
    return ParsedChat(hash_to(added_at), skipped, chat.turns, context, bookmark, fault)


def _lines(content: bytes, start: int) -> Iterator[tuple[bytes, int]]:
    while start < len(content):
        end = content.find(b"\n", start) + 1 or len(content)
        yield content[start:end], end
        start = end


def _extent(chat: Chat) -> tuple[object, ...]:
    last = chat.turns[-1].first_line if chat.turns else 0
    return len(chat.turns), last, len(chat.unanswered), len(chat.queued), chat.context.title


def _read_line(chat: Chat, line: bytes, agent: str) -> None:
    context = chat.context
    context.line += 1
    if line.isspace():
        return
    try:
        record = decode_line(line)
    except BadLine as fault:
        # With no line end, its writer is probably still at work.
        if line.endswith(b"\n"):
            context.bad_lines += 1
            context.first_fault = context.first_fault or f"Line {context.line} {fault}"
        return
    chat.own_time_ms = time_of(record)
    context.time_ms = chat.own_time_ms or context.time_ms
    _READERS[agent](chat, record)


def _fault(context: Context) -> str | None:
    if not context.bad_lines:
        return None
    others = f" and {context.bad_lines - 1} more" if context.bad_lines > 1 else ""
    return f"{context.first_fault}. All but that line{others} was read."
