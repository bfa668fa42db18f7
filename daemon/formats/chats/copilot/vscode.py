"""Copilot's chats in VS Code: a file for each, in the state of the workspace that it was in."""

import functools
import operator
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loregraph.daemon.formats.chats import editors
from loregraph.daemon.formats.chats.chat_files import ChatFiles, files_in
from loregraph.daemon.formats.chats.documents import Remembered, read_document
from loregraph.daemon.formats.chats.editors import path_of
from loregraph.daemon.formats.chats.prepared import PreparedParser, heading, line_of
from loregraph.daemon.formats.chats.records import (
    BadRecord,
    Record,
    decode_record,
    embedded,
    exit_code_at,
    parts_of,
    record_at,
    text_at,
)
from loregraph.daemon.formats.chats.stores import real_cwd
from loregraph.events.support.errors import LoregraphError

_CHATS = "chatSessions"
_CALL, _EDITS = "toolInvocationSerialized", "textEditGroup"
_BOOKKEEPING = str.split(
    "autoModeResolution clearToPreviousToolInvocation codeblockUri command confirmation"
    " disabledClaudeHooks elicitation elicitationSerialized extensions hook info"
    " mcpServersStarting multiDiffData notebookEditGroup planReview prepareToolInvocation"
    " progressMessage progressTask progressTaskSerialized pullRequest questionCarousel treeData"
    " undoStop warning workspaceEdit"
)
_REFUSAL = re.compile(
    r"ERROR|String replacement failed|Applying patch failed|The user (?:chose to skip|cancelled)"
)
# The fence that VS Code draws around an edit is a part of its own.
_BARE_FENCE = re.compile(r"\s*`{3,}\w*\s*")


class ChatSessions(ChatFiles):
    def __init__(self) -> None:
        self._workspaces = editors.Workspaces(editors.VS_CODE)
        self._worked_in: dict[tuple[str, ...], Remembered[list[str]]] = {}

    def tops(self, roots: Sequence[Path]) -> list[str]:
        chats = [f"{state}/{_CHATS}" for state in self._workspaces.of(roots)]
        # A workspace's own folder is busy with other things, so only until its first chat.
        near = [folder if os.path.isdir(folder) else os.path.dirname(folder) for folder in chats]
        return self._workspaces.storages() + near

    def files(self, roots: Sequence[Path]) -> Iterator[tuple[str | None, str]]:
        for state, folders in self._workspaces.of(roots).items():
            for file in files_in(f"{state}/{_CHATS}", ".json", ".jsonl"):
                places = self._places(file, tuple(folders)) if folders[1:] else folders
                yield from ((real_cwd(folder), file) for folder in places)

    def holds(self, location: str) -> bool:
        return os.path.dirname(location).endswith(f"/{_CHATS}")

    def signature(self, location: str) -> tuple[int, ...] | None:
        """A chat's older form may be left beside its log."""
        return None if os.path.exists(f"{location}l") else super().signature(location)

    def load(self, location: str) -> bytes:
        replay = _Replay()
        if location.endswith(".jsonl"):
            chat = replay.of(super().load(location))
        elif isinstance(document := read_document(location), dict):
            chat = document
        else:
            raise LoregraphError("unreadable", "It is not a JSON object.")
        if str(chat.get("version", 1)) not in ("1", "2", "3"):
            replay.unknown.append(("version", chat["version"]))
        first = heading(
            Parser.source,
            session=chat.get("sessionId"),
            title=text_at(chat, "customTitle", "computedTitle"),
            started=chat.get("creationDate"),
            faults=replay.faults and (len(replay.faults), replay.faults[0]),
            unknown=replay.unknown,
        )
        return first + b"".join(map(line_of, parts_of(chat.get("requests"))))

    def _places(self, file: str, folders: tuple[str, ...]) -> list[str]:
        places = Remembered(lambda file: editors.worked_in(Parser.parse(self.load(file)), folders))
        return self._worked_in.setdefault(folders, places)(file) or []


