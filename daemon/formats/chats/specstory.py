"""Parses a transcript into turns. It takes text and returns values: no I/O.

Resuming gives exactly what a fresh parse would. A resume point is the start of a turn that no
earlier decision looked beyond, and its heading, which those decisions did see, is checked again.
"""

import hashlib
import re

import msgspec

from loregraph.daemon.formats.chats.blocks import TurnBlocks, trim_end
from loregraph.daemon.formats.chats.boundaries import Region, Scanner, Token
from loregraph.daemon.formats.chats.header import (
    is_specstory,
    read_header,
    split_section,
    text_chars,
)
from loregraph.daemon.formats.chats.speakers import HEADINGS, Speaker, dialect_of, speaker_at
from loregraph.daemon.formats.chats.timestamps import time_in_name
from loregraph.events.types.observed import Block, Role, TurnSeen

__all__ = ["PARSER_VERSION", "ParsedTranscript", "ParsedTurn", "Resume", "parse", "time_in_name"]

PARSER_VERSION = 2
"""Raise it whenever the same text would be parsed or masked differently, so it is read again."""

# More text than this above the first speaker is somebody's writing, not a logger's boilerplate.
_PREFACE_CHARS = 300

_BLANK_OR_RULE = re.compile(r"[ \t]*+(?:---[ \t]*+)?")
_NOT_BLANK = re.compile(r"\S")
_TOOL_RESULT = re.compile(
    r"\s*+(?:\*\*Result:\*\*|\[Tool Result|<(?:task-notification|tool_use_error|tool_result)>)"
)
# What a person's own slash or shell command printed is their turn, but not their words.
_COMMAND_OUTPUT = re.compile(r"\s*+<(?:local-command|bash)-(?:stdout|stderr|caveat)>")


class ParsedTurn(msgspec.Struct, frozen=True):
    event: TurnSeen
    first_line: int
    """The speaker's line, counted from 1."""
    last_line: int
    time_ms: int | None
    """The turn's own time, or else the nearest one before it."""


class Resume(msgspec.Struct, frozen=True):
    """The start of the last settled turn, and how many turns come before it."""

    chars: int
    turns: int
    state: dict[str, str | int | None]


class ParsedTranscript(msgspec.Struct, frozen=True):
    turns: list[ParsedTurn]
    session: str | None
    title: str | None
    agent: str | None
    started_ms: int | None
    resume: Resume | None
    skipped: int = 0
    """How many leading turns are not in `turns`: those before the resume point, or none."""


class _State(msgspec.Struct, frozen=True):
    """What the text above a turn contributes to it."""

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


def parse(text: str, resume: Resume | None = None) -> ParsedTranscript:
    """Parse a whole file. Pass `resume` only if `text[: resume.chars]` is as it was."""
    if resume is not None and (resumed := _parse_rest(text, resume)) is not None:
        return resumed
    specstory = is_specstory(text)
    opening = Scanner(text, "specstory" if specstory else None)
    first = opening.first_heading()
    if first is None:
        return _parse_note(text, specstory)
    start, dialect = first.start("heading"), dialect_of(first["heading"])
    scanner = Scanner(text, dialect)
    scanner.horizon = opening.horizon
    if dialect == "exchanges" and text.find("## Exchange ", 0, start) < 0:
        # With no section above it and no answer below, `**User:** ann` is a field in a note.
        answer = text.find("**Assistant:**", start)
        if answer < 0:
            return _parse_note(text, specstory)
        scanner.horizon = max(scanner.horizon, answer)
    started_ms = read_header(text, start).started_ms
    section_ms = None if dialect == "specstory" else split_section(text, 0, start)[1]
    line = text.count("\n", 0, start) + 1
    state = _State(PARSER_VERSION, dialect, start, line, started_ms, section_ms)
    has_preface = text_chars(text, start, _PREFACE_CHARS) >= _PREFACE_CHARS
    turns = [_note(text, start, started_ms)] if has_preface else []
    return _parse_turns(text, scanner, first, state, turns, 0)


def _parse_rest(text: str, resume: Resume) -> ParsedTranscript | None:
    try:
        state = msgspec.convert(resume.state, _State)
    except msgspec.ValidationError:
        return None
    if state.version != PARSER_VERSION or state.dialect not in HEADINGS:
        return None
    scanner = Scanner(text, state.dialect)
    heading = scanner.heading_at(resume.chars)
    if heading is None or _digest(heading) != state.heading:
        return None
    return _parse_turns(text, scanner, heading, state, [], resume.turns)


