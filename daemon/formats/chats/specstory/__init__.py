"""The markdown chats of `.specstory/history`, as SpecStory and UKB's logger write them.

Going on from a bookmark gives exactly what a fresh parse would. It stands at the start of a turn
that no earlier decision looked beyond, whose heading those decisions saw, so that is checked again.
"""

import hashlib
import re

import msgspec
from msgspec.structs import asdict, replace

from loregraph.daemon.formats.chats.base import UNREAD, KnownChat, ParsedChat, ParsedTurn
from loregraph.daemon.formats.chats.specstory import header
from loregraph.daemon.formats.chats.specstory.blocks import TurnBlocks, trim_end
from loregraph.daemon.formats.chats.specstory.boundaries import Region, Scanner, Token
from loregraph.daemon.formats.chats.specstory.speakers import (
    HEADINGS,
    Speaker,
    dialect_of,
    speaker_at,
)
from loregraph.daemon.formats.chats.specstory.timestamps import time_in_name
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, encoding_fault
from loregraph.events.types.observed import Block, Bookmark, Role, TurnSeen

PARSER_VERSION = 3
"""Raise it whenever the same text would be parsed or masked differently, so it is read again."""

# More text than this above the first speaker is somebody's writing, not a logger's boilerplate.
_PREFACE_CHARS = 300
_STRAY_NULS = 4

_BLANK_OR_RULE = re.compile(r"[ \t]*+(?:---[ \t]*+)?")
_TOOL_RESULT = re.compile(
    r"\s*+(?:\*\*Result:\*\*|\[Tool Result|<(?:task-notification|tool_use_error|tool_result)>)"
)
# What a person's own slash or shell command printed is their turn, but not their words.
_COMMAND_OUTPUT = re.compile(r"\s*+<(?:local-command|bash)-(?:stdout|stderr|caveat)>")


class _State(msgspec.Struct):
    """What the text above a turn contributes to it. A bookmark holds it."""

    version: int
    dialect: str
    header_chars: int
    line: int
    inherited_ms: int | None
    section_ms: int | None
    heading: str = ""
    """A digest of the turn's first line."""


class _Span(msgspec.Struct, frozen=True, gc=False):
    """Where a turn's heading and its body start, and where the turn must end."""

    speaker: Speaker
    start: int
    body: int
    end: int


def parse_file(raw: bytes, known: KnownChat = UNREAD) -> ParsedChat:
    text = decode_text(raw)
    if text.count("\0", 0, 1024) > _STRAY_NULS:
        raise LoregraphError("unreadable", "It is not text.")
    fault = encoding_fault(raw)
    del raw  # It may be large.
    chat = parse(text, known)
    chat.fault = fault and f"Some letters were lost at {fault}."
    return chat


def parse(text: str, known: KnownChat = UNREAD) -> ParsedChat:
    if (text_hash := _hash(text)) == known.hash:
        return ParsedChat(text_hash)
    chat = (known.bookmark and _parse_rest(text, known.bookmark)) or _parse_whole(text)
    return replace(
        chat, hash=text_hash, started_ms=chat.started_ms or time_in_name(known.file_name)
    )


def _parse_whole(text: str) -> ParsedChat:
    opening = Scanner(text, "specstory" if header.is_specstory(text) else None)
    if (first := opening.first_heading()) is None:
        return _parse_note(text)
    start, dialect = first.start("heading"), dialect_of(first["heading"])
    scanner = Scanner(text, dialect)
    scanner.horizon = opening.horizon
    if dialect == "exchanges" and text.find("## Exchange ", 0, start) < 0:
        # With no section above it and no answer below, `**User:** ann` is a field in a note.
        answer = text.find("**Assistant:**", start)
        if answer < 0:
            return _parse_note(text)
        scanner.horizon = max(scanner.horizon, answer)
    chat = header.read_header(text, start)
    if header.text_chars(text, start, _PREFACE_CHARS) >= _PREFACE_CHARS:
        chat.turns.append(_note(text, start, chat.started_ms))
    section_ms = None if dialect == "specstory" else header.split_section(text, 0, start)[1]
    line = text.count("\n", 0, start) + 1
    state = _State(PARSER_VERSION, dialect, start, line, chat.started_ms, section_ms)
    return _with_turns(chat, text, scanner, first, state)