class _Replay:
    """A chat's log has its state at first, and then each change to that."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.unknown: list[tuple[str, object]] = []

    def of(self, log: bytes) -> Record:
        top: Record = {"chat": {}}
        lines = log.split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    self._apply(decode_record(line), top)
            except BadRecord as fault:
                # With no line end, its writer is probably still at work.
                self.faults += [f"Line {number} {fault}"] if number < len(lines) else []
            except (LookupError, TypeError, ValueError, AttributeError):
                self.faults.append(f"Line {number} changes what is not there")
        return record_at(top, "chat")

    def _apply(self, change: Record, top: Record) -> None:
        keys: list[Any] = ["chat", *change.get("k", [])]
        holder: Any = functools.reduce(operator.getitem, keys[:-1], top)
        key = keys[-1]
        match str(change.get("kind")):
            case "0" | "1" | "3":
                holder[key] = change.get("v")
            case "2":
                items = (holder.get(key) if isinstance(holder, dict) else holder[key]) or []
                items[int(change.get("i", len(items))) :] = change.get("v") or []
                holder[key] = items
            case kind:
                self.unknown.append(("record", f"kind {kind}"))


class _Run(NamedTuple):
    """What the terminal showed."""

    command: str = ""
    output: str = ""
    exit_code: int | None = None


class Parser(PreparedParser):
    """A record is a request, with what was shown of its answer and, once done, the model's steps.

    Only the steps have every call's arguments and result, so they are read if they are whole.
    """

    source = "VS Code"
    version = 1

    def read_message(self, record: Record) -> None:
        self.at(record.get("timestamp"))
        self.context.model = text_at(record, "modelId").removeprefix("copilot/") or None
        # A pressed button, such as "Continue", is a request too.
        if not (record.get("confirmation") or record.get("isSystemInitiated")):
            self.prompt(text_at(record_at(record, "message"), "text") or text_at(record, "message"))
        self.at()
        shown = parts_of(record.get("response"))
        # A call is saved again as its state changes.
        calls = {text_at(p, "toolCallId") or n: p for n, p in enumerate(shown) if _is(p, _CALL)}
        own = [call for call in calls.values() if not call.get("subAgentInvocationId")]
        done = record_at(record_at(record, "result"), "metadata")
        steps = parts_of(done.get("toolCallRounds"))
        if 0 < sum(len(parts_of(step.get("toolCalls"))) for step in steps) >= len(own):
            self._read_steps(steps, record_at(done, "toolCallResults"), own, shown)
        else:
            self._read_shown(shown, calls)

    def _read_steps(
        self, steps: list[Record], results: Record, calls: list[Record], shown: list[Record]
    ) -> None:
        runs, first = list(map(_run_of, calls)), len(self.turns)
        for step in steps:
            self.at(step.get("timestamp"))
            self.say("agent", "thinking", _joined(record_at(step, "thinking").get("text")))
            self.say("agent", "prose", text_at(step, "response"))
            for call in parts_of(step.get("toolCalls")):
                given = record_at(call, "arguments") or embedded(text_at(call, "arguments"))
                output = _text_of(record_at(results, text_at(call, "id")).get("content"))
                run = next((run for run in runs if run.command == given.get("command")), _Run())
                runs = [other for other in runs if other is not run]
                failed = bool(_REFUSAL.match(output))
                for one in parts_of(given.get("replacements")) or [given]:
                    self.call("", text_at(call, "name"), one)
                    self.answer("", output or run.output, failed=failed, exit_code=run.exit_code)
        named = {path for turn in self.turns[first:] for path in turn.event.written}
        for part in shown:
            if _is(part, _EDITS) and path_of(part.get("uri")) not in named:
                self._read_edits(part)

    def _read_shown(self, parts: list[Record], calls: dict[str | int, Record]) -> None:
        prose = ""
        for number, part in enumerate([*parts, {"kind": "thinking"}]):
            kind = text_at(part, "kind")
            if kind in ("", "markdownContent", "markdownVuln"):
                text = text_at(record_at(part, "content") or part, "value", "text")
                prose += "" if _BARE_FENCE.fullmatch(text) else text
            elif kind == "inlineReference":
                prose += _name_of(part)
            elif kind in (_CALL, _EDITS, "externalEdit", "thinking"):
                self.say("agent", "prose", prose)
                prose = ""
                if kind == "thinking":
                    self.say("agent", "thinking", _joined(part.get("value")))
                elif kind != _CALL:
                    self._read_edits(part)
                elif call := calls.pop(text_at(part, "toolCallId") or number, None):
                    self._read_call(call)
            elif kind not in _BOOKKEEPING:
                self.unknown("part", kind)

    def _read_call(self, call: Record) -> None:
        name, details = text_at(call, "toolId"), record_at(call, "resultDetails")
        told = call.get("pastTenseMessage") or call.get("invocationMessage")
        files = list(map(path_of, record_at(told, "uris"))) if isinstance(told, dict) else []
        output = _text_of(details.get("output"))
        if (run := _run_of(call)).command:
            self.call("", "run_in_terminal", {"command": run.command})
        elif name == "copilot_readFile" and files:
            self.call("", "read_file", {"path": files[0]})
        elif call.get("presentation") == "hidden":
            return
        else:
            self.call("", name, embedded(text_at(details, "input")) or {"did": _text_of([told])})
        self.answer("", run.output or output, exit_code=run.exit_code)

    def _read_edits(self, part: Record) -> None:
        groups = edits if isinstance(edits := part.get("edits"), list) else []
        texts = [text_at(edit, "text") for group in groups for edit in parts_of(group)]
        if path := path_of(part.get("uri")):
            self.call("", "edit", {"path": path, "content": "\n".join(filter(None, texts))})
            self.answer("", "")


def _is(part: Record, kind: str) -> bool:
    return part.get("kind") == kind


def _run_of(call: Record) -> _Run:
    if not _is(run := record_at(call, "toolSpecificData"), "terminal"):
        return _Run()
    command = text_at(record_at(run, "commandLine") or run, "userEdited", "original", "command")
    output = text_at(record_at(run, "terminalCommandOutput"), "text")
    return _Run(command, output, exit_code_at(record_at(run, "terminalCommandState"), "exitCode"))


def _name_of(part: Record) -> str:
    target = record_at(part, "inlineReference")
    path = path_of(target.get("uri") or target)
    name = text_at(part, "name") or text_at(target, "name") or os.path.basename(path)
    return name and f"`{name}`"


def _joined(texts: object) -> str:
    return "".join(map(str, texts)) if isinstance(texts, list) else str(texts or "")


def _text_of(content: object) -> str:
    """A tool's result is kept as a tree."""
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if not isinstance(content, dict):
        return content if isinstance(content, str) else ""
    if "text" in content:
        return "\n" * (content.get("lineBreakBefore") is True) + text_at(content, "text")
    return _text_of([content.get(key) for key in ("value", "node", "children")])
