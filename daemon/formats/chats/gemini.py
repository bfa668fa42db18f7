"""Gemini CLI's chats: one JSON object, or since then a journal that writes each message again.

The journal also records what was later kept from the model, as by compression. That stays here;
only what the user rewound goes.
"""

import contextlib
import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from loregraph.daemon.formats.chats import jsonl, records
from loregraph.daemon.formats.chats.base import AgentFormat, KnownChat, ParsedChat
from loregraph.daemon.formats.chats.records import Record, parts_of, record_at, text_at, texts_of
from loregraph.daemon.formats.chats.stores import ChatFolders, real_cwd, subfolders
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.paths import is_in

_HASH_CHARS = 64
_INJECTED = "session_context hook_context state_snapshot"
_SUMMARY_TAKEN = "Got it. Thanks for the additional context!"
_NOTICES = (
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "System: Potential loop detected.",
    "[The previous response was interrupted",
)
_ATTACHED_FILES = "--- Content from referenced files ---"
_USERS_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\n[^\n]*\n```\n(.*)\n```", re.S
)
_UNTRUSTED = re.compile(r"\A<untrusted_context[^>\n]*>\n|\n</untrusted_context>\Z")
_RUN_FACTS = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")


class _Projects(ChatFolders):
    """A chat does not say where it began. Its project's folder does, or is named by its hash."""

    usual_home = "~"
    home_variable = "GEMINI_CLI_HOME"
    folder_names = (".gemini/tmp",)
    endings = (".json", ".jsonl")

    def __init__(self) -> None:
        super().__init__()
        [self._top] = super().folders(())
        self._began_in: dict[str, str] = {}

    def cwds_in(self, head: bytes) -> Iterable[str]:
        return ()

    def cwd_of(self, location: str) -> str | None:
        return self._began_in.get(location.removeprefix(f"{self._top}/").partition("/")[0])

    def folders(self, roots: Sequence[Path]) -> list[str]:
        hashed = {hashlib.sha256(bytes(root)).hexdigest(): str(root) for root in roots}
        names = map(os.path.basename, subfolders(self._top))
        found = ((name, self._marked_root(name) or hashed.get(name, "")) for name in names)
        self._began_in = {name: cwd for name, cwd in found if is_in(cwd, roots)}
        return [f"{self._top}/{name}/chats" for name in self._began_in]

    def watched(self, roots: Sequence[Path]) -> Iterator[str]:
        yield self._top
        for chats in self.folders(roots):
            yield from (os.path.dirname(chats), chats, *subfolders(chats))
        for project in subfolders(self._top):
            # It is made before it says whose it is.
            if len(name := os.path.basename(project)) < _HASH_CHARS and not self._marked_root(name):
                yield project

    def _marked_root(self, name: str) -> str | None:
        with contextlib.suppress(OSError, LoregraphError):
            marker = read_limited(Path(self._top, name, ".project_root"), 65_536)
            return real_cwd(decode_text(marker).strip())
        return None


class _Message(msgspec.Struct):
    first_line: int
    last_line: int
    record: Record