def _parse_rest(text: str, bookmark: Bookmark) -> ParsedChat | None:
    """None if the bookmark no longer holds."""
    try:
        state = msgspec.convert(bookmark.parser, _State)
    except msgspec.ValidationError:
        return None
    if state.dialect not in HEADINGS or _hash(text[: bookmark.chars]) != bookmark.hash:
        return None
    scanner = Scanner(text, state.dialect)
    heading = scanner.heading_at(bookmark.chars)
    if state.version != PARSER_VERSION or heading is None or _digest(heading) != state.heading:
        return None
    chat = replace(header.read_header(text, state.header_chars), skipped=bookmark.turns)
    return _with_turns(chat, text, scanner, heading, state)


def _with_turns(
    chat: ParsedChat, text: str, scanner: Scanner, heading: Token | None, state: _State
) -> ParsedChat:
    settled = None
    while heading is not None:
        start, body = heading.span("heading")
        if scanner.horizon <= start:
            settled = (heading, chat.skipped + len(chat.turns), replace(state))
        speaker = speaker_at(text, start, body)
        if speaker.time_ms is None and state.section_ms is not None:
            speaker = replace(speaker, time_ms=state.section_ms)
        if speaker.time_ms is not None:
            state.inherited_ms = speaker.time_ms

        heading, regions = scanner.scan(body, speaker)
        end = following = heading.start("heading") if heading else len(text)
        if state.dialect != "specstory":
            end, state.section_ms = header.split_section(text, body, end)
        span = _Span(speaker, start, body if speaker.chars is None else start + speaker.chars, end)
        for part in _split_call(text, span, regions) if state.dialect == "work-session" else [span]:
            end = trim_end(text, part.start, part.end, _BLANK_OR_RULE)
            first_line = state.line + text.count("\n", start, part.start)
            state.line, start = first_line + text.count("\n", part.start, end), end
            event = _event(text, part, end, regions)
            chat.turns.append(ParsedTurn(event, first_line, state.line, state.inherited_ms))
        state.line += text.count("\n", start, following)

    if settled is not None:
        heading, turns, state = settled
        chars, state.heading = heading.start("heading"), _digest(heading)
        chat.bookmark = Bookmark(chars, _hash(text[:chars]), turns, asdict(state))
    return chat


def _split_call(text: str, span: _Span, regions: list[Region]) -> list[_Span]:
    """A work session logs a call right under the request, with no heading for the agent."""
    if span.speaker.is_user:
        for region in regions:
            if text.startswith("**Tool:", region.start, span.end):
                call = _Span(Speaker(is_user=False), region.start, region.start, span.end)
                return [replace(span, end=region.start), call]
    return [span]


def _event(text: str, span: _Span, end: int, regions: list[Region]) -> TurnSeen:
    speaker, blocks = span.speaker, TurnBlocks(text, span.start)
    role: Role
    if not speaker.is_user:
        role = "agent"
        blocks.add_answer(span.body, end, regions)
    elif _TOOL_RESULT.match(text, span.body, end):
        role = "tool"
        blocks.add("output", span.body, end)
    else:
        role = "user"
        printed = _COMMAND_OUTPUT.match(text, span.body, end)
        blocks.add("output" if printed else "prose", span.body, end)
    turn = blocks.touched.turn(role, tuple(blocks.blocks))
    return replace(turn, time_ms=speaker.time_ms, sidechain=speaker.sidechain, model=speaker.model)


def _parse_note(text: str) -> ParsedChat:
    chat = header.read_header(text, len(text))
    if header.is_specstory(text):
        # The first heading may be half written.
        last_line = text.rfind("\n") + 1
        end = last_line if text.startswith(("_", "<"), last_line) else len(text)
        is_empty = header.text_chars(text, end, 1) == 0
    else:
        is_empty = not text or text.isspace()
    return chat if is_empty else replace(chat, turns=[_note(text, len(text), chat.started_ms)])


def _note(text: str, end: int, time_ms: int | None) -> ParsedTurn:
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    whole = text[start : trim_end(text, start, end, _BLANK_OR_RULE)] or text[start:end].rstrip()
    first_line = text.count("\n", 0, start) + 1
    event = TurnSeen(role="note", blocks=(Block("prose", 0, whole),))
    return ParsedTurn(event, first_line, first_line + whole.count("\n"), time_ms)


def _digest(heading: Token) -> str:
    return hashlib.blake2b(heading["heading"].encode(), digest_size=8).hexdigest()


def _hash(text: str) -> str:
    return hashlib.sha256(b"%d\n%b" % (PARSER_VERSION, text.encode())).hexdigest()[:32]
