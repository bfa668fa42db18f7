"""Copilot CLI's chats: a folder for each, with its events and a file that names it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from loregraph.daemon.formats.chats.chat_files import ChatFiles
from loregraph.daemon.formats.chats.documents import Remembered
from loregraph.daemon.formats.chats.jsonl import records_with
from loregraph.daemon.formats.chats.prepared import PreparedParser, heading
from loregraph.daemon.formats.chats.records import (
    Record,
    embedded,
    exit_code_at,
    record_at,
    text_at,
)
from loregraph.daemon.formats.chats.stores import chosen_folder, real_cwd, subfolders
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.limits import MB

_EVENTS = "events.jsonl"
_HEAD_BYTES = 32 * 1024
_EXIT = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>\Z")
_FROM_HOOKS = re.compile(r'\n\nTool "[^"\n]+" \w+\. Additional guidance from \w+ hooks:\n')
_USERS_WORDS = re.compile(r"(?:User responded|User selected|.*? User feedback): (.+)", re.DOTALL)
# It has well over a hundred types of event, so they are known by what stands before the dot.
_BOOKKEEPING = str.split(
    "abort agent assistant auto_mode_switch capabilities command commands elicitation"
    " exit_plan_mode external_tool hook human_response mcp mcp_app model pending_messages"
    " permission prompt_cache_break sampling sandbox session session_limits_exhausted skill"
    " subagent system tool tool_search ui user_input workflow"
)


class SessionState(ChatFiles):
    def __init__(self) -> None:
        self._top = f"{chosen_folder('COPILOT_HOME', '~/.copilot')}/session-state"
        self._began_in, self._about = Remembered(_began_in), Remembered(_about)

    def tops(self, roots: Sequence[Path]) -> list[str]:
        return [self._top]

    def files(self, roots: Sequence[Path]) -> Iterator[tuple[str | None, str]]:
        for folder in subfolders(self._top):
            cwd = self._began_in(file := f"{folder}/{_EVENTS}")
            # Before its first prompt, and in releases whose first event names no folder.
            yield cwd or real_cwd(text_at(self._about(*self.beside(file)) or {}, "cwd")), file

    def holds(self, location: str) -> bool:
        return location.endswith(f"/{_EVENTS}")

    def beside(self, location: str) -> list[str]:
        return [f"{os.path.dirname(location)}/workspace.yaml"]

    def load(self, location: str) -> bytes:
        title = text_at(self._about(*self.beside(location)) or {}, "name", "summary")
        session = os.path.basename(os.path.dirname(location))
        return heading(Parser.source, session=session, title=title) + super().load(location)


def _began_in(path: str) -> str | None:
    with open(path, "rb") as file:
        starts = records_with("cwd", file.read(_HEAD_BYTES))
    context = next((record_at(record_at(one, "data"), "context") for one in starts), {})
    return real_cwd(text_at(context, "cwd"))


def _about(path: str) -> Record:
    import yaml

    try:
        found = yaml.load(decode_text(read_limited(Path(path), MB)), yaml.BaseLoader)
    except yaml.YAMLError:
        return {}
    return found if isinstance(found, dict) else {}


class Parser(PreparedParser):
    source = "Copilot CLI"
    version = 1

    def read_message(self, record: Record) -> None:
        context, kind, data = self.context, text_at(record, "type"), record_at(record, "data")
        context.sidechain = bool(record.get("agentId") or data.get("parentToolCallId"))
        if not context.sidechain:
            context.model = text_at(data, "model", "newModel", "selectedModel") or context.model
        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                place = record_at(data, "context") or data
                context.session = text_at(data, "sessionId")[:128] or context.session
                context.cwd = text_at(place, "cwd") or context.cwd
                context.branch = text_at(place, "branch") or context.branch
                if str(data.get("version", 1)) != "1":
                    self.unknown("version", data["version"])
            case "user.message":
                # A skill, a reminder or another agent is named as its source.
                is_typed = text_at(data, "source") in ("", "user") or context.sidechain
                if is_typed and not data.get("isAutopilotContinuation"):
                    self.prompt(text_at(data, "content"))
            case "assistant.message":
                self.say("agent", "thinking", text_at(data, "reasoningText"))
                self.say("agent", "prose", text_at(data, "content"))
            case "tool.execution_start" | "tool.user_requested":
                self._read_call(data, by_user=kind == "tool.user_requested")
            case "tool.execution_complete":
                self._read_result(data)
            case _ if kind.partition(".")[0] not in _BOOKKEEPING:
                self.unknown("record", kind)

    def _read_result(self, data: Record) -> None:
        call_id, result = text_at(data, "toolCallId"), record_at(data, "result")
        error = text_at(record_at(data, "error"), "message") or text_at(data, "error")
        output, failed = text_at(result, "content") or error, data.get("success") is False
        output = _FROM_HOOKS.split(output)[0]
        code = exit_code_at(record_at(data, "shellExecution"), "exitCode")
        if ending := _EXIT.search(output):
            output, code = output[: ending.start()], int(ending[1])
        self.show_diff(call_id, text_at(result, "detailedContent"))
        self.answer(call_id, output, failed=failed, exit_code=code)
        if words := _USERS_WORDS.match(output if failed or self._asked(call_id) else ""):
            self.reply(words[1])

    def _asked(self, call_id: str) -> bool:
        return self.calls.get(call_id, ("",))[0] == "ask_user"

    def _read_call(self, data: Record, *, by_user: bool) -> None:
        call_id, name = text_at(data, "toolCallId"), text_at(data, "toolName")
        if call_id in self.unanswered:
            return
        # A patch is given as it is.
        text = text_at(data, "arguments")
        given = record_at(data, "arguments") or embedded(text) or ({"input": text} if text else {})
        if name == "str_replace_editor" and given.get("command") == "view":
            name = "view"
        self.call(call_id, name, given, "user" if by_user else "agent")
