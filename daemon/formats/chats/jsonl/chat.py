"""Collects the turns of one file. A call and its result are one turn, as in SpecStory's files.

A turn holds nothing of its place in the file, so a fork's copy of it is the same event.
"""

import msgspec

from loregraph.daemon.formats.chats.blocks import MAX_OUTPUT_CHARS, MAX_TURN_CHARS, head_and_tail
from loregraph.daemon.formats.chats.jsonl.calls import Call
from loregraph.events.log.erasure import Eraser
from loregraph.events.secrets import mask_secrets
from loregraph.events.types.observed import Block, BlockKind, Role, TurnSeen

_TITLE_CHARS = 70


class Context(msgspec.Struct, omit_defaults=True):
    """What the lines above a record contribute to it. A bookmark holds one."""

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
    # The rest is Codex's.
    forked_ms: int | None = None
    has_turn_ids: bool = False
    last_prompt: str = ""
    prompt_layer: str = ""
    prose_layer: str = ""
    thinking_layer: str = ""
    calls_directly: bool = False


class Said(msgspec.Struct, eq=False):
    event: TurnSeen
    first_line: int
    last_line: int
    time_ms: int | None


class Queued(msgspec.Struct, eq=False):
    """What was typed while the agent worked. A later record may deliver it, and take its place."""

    text: str
    turns: list[Said]
    is_taken: bool = False


class Chat:
    def __init__(self, context: Context, eraser: Eraser | None = None) -> None:
        self._eraser = eraser or Eraser(())
        self.queued: list[Queued] = []
        self.context = context
        self.turns: list[Said] = []
        self.unanswered: dict[str, Said] = {}
        self.own_time_ms: int | None = None
        """The time written on the record being read."""

    def say(self, role: Role, kind: BlockKind, text: str) -> None:
        if text := text.strip():
            self._add(TurnSeen(role, _blocks(kind, 0, text)))

    def prompt(self, text: str) -> None:
        if text.strip() and not self.context.sidechain:
            # A call that was interrupted is never answered, and must not hold the bookmark back.
            self.unanswered.clear()
        self.say("user", "prose", text)
        if not (self.context.first_words or self.context.muted or text.startswith("/")):
            # Masked before it is cut, as a part of a secret is not recognised.
            opening = mask_secrets(text[: 100 * _TITLE_CHARS])
            self.context.first_words = _first_words(self._eraser.mask_text(opening))

    def call(self, call_id: str, call: Call, role: Role = "agent") -> None:
        touched = {"read": call.read, "written": call.written, "commands": call.commands}
        event = msgspec.structs.replace(TurnSeen(role, _blocks("call", 0, call.text)), **touched)
        if said := self._add(event):
            self.unanswered[call_id] = said

    def answer(self, call_id: str, output: str, *, failed: bool = False) -> None:
        output = output.strip("\r\n").rstrip()
        if (said := self.unanswered.pop(call_id, None)) is None:
            self.say("tool", "output", output)
            return
        event, last = said.event, said.event.blocks[-1]
        printed = _blocks("output", last.offset + last.text.count("\n") + 1, output)
        said.last_line = self.context.line
        said.event = msgspec.structs.replace(
            event, blocks=event.blocks + printed, written=() if failed else event.written
        )

    def withdraw(self, call_id: str) -> None:
        self.turns.remove(self.unanswered.pop(call_id))

    def unqueue(self, queued: Queued) -> None:
        self.queued.remove(queued)
        self.turns[:] = [said for said in self.turns if said not in queued.turns]

    def _add(self, event: TurnSeen) -> Said | None:
        context = self.context
        if context.muted:
            return None
        model = context.model if event.role == "agent" else None
        event = msgspec.structs.replace(
            event, time_ms=self.own_time_ms, sidechain=context.sidechain, model=model
        )
        self.turns.append(Said(event, context.line, context.line, context.time_ms))
        return self.turns[-1]


def without_tags(text: str, tags: tuple[str, ...]) -> str:
    """Leave out each of these elements. One that is never closed is somebody's mention of it."""
    for tag in tags if "</" in text else ():
        *closed, rest = text.split(f"</{tag}>")
        kept = (piece.partition(f"<{tag}>") for piece in closed)
        text = "".join(before if opened else f"{before}</{tag}>" for before, opened, _ in kept)
        text += rest
    return text


def _first_words(text: str) -> str | None:
    words = text[:_TITLE_CHARS].split()
    return " ".join(words[:-1] if len(text) > _TITLE_CHARS else words) or None


def _blocks(kind: BlockKind, offset: int, text: str) -> tuple[Block, ...]:
    text = text.replace("\r\n", "\n")
    room = MAX_OUTPUT_CHARS if kind == "output" else MAX_TURN_CHARS
    pieces = [(0, len(text))] if len(text) <= room else head_and_tail(text, 0, len(text), room)
    return tuple(
        Block(kind, offset + text.count("\n", 0, start), text[start:end])
        for start, end in pieces
        if start < end
    )