def _parse_turns(
    text: str,
    scanner: Scanner,
    heading: Token | None,
    state: _State,
    turns: list[ParsedTurn],
    skipped: int,
) -> ParsedTranscript:
    line, inherited_ms, section_ms = state.line, state.inherited_ms, state.section_ms
    settled = None
    while heading is not None:
        start, body = heading.span("heading")
        if scanner.horizon <= start:
            settled = (heading, skipped + len(turns), line, inherited_ms, section_ms)
        speaker = speaker_at(text, start, body)
        if speaker.time_ms is None and section_ms is not None:
            speaker = msgspec.structs.replace(speaker, time_ms=section_ms)
        if speaker.time_ms is not None:
            inherited_ms = speaker.time_ms

        heading, regions = scanner.scan(body, speaker)
        end = following = heading.start("heading") if heading else len(text)
        if state.dialect != "specstory":
            end, section_ms = split_section(text, body, end)
        span = _Span(speaker, start, body if speaker.chars is None else start + speaker.chars, end)
        for part in _split_call(text, span, regions) if state.dialect == "work-session" else [span]:
            end = trim_end(text, part.start, part.end, _BLANK_OR_RULE)
            first_line = line + text.count("\n", start, part.start)
            line, start = first_line + text.count("\n", part.start, end), end
            event = _event(text, part, end, regions)
            turns.append(ParsedTurn(event, first_line, line, inherited_ms))
        line += text.count("\n", start, following)

    resume = None
    if settled is not None:
        heading, before, line, inherited_ms, section_ms = settled
        state = msgspec.structs.replace(
            state,
            line=line,
            inherited_ms=inherited_ms,
            section_ms=section_ms,
            heading=_digest(heading),
        )
        resume = Resume(heading.start("heading"), before, msgspec.structs.asdict(state))
    header = read_header(text, state.header_chars)
    return ParsedTranscript(
        turns, header.session, header.title, header.agent, header.started_ms, resume, skipped
    )


def _split_call(text: str, span: _Span, regions: list[Region]) -> list[_Span]:
    """A work session logs a call right under the request, with no heading for the agent."""
    if span.speaker.is_user:
        for region in regions:
            if text.startswith("**Tool:", region.start, span.end):
                call = _Span(Speaker(is_user=False), region.start, region.start, span.end)
                return [msgspec.structs.replace(span, end=region.start), call]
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
    return TurnSeen(
        role=role,
        blocks=tuple(blocks.blocks),
        time_ms=speaker.time_ms,
        sidechain=speaker.sidechain,
        model=speaker.model,
        read=tuple(dict.fromkeys(blocks.touched.read)),
        written=tuple(dict.fromkeys(blocks.touched.written)),
        commands=tuple(blocks.touched.commands),
    )


def _parse_note(text: str, specstory: bool) -> ParsedTranscript:
    header = read_header(text, len(text))
    if specstory:
        # The first heading may be half written.
        last_line = text.rfind("\n") + 1
        end = last_line if text.startswith(("_", "<"), last_line) else len(text)
        is_empty = text_chars(text, end, 1) == 0
    else:
        is_empty = not text or text.isspace()
    turns = [] if is_empty else [_note(text, len(text), header.started_ms)]
    return ParsedTranscript(
        turns, header.session, header.title, header.agent, header.started_ms, None
    )


def _note(text: str, end: int, time_ms: int | None) -> ParsedTurn:
    first = _NOT_BLANK.search(text, 0, end)
    assert first is not None
    start = text.rfind("\n", 0, first.start()) + 1
    whole = text[start : trim_end(text, start, end, _BLANK_OR_RULE)] or text[start:end].rstrip()
    first_line = text.count("\n", 0, start) + 1
    event = TurnSeen(role="note", blocks=(Block("prose", 0, whole),))
    return ParsedTurn(event, first_line, first_line + whole.count("\n"), time_ms)


def _digest(heading: Token) -> str:
    line = heading["heading"].encode(errors="surrogatepass")
    return hashlib.blake2b(line, digest_size=8).hexdigest()