class _Journal:
    """Plays a file to its end, and gives each message once, on the line where it began."""

    def __init__(self) -> None:
        self._header: Record = {}
        self._messages: dict[str, _Message] = {}
        self._unknown: list[str] = []

    def settled(self, text: str, file_name: str) -> bytes:
        """As JSONL. A bad line stays as it is, to be reported."""
        lines = text.encode().split(b"\n")
        if "messages" in (whole := records.embedded(text.lstrip())):
            self._play_whole(whole, text)
            lines = [b""] * (len(lines) + 1)
        elif file_name.lower().endswith(".json") and text.strip() and not records.embedded(text):
            raise LoregraphError("unreadable", "It is not JSON.")
        for number, line in enumerate(lines, 1):
            with contextlib.suppress(records.BadRecord):
                self._play(records.decode_record(line), number)
                lines[number - 1] = b""
        by_line: dict[int, Record] = {}
        for message in self._said_once():
            entry = by_line.setdefault(message.first_line, {"messages": []})
            entry["messages"].append(message.record | {"lastLine": message.last_line})
        if by_line:
            by_line[min(by_line)]["header"] = self._header
            by_line[max(by_line)]["isLast"] = True
        for number, entry in by_line.items():
            lines[number - 1] = msgspec.json.encode(entry)
        if self._unknown:
            lines.insert(len(lines) - 1, msgspec.json.encode({"unknown": self._unknown}))
        return b"\n".join(lines)

    def _play_whole(self, whole: Record, text: str) -> None:
        self._play(whole | {"messages": []}, 1)
        at, line, former = 0, 1, None
        for record in parts_of(whole["messages"]):
            start = max(text.find(json.dumps(text_at(record, "id")), at), at)
            at, line = start, line + text.count("\n", at, start)
            if former:
                former.last_line = max(line - 2, former.first_line)
            former = self._put(record, line)
        if former:
            former.last_line = max(text.rstrip().count("\n") - 1, line)

    def _play(self, record: Record, line: int) -> None:
        if target := text_at(record, "$rewindTo"):
            while target in self._messages:
                self._messages.popitem()
        elif "$set" in record or "sessionId" in record:
            fields = record_at(record, "$set") or record
            kept = ("sessionId", "startTime", "kind", "summary")
            self._header |= {key: fields[key] for key in kept if key in fields}
            for message in parts_of(fields.get("messages")):
                if text_at(message, "id") not in self._messages:
                    self._put(message, line)
        elif "type" in record:
            self._put(record, line)
        elif record and "$patch" not in record:
            self._unknown.append(next(iter(record)))

    def _put(self, record: Record, line: int) -> _Message:
        key = text_at(record, "id") or str(len(self._messages))
        message = self._messages.setdefault(key, _Message(line, line, record))
        message.last_line, message.record = line, record
        return message

    def _said_once(self) -> Iterator[_Message]:
        """Compression writes a summary, and then the latest messages again with new ids."""
        messages, is_repeating = list(self._messages.values()), False
        for message, after in itertools.zip_longest(messages, messages[1:]):
            # An answer that the model has just given is a string, and a copy is a list of parts.
            answer = after.record.get("content") if after else ""
            kind, content = message.record.get("type"), message.record.get("content")
            if kind == "user":
                is_repeating |= texts_of(answer) == [_SUMMARY_TAKEN]
                is_copy = isinstance(answer, list) and after.record.get("type") == "gemini"
                if texts_of(content) and not (is_repeating and is_copy):
                    yield message
            elif isinstance(content, str) or not is_repeating:
                is_repeating &= kind != "gemini"
                yield message


