"""Builds turns from what an agent's records say, and bounds their size.

A call and its result are one turn, as in SpecStory's files. A turn holds nothing of its place in
the file, so a fork's copy of it is the same event.
"""

import msgspec
from msgspec.structs import replace

from loregraph.daemon.formats.chats import tools
from loregraph.daemon.formats.chats.base import KnownChat, ParsedChat, ParsedTurn
from loregraph.daemon.formats.chats.records import Record
from loregraph.events.log.erasure import Eraser
from loregraph.events.secrets import mask_secrets
from loregraph.events.types.observed import Block, BlockKind, Role, TurnSeen
from loregraph.projections.text.fences import fenced

HOOK_MARK = "[loregraph]"
"""What our hooks tell an agent begins so."""
MAX_OUTPUT_CHARS = 32 * 1024
MAX_TURN_CHARS = 1024 * 1024
_TITLE_CHARS = 70
_MOST_UNKNOWN = 10


class ChatContext(msgspec.Struct, omit_defaults=True):
    """What the records above one contribute to it. A bookmark holds it; a format may add fields."""

    line: int = 0
    time_ms: int | None = None
    session: str | None = None
    title: str | None = None
    first_words: str | None = None
    """They name a chat that has no title."""
    started_ms: int | None = None
    branch: str | None = None
    model: str | None = None
    cwd: str = ""
    sidechain: bool = False
    muted: bool = False
    """What is said now is no part of the chat."""
    bad_lines: int = 0
    first_fault: str = ""
    unknown: str = ""
    """A line for each thing that the parser does not know."""


class ChatBuilder:
    """A format moves `context` along its records, and tells what each one says."""

    def __init__(self, known: KnownChat, context: ChatContext) -> None:
        self.known, self._eraser = known, Eraser(known.erased)
        self.context = context
        self.turns: list[ParsedTurn] = []
        self.unanswered: dict[str, ParsedTurn] = {}
        self.calls: dict[str, tuple[str, Record]] = {}
        """The tool and the arguments of each."""
        self.answers = 0
        self.own_time_ms: int | None = None
        """The time written on the record being read."""

    def say(self, role: Role, kind: BlockKind, text: str) -> None:
        if text := text.strip():
            self._add(TurnSeen(role, _blocks(kind, 0, text)))

    def prompt(self, text: str) -> None:
        if text.lstrip().startswith(HOOK_MARK):
            return
        if text.strip() and not self.context.sidechain:
            # A call that was interrupted is never answered, and must not hold the bookmark back.
            self.unanswered.clear()
        self.say("user", "prose", text)
        if not (self.context.first_words or self.context.muted or text.startswith("/")):
            # Masked before it is cut, as a part of a secret is not recognised.
            opening = mask_secrets(text[: 100 * _TITLE_CHARS])
            self.context.first_words = _first_words(self._eraser.mask_text(opening))

    def reply(self, words: object, to: str = "") -> None:
        """The user's words in a tool's result: their answer to a question, or why they refused."""
        given = words if isinstance(words, list) else [words]
        text = ", ".join(word for word in given if isinstance(word, str)).strip()
        last = self.turns[-1].event if self.turns else None
        # One reason refuses all the calls that were waiting.
        is_repeated = not to and last is not None and (last.role, last.text) == ("user", text)
        if text and not is_repeated and not text.startswith(HOOK_MARK):
            self.say("agent", "prose", to)
            self.say("user", "prose", text)

    def call(self, call_id: str, name: str, arguments: Record, role: Role = "agent") -> None:
        text, touched = tools.describe(name, arguments, self.context.cwd)
        if turn := self._add(touched.turn(role, _blocks("call", 0, text))):
            self.unanswered[call_id], self.calls[call_id] = turn, (name, arguments)

    def restate(self, call_id: str, details: str) -> None:
        """Put these in place of all but the first line of a call that waits for its answer."""
        if turn := self.unanswered.get(call_id):
            head = turn.event.blocks[0].text.partition("\n")[0]
            text = f"{head}\n\n{details}".rstrip()
            turn.event = replace(turn.event, blocks=_blocks("call", 0, text))

    def show_diff(self, call_id: str, diff: str) -> None:
        """The unified diff that an edit made has whole lines, as its commit will."""
        turn, (_, found, hunks) = self.unanswered.get(call_id), f"\n{diff}".partition("\n@@")
        names_file = turn and turn.event.blocks[0].text.partition("\n")[0].endswith("`")
        if turn and found and turn.event.written and names_file:
            self.restate(call_id, fenced("diff", f"@@{hunks}".rstrip("\n")))

    def answer(
        self, call_id: str, output: str, *, failed: bool = False, exit_code: object = None
    ) -> None:
        if exit_code:
            # In Claude Code's words, so that a failure looks the same whichever agent met it.
            output, failed = f"Exit code {exit_code}\n{output}", True
        # That a command passed in silence is known, and is not the same as a lost result.
        output = output.strip("\r\n").rstrip() or ("(no output)" if exit_code == 0 else "")
        self.answers += 1
        if (turn := self.unanswered.pop(call_id, None)) is None:
            self.say("tool", "output", output)
            return
        event = turn.event
        blocks = tuple(block for block in event.blocks if block.kind == "call")
        blocks += _blocks("output", blocks[-1].offset + blocks[-1].text.count("\n") + 1, output)
        turn.last_line = self.context.line
        turn.event = replace(event, blocks=blocks, written=() if failed else event.written)

    def unknown(self, what: str, name: object) -> None:
        """Report a "record", "part" or "version" that is passed over, and is no known bookkeeping.

        `status` has one entry for all of an agent's chats.
        """
        is_name = len(str(name)) <= 60 and str(name).isprintable()
        entry = f"{what} `{name}`" if name and is_name else f"{what} with no name"
        entries = self.context.unknown.splitlines()
        if entry not in entries and len(entries) < _MOST_UNKNOWN:
            self.context.unknown += f"{entry}\n"

    def finish(self, content_hash: str, skipped: int = 0) -> ParsedChat:
        context, chat = self.context, ParsedChat(content_hash, self.turns, skipped)
        if skipped or self.turns:
            chat.session = context.session or self.known.file_name.partition(".")[0]
        chat.title, chat.branch = context.title or context.first_words, context.branch
        chat.started_ms = context.started_ms or context.time_ms
        chat.unknown = context.unknown.splitlines()
        return chat

    def _add(self, event: TurnSeen) -> ParsedTurn | None:
        context = self.context
        if context.muted:
            return None
        model = context.model if event.role == "agent" else None
        event = replace(event, time_ms=self.own_time_ms, sidechain=context.sidechain, model=model)
        self.turns.append(ParsedTurn(event, context.line, context.line, context.time_ms))
        return self.turns[-1]


