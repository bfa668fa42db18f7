"""git-ai's notes: who wrote which lines of a commit. Before its 1.3.4, they held the chats too."""

import contextlib
import re

import msgspec

from loregraph.daemon.formats.chats.base import KnownChat, ParsedChat
from loregraph.daemon.formats.chats.builder import ChatBuilder, ChatContext
from loregraph.daemon.formats.chats.records import (
    BadRecord,
    Record,
    decode_record,
    parts_of,
    record_at,
    text_at,
    time_of,
)
from loregraph.daemon.formats.chats.table import AGENTS, agent_format
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text
from loregraph.projections.text.requests import NOT_TYPED

REF = "refs/notes/ai"
REMOTE_REFS = "refs/notes/ai-remote"
"""git-ai fetches each remote's notes to a ref below this."""

_NOT_TYPED = (*NOT_TYPED, "# AGENTS.md instructions", "<environment_context>")
_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


class NotedChat(msgspec.Struct, frozen=True, array_like=True):
    key: str
    """What the note calls it."""
    session: str
    tool: str
    messages: int
    time_ms: int | None = None
    """Of the last."""


class Note:
    def __init__(self, raw: bytes) -> None:
        self._lines, _, rest = f"\n{decode_text(raw)}".partition("\n---\n")
        try:
            metadata = decode_record(rest.encode())
        except BadRecord as fault:
            raise LoregraphError("unreadable", f"What follows its `---` {fault}.") from None
        records = record_at(metadata, "prompts") | record_at(metadata, "sessions")
        self._records = {key: record_at(records, key) for key in records}
        self.chats = {
            key: NotedChat(
                key, session[:128], text_at(agent, "tool")[:40], len(said), _end_ms(said)
            )
            for key, record in self._records.items()
            if (session := text_at(agent := record_at(record, "agent_id"), "id"))
            for said in [_messages(record)]
        }

    def writers(self, path: str) -> list[tuple[range, NotedChat | None]]:
        """The lines of a file, as that commit numbers them. None for those that a person typed."""
        found, is_wanted = [], False
        for line in self._lines.split("\n"):
            if not line.startswith("  "):
                is_wanted = line.rstrip() in (path, f'"{path}"')
            elif is_wanted:
                key, _, ranges = line.strip().partition(" ")
                if (chat := self.chats.get(key.partition("::")[0])) or key.startswith("h_"):
                    spans = _RANGE.findall(ranges)
                    found += [(range(int(a), int(b or a) + 1), chat) for a, b in spans]
        return found

    def parse(self, key: str, known: KnownChat) -> ParsedChat:
        """A message's number stands for its line."""
        record, noted = self._records[key], self.chats[key]
        model = text_at(record_at(record, "agent_id"), "model") or None
        builder = ChatBuilder(known, context := ChatContext(session=noted.session, model=model))
        kind = None
        for context.line, message in enumerate(_messages(record), start=1):
            builder.own_time_ms = time_of(message)
            context.time_ms = builder.own_time_ms or context.time_ms
            context.started_ms = context.started_ms or context.time_ms
            text, after_call = text_at(message, "text"), kind == "tool_use"
            match kind := message.get("type"):
                case "user" if text.startswith(_NOT_TYPED) or (
                    after_call and noted.tool == "claude"
                ):
                    # Early releases took a tool's result for the user's words.
                    builder.say("tool", "output", text)
                case "user":
                    builder.prompt(text)
                case "assistant" | "plan":
                    builder.say("agent", "prose", text)
                case "thinking":
                    builder.say("agent", "thinking", text)
                case "tool_use":
                    builder.call("", text_at(message, "name"), record_at(message, "input"))
                case _:
                    builder.unknown("record", kind)
        chat = builder.finish("")
        chat.agent = agent_of(noted)
        return chat


def agent_of(chat: NotedChat) -> str:
    name = chat.tool.removeprefix("github-")
    return agent_format(name).agent if name in AGENTS else name or "An agent"


def chats_in(raw: bytes) -> list[NotedChat] | None:
    """None if it is not such a note."""
    with contextlib.suppress(LoregraphError):
        return list(Note(raw).chats.values())
    return None


def _end_ms(messages: list[Record]) -> int | None:
    return next(filter(None, map(time_of, reversed(messages))), None)


def _messages(record: Record) -> list[Record]:
    return parts_of(record.get("messages"))