class _Parser(jsonl.JsonlParser):
    version = 1
    _is_at_end = False

    def waiting(self) -> tuple[int, ...]:
        # The last message is likely to be written again.
        return len(self.unanswered), self._is_at_end

    def read(self, record: Record) -> None:
        context, line = self.context, self.context.line
        if header := record_at(record, "header"):
            context.sidechain = header.get("kind") == "subagent"
            # A subagent's file is in a folder that is named for the chat that it served.
            session = self.known.folder_name if context.sidechain else ""
            context.session = (session or text_at(header, "sessionId"))[:128] or None
            context.started_ms = records.time_of({"timestamp": header.get("startTime")})
            context.title = text_at(header, "summary")[:300] or None
        self._is_at_end = "isLast" in record
        for name in record.get("unknown", ()):
            self.unknown("record", name)
        for message in parts_of(record.get("messages")):
            self.own_time_ms, count = records.time_of(message), len(self.turns)
            context.time_ms = self.own_time_ms or context.time_ms
            match kind := message.get("type"):
                case "user":
                    self._read_user(texts_of(message.get("displayContent") or message["content"]))
                case "gemini" | "model":
                    self._read_answer(message)
                case _ if kind not in ("info", "error", "warning"):
                    self.unknown("message", kind)
            for turn in self.turns[count:]:
                turn.last_line = max(message["lastLine"], line)

    def _read_user(self, texts: list[str]) -> None:
        text = records.without_tags("\n\n".join(texts), _INJECTED).partition(_ATTACHED_FILES)[0]
        if ran := _USERS_COMMAND.fullmatch(text):
            command, output = (re.sub(r"\\([\\`])", r"\1", escaped) for escaped in ran.groups())
            self.call("!", "run_shell_command", {"command": command}, "user")
            self.answer("!", output)
        elif not text.lstrip().startswith(_NOTICES):
            self.prompt(text.strip())

    def _read_answer(self, message: Record) -> None:
        self.context.model = text_at(message, "model") or self.context.model
        thoughts = parts_of(message.get("thoughts"))
        lines = (
            text_at(thought, key) for thought in thoughts for key in ("subject", "description")
        )
        self.say("agent", "thinking", "\n".join(filter(None, lines)))
        parts = (part for part in parts_of(message.get("content")) if not part.get("thought"))
        if not (text := "".join(texts_of(list(parts)))).startswith(_NOTICES):
            self.say("agent", "prose", text)
        for call in parts_of(message.get("toolCalls")):
            self._read_call(call)

    def _read_call(self, call: Record) -> None:
        key, name, shown = (
            text_at(call, "id"),
            text_at(call, "name"),
            record_at(call, "resultDisplay"),
        )
        arguments = record_at(call, "args")
        if path := text_at(shown, "filePath"):
            arguments = arguments | {"file_path": path}
        self.call(key, name, arguments)
        if call.get("status") not in ("success", "error", "cancelled", None):
            return
        output, exit_code, failed = (
            _result(call),
            None,
            call.get("status") in ("error", "cancelled"),
        )
        if name == "run_shell_command":
            output, exit_code = _unframed(output)
        answers = record_at(records.embedded(output), "answers") if name == "ask_user" else {}
        self.show_diff(key, text_at(shown, "fileDiff"))
        self.answer(key, "" if answers else output, failed=failed, exit_code=exit_code)
        for number, question in enumerate(parts_of(arguments.get("questions"))):
            self.reply(text_at(answers, str(number)), to=text_at(question, "question"))
        if name == "exit_plan_mode" and output.startswith("Plan rejected. User feedback: "):
            self.reply(output.partition("feedback: ")[2].partition("\n\nThe plan is stored")[0])


def _result(call: Record) -> str:
    for part in parts_of(call.get("result")):
        # The results of calls that were made together may be filed under each of them.
        if (said := record_at(part, "functionResponse")) and said.get("id") in (
            None,
            call.get("id"),
        ):
            text = text_at(record_at(said, "response"), "output", "error")
            return _UNTRUSTED.sub("", records.without_tags(text, _INJECTED).rstrip())
    return "\n".join(texts_of(call.get("result"))) or text_at(call, "resultDisplay")


def _unframed(output: str) -> tuple[str, int | None]:
    """What a command printed, and its exit code."""
    if output.startswith("Command: "):
        output = output[output.find("\nOutput: ") + 1 :]
    if not output.startswith("Output: "):
        return output, None
    lines, facts = output.removeprefix("Output: ").split("\n"), {}
    for name in reversed(_RUN_FACTS):
        if len(lines) > 1 and lines[-1].startswith(f"{name}: "):
            facts[name] = lines.pop().partition(": ")[2]
    lines += [f"{k}: {facts[k]}" for k in ("Error", "Signal") if facts.get(k, "(none)") != "(none)"]
    code = re.fullmatch(r"-?\d{1,10}", facts.get("Exit Code", ""))
    return "\n".join(lines).removeprefix("(empty)"), int(code[0]) if code else 0


def _parse(raw: bytes, known: KnownChat) -> ParsedChat:
    return _Parser.parse(_Journal().settled(decode_text(raw), known.file_name), known)


FORMAT = AgentFormat("Gemini CLI", _Projects, _parse)