def head_and_tail(text: str, start: int, end: int, room: int) -> list[tuple[int, int]]:
    """All of `text[start:end]`, or about `room` characters of it. A tail begins a line."""
    if end - start <= room:
        return [(start, end)] if start < end else []
    tail_room = room // 4
    head_end = _cut(text, start, start + room - tail_room)
    tail = text.find("\n", end - tail_room - 1, end) + 1 or text.rfind("\n", head_end, end) + 1
    pieces = [(start, head_end)]
    if tail > head_end:
        tail_end = end if end - tail <= tail_room else _cut(text, tail, tail + tail_room)
        pieces.append((tail, tail_end))
    return [(first, last) for first, last in pieces if first < last]


def _cut(text: str, start: int, limit: int) -> int:
    """Prefer a cut between lines, then words: half of a credential would escape masking."""
    for separator in '\n ,"':
        if (found := text.rfind(separator, (start + limit) // 2, limit)) >= 0:
            return found
    return limit


def _first_words(text: str) -> str | None:
    words = text[:_TITLE_CHARS].split()
    return " ".join(words[:-1] if len(text) > _TITLE_CHARS else words) or None


def _blocks(kind: BlockKind, offset: int, text: str) -> tuple[Block, ...]:
    text = text.replace("\r\n", "\n") if "\r" in text else text
    room = MAX_OUTPUT_CHARS if kind == "output" else MAX_TURN_CHARS
    if 0 < len(text) <= room:
        return (Block(kind, offset, text),)
    return tuple(
        Block(kind, offset + text.count("\n", 0, start), text[start:end])
        for start, end in head_and_tail(text, 0, len(text), room)
    )
