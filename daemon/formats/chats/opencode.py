"""OpenCode's chats, which it calls sessions. The parser is handed a line for each part."""

import glob
import os
import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from loregraph.daemon.formats.chats import jsonl
from loregraph.daemon.formats.chats.base import AgentFormat, KnownChat, ParsedChat
from loregraph.daemon.formats.chats.builder import HOOK_MARK
from loregraph.daemon.formats.chats.databases import ChatDatabases, Mark
from loregraph.daemon.formats.chats.records import Record, embedded, parts_of, record_at, text_at
from loregraph.daemon.formats.chats.stores import chosen_folder
from loregraph.events.support.files import decode_text

# Measuring the parts would read them all.
_USUAL_PART_BYTES = 2000
_PARTS_AT_WORK = 50
_BOOKKEEPING = (
    "step-start",
    "step-finish",
    "snapshot",
    "patch",
    "file",
    "agent",
    "compaction",
    "retry",
)
_UNTITLED = ("New session - ", "Child session - ")
_REASON = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
# As `opencode run` passes on an argument that has spaces.
_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"')
_LAST_MS = 2**42


class _Sessions(ChatDatabases):
    time_query = "SELECT time_updated FROM session WHERE id = ?"

    def __init__(self) -> None:
        super().__init__()
        self._folder = os.path.realpath(
            chosen_folder("XDG_DATA_HOME", "~/.local/share") + "/opencode"
        )

    def databases(self, roots: Sequence[Path]) -> Iterable[str]:
        """Each channel of its releases has one."""
        others = glob.glob("opencode-*.db", root_dir=self._folder)
        names = (os.environ.get("OPENCODE_DB") or "opencode.db", "opencode.db", *others)
        return sorted({os.path.realpath(os.path.join(self._folder, name)) for name in names})

    def chats_in(self, db: sqlite3.Connection, roots: Sequence[Path]) -> Iterable[tuple[str, str]]:
        return db.execute("SELECT directory, id FROM session")

    def mark(self, db: sqlite3.Connection, chat_id: str) -> Mark | None:
        row = db.execute(
            """SELECT (SELECT count(*) FROM part WHERE session_id = :id),
                time_updated, title, revert,
                (SELECT total(time_updated) FROM (SELECT time_updated FROM part
                    WHERE session_id = :id ORDER BY rowid DESC LIMIT :last))
            FROM session WHERE id = :id""",
            {"id": chat_id, "last": _PARTS_AT_WORK},
        ).fetchone()
        return (zlib.crc32(repr(row).encode()), row[0] * _USUAL_PART_BYTES) if row else None

    def export(self, db: sqlite3.Connection, chat_id: str) -> Iterator[bytes]:
        query = "SELECT parent_id, directory, title, time_created, revert FROM session WHERE id = ?"
        for parent, cwd, title, created, revert in db.execute(query, [chat_id]).fetchall():
            header = {"id": chat_id, "parent": parent, "cwd": cwd, "title": title}
            yield _line({"session": header, "created": created})
            # What the user undid is deleted only with their next prompt.
            yield from _parts(db, chat_id, text_at(embedded(revert or ""), "messageID"))


def _parts(db: sqlite3.Connection, chat_id: str, undone: str) -> Iterator[bytes]:
    query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1"
    messages = db.execute(query, [chat_id]).fetchall()
    for key, created, data in messages:
        if key == undone:
            return
        message = _lasting(embedded(str(data))) | {"created": created}
        query = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
        for (part,) in db.execute(query, [key]):
            flat = (part or b"").replace(b"\n", b" ")
            yield _line(message | {"part": msgspec.Raw(flat or b"?")})
    has_newer = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'session_message'").fetchone()
    query = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user'"
    if has_newer and not messages and db.execute(query, [chat_id]).fetchone():
        yield _line({"table": "session_message"})


def _lasting(message: Record) -> Record:
    """The rest of a message changes after its parts are written."""
    kept = {"role": message.get("role"), "model": message.get("modelID")}
    return kept | {"summary": message.get("summary") is True}


def _exported(document: Record) -> Iterator[bytes]:
    """What `opencode export` prints, and Entire saves."""
    about = record_at(document, "info")
    header = about | {"parent": about.get("parentID"), "cwd": about.get("directory")}
    yield _line({"session": header, "created": record_at(about, "time").get("created")})
    for entry in parts_of(document.get("messages")):
        message = record_at(entry, "info")
        lasting = _lasting(message) | {"created": record_at(message, "time").get("created")}
        yield from (_line(lasting | {"part": part}) for part in parts_of(entry.get("parts")))


def _line(record: Record) -> bytes:
    return msgspec.json.encode(record) + b"\n"


class _Parser(jsonl.JsonlParser):
    version = 1

    def read(self, record: Record) -> None:
        context, part = self.context, record_at(record, "part")
        started = record_at(record_at(part, "state") or part, "time").get("start")
        times = (ms for ms in (started, record.get("created")) if type(ms) is int)
        self.own_time_ms = next((ms for ms in times if 0 < ms < _LAST_MS), None)
        context.time_ms = self.own_time_ms or context.time_ms
        if header := record_at(record, "session"):
            context.session, context.cwd = (
                text_at(header, "parent", "id")[:128] or None,
                text_at(header, "cwd"),
            )
            context.sidechain, context.started_ms = bool(header.get("parent")), context.time_ms
            if not (context.sidechain or (title := text_at(header, "title")).startswith(_UNTITLED)):
                context.title = title[:300] or None
        elif "table" in record:
            self.unknown("table", record["table"])
        elif record.get("role") not in ("user", "assistant"):
            self.unknown("role", record.get("role"))
        elif not (record.get("summary") or part.get("synthetic") or part.get("ignored")):
            context.model = text_at(record, "model") or None
            self._read_part(part, is_users=record["role"] == "user")

    def _read_part(self, part: Record, *, is_users: bool) -> None:
        text = text_at(part, "text")
        match kind := part.get("type"):
            case "text" if is_users:
                quoted = _QUOTED.fullmatch(text := _before_hook(text))
                self.prompt(quoted[1].replace('\\"', '"') if quoted else text)
            case "subtask":
                self.prompt(f"/{text_at(part, 'command', 'agent')}")
            case "text" | "reasoning":
                self.say("agent", "prose" if kind == "text" else "thinking", text)
            case "tool":
                self._read_call(
                    text_at(part, "callID"), text_at(part, "tool"), record_at(part, "state")
                )
            case _ if kind not in _BOOKKEEPING:
                self.unknown("part", kind)

    def _read_call(self, key: str, name: str, state: Record) -> None:
        arguments, facts, status = (
            record_at(state, "input"),
            record_at(state, "metadata"),
            state.get("status"),
        )
        if status != "pending":
            self.call(key, name, arguments)
        if status == "error":
            error = text_at(state, "error")
            reason = (
                error.partition(_REASON)[2]
                if error.removeprefix("Error: ").startswith(_REASON)
                else ""
            )
            self.answer(key, _before_hook(error.removesuffix(reason)), failed=True)
            self.reply(reason)
        elif status == "completed":
            answers = facts.get("answers") if name == "question" else None
            answers = answers if isinstance(answers, list) else []
            self.show_diff(key, text_at(facts, "diff"))
            output = "" if answers else _before_hook(text_at(state, "output"))
            self.answer(key, output, exit_code=facts.get("exit"))
            for question, answer in zip(
                parts_of(arguments.get("questions")), answers, strict=False
            ):
                self.reply(answer, to=text_at(question, "question"))


def _before_hook(text: str) -> str:
    """A plugin can add to what the model is sent only by changing it."""
    return text.partition(f"\n{HOOK_MARK}")[0].rstrip()


def _parse(raw: bytes, known: KnownChat) -> ParsedChat:
    document = {} if raw.startswith(b'{"session"') else embedded(decode_text(raw).lstrip())
    return _Parser.parse(b"".join(_exported(document)) if "info" in document else raw, known)


FORMAT = AgentFormat("OpenCode", _Sessions, _parse)
