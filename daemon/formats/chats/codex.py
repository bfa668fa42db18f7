"""Codex's chats, which it calls rollouts.

Most things are written in two layers: as the model saw them (`response_item`) and as the user did
(`event_msg`). Which of them a file has, and in what order, depends on Codex's version.
"""

import hashlib
import re
from collections.abc import Iterable

from loregraph.daemon.formats.chats import jsonl, records
from loregraph.daemon.formats.chats.base import AgentFormat, KnownChat
from loregraph.daemon.formats.chats.builder import HOOK_MARK, ChatContext
from loregraph.daemon.formats.chats.records import (
    Record,
    embedded,
    parts_of,
    record_at,
    text_at,
    texts_of,
)
from loregraph.daemon.formats.chats.stores import ChatFolders

_INJECTED = "environment_context user_instructions turn_aborted system-reminder"
_FOR_THE_MODEL = re.compile(
    r"\s*+(?:</?[a-z_]++[ >]|# AGENTS\.md instructions|Another language model started|Warning: )"
)
_REQUEST_AFTER_IDE_CONTEXT = "## My request for Codex:"
_UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
_FRAME = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines|Script completed).*\n"
    r"|(?:Exit code:|Process exited with code) (-?\d{1,10})\n|Process running with\D*(\d*).*\n)++"
    r"Output:\n?"
)
_REFUSALS = ("apply_patch verification failed", "patch rejected", "aborted by user")
# These run a script, whose commands and edits are then reported one by one.
_SCRIPT_TOOLS = ("exec", "wait")
_SCRIPT = "script:"
_REPLAY_MS = 1000
_RECORDS = frozenset(
    str.split(
        "session_meta turn_context response_item event_msg compacted world_state token_usage_record"
        " dynamic_tools_updated inter_agent_communication inter_agent_communication_metadata"
        " security_risk_score realtime_item id_allocation retained_context"
    )
)
_ITEMS_WITHOUT_WORDS = frozenset(
    str.split(
        "message agent_message additional_tools tool_search_call tool_search_output web_search_call"
        " image_generation_call ghost_snapshot compaction compaction_summary compaction_trigger"
        " context_compaction configuration_update other"
    )
)


class _Rollouts(ChatFolders):
    usual_home = "~/.codex"
    home_variable = "CODEX_HOME"
    folder_names = ("sessions", "archived_sessions")
    endings = jsonl.ENDINGS

    def cwds_in(self, head: bytes) -> Iterable[str]:
        found = jsonl.records_with("cwd", head)
        return (text_at(record_at(record, "payload") or record, "cwd") for record in found)


class _Context(ChatContext):
    forked_ms: int | None = None
    has_turn_ids: bool = False
    last_prompt: str = ""
    prompt_layer: str = ""
    prose_layer: str = ""
    thinking_layer: str = ""
    calls_directly: bool = False


class _Parser(jsonl.JsonlParser):
    version = 4
    context_type = _Context
    context: _Context

    def __init__(self, known: KnownChat, context: ChatContext) -> None:
        super().__init__(known, context)
        self._running: dict[str, tuple[str, str]] = {}
        """The call that began each slow command, and what it has printed, by its process."""
        self._polls: dict[str, str] = {}
        """The process that each call for more output asks about."""

    def read(self, record: Record) -> None:
        context, payload = self.context, record_at(record, "payload")
        if (kind := text_at(record, "type")) not in _RECORDS:
            self.unknown("record", kind)
        if kind == "session_meta" and context.session is None:
            self._read_header(payload)
        elif context.muted:
            self._look_for_end_of_replay(payload)
        if kind == "turn_context":
            context.model = text_at(payload, "model") or context.model
            context.cwd = text_at(payload, "cwd") or context.cwd
        elif kind == "response_item" and not context.muted:
            self._read_item(payload)
        elif kind == "event_msg" and not context.muted:
            is_wrapped = payload.get("type") == "item_completed"
            self._read_event(record_at(payload, "item") if is_wrapped else payload)

    def _read_header(self, meta: Record) -> None:
        context = self.context
        context.session, context.cwd = text_at(meta, "id")[:128] or None, text_at(meta, "cwd")
        context.started_ms = records.time_of(meta) or context.time_ms
        context.branch = text_at(record_at(meta, "git"), "branch") or None
        context.sidechain = "subagent" in record_at(meta, "source")
        if meta.get("forked_from_id"):
            context.muted, context.forked_ms = True, context.time_ms

    def _look_for_end_of_replay(self, payload: Record) -> None:
        """A fork first repeats its parent, all stamped with the time of the fork.

        A turn's id tells when the turn really began. Without such ids, the repetition is the
        burst of records at the file's start.
        """
        context = self.context
        if minted_ms := _minted_ms(text_at(payload, "turn_id")):
            born_ms = _minted_ms(context.session or "") or context.started_ms or 0
            context.muted, context.has_turn_ids = minted_ms < born_ms, True
        elif not context.has_turn_ids:
            context.muted = (context.time_ms or 0) - (context.forked_ms or 0) < _REPLAY_MS

    def _read_item(self, item: Record) -> None:
        call_id = text_at(item, "call_id", "id")
        match kind := text_at(item, "type"):
            case "message" if item.get("role") == "user":
                texts = texts_of(item.get("content"))
                self._prompt("item", [text for text in texts if not _FOR_THE_MODEL.match(text)])
            case "message" if item.get("role") == "assistant":
                self._prose("item", texts_of(item.get("content")))
            case "reasoning":
                self._thinking(
                    "item", texts_of(item.get("summary")) + texts_of(item.get("content"))
                )
            case "function_call" | "custom_tool_call" | "local_shell_call":
                self._read_call(call_id, item)
            case "function_call_output" | "custom_tool_call_output":
                self._read_output(call_id, *_unframed(item.get("output")))
            case _ if kind not in _ITEMS_WITHOUT_WORDS:
                self.unknown("item", kind)

    def _read_call(self, call_id: str, item: Record) -> None:
        name, given = text_at(item, "name") or "shell", text_at(item, "arguments", "input")
        arguments = record_at(item, "action") or embedded(given) or {"input": given}
        if (namespace := text_at(item, "namespace")).startswith("mcp__"):
            name = f"{namespace.removesuffix('__')}__{name}"
        self.context.calls_directly = name not in _SCRIPT_TOOLS
        process = str(arguments.get("session_id"))
        if name == "write_stdin" and self._running.get(process, [None])[0] in self.unanswered:
            self._polls[call_id] = process
            if not arguments.get("chars"):
                return
        self.call(_SCRIPT + call_id if name in _SCRIPT_TOOLS else call_id, name, arguments)

    def _read_output(self, call_id: str, output: str, exit_code: object, process: str) -> None:
        if call_id in self._polls:
            if call_id in self.unanswered:
                self.answer(call_id, "")
            call_id, earlier = self._running[self._polls.pop(call_id)]
            output = earlier + output
        for key in self.unanswered.keys() & {call_id, _SCRIPT + call_id}:
            turn, (name, arguments) = self.unanswered[key], self.calls[key]
            answers = record_at(embedded(output), "answers") if name == "request_user_input" else {}
            self._answer(key, "" if answers else output, exit_code)
            if process:
                self._running[process], self.unanswered[key] = (key, output), turn
            for question in parts_of(arguments.get("questions")):
                answer = record_at(answers, text_at(question, "id")).get("answers")
                self.reply(answer, to=text_at(question, "question"))

    def _read_event(self, event: Record) -> None:
        texts = texts_of(event.get("message") or event.get("text") or event.get("content"))
        match event.get("type"):
            case "user_message" | "UserMessage":
                self._prompt("event", texts)
            case "agent_message" | "AgentMessage":
                self._prose("event", texts)
            case "agent_reasoning":
                self._thinking("event", texts)
            case "thread_name_updated":
                self.context.title = text_at(event, "thread_name")[:300] or None
            case "CommandExecution" | "exec_command_end":
                self._step("exec_command", {"command": event.get("command")}, event)
            case "FileChange" | "patch_apply_end":
                self._step("apply_patch", {"input": _as_patch(record_at(event, "changes"))}, event)
            case "McpToolCall":
                name = f"mcp__{text_at(event, 'server')}__{text_at(event, 'tool')}"
                output = "\n".join(texts_of(record_at(event, "result").get("content")))
                self._step(name, record_at(event, "arguments"), event | {"stdout": output})

    def _prompt(self, layer: str, texts: list[str]) -> None:
        """The model's layer also holds what Codex injects: it serves only until the other shows."""
        context = self.context
        texts = [text for text in texts if not text.startswith(HOOK_MARK)]
        text = records.without_tags("\n".join(texts), _INJECTED).strip()
        if text.startswith("# ") and _REQUEST_AFTER_IDE_CONTEXT in text:
            text = text.partition(_REQUEST_AFTER_IDE_CONTEXT)[2]
        if not text or (layer, context.prompt_layer) == ("item", "event"):
            return
        digest = hashlib.sha256("".join(text.split()).encode()).hexdigest()[:16]
        if layer == context.prompt_layer or digest != context.last_prompt:
            context.prose_layer = context.thinking_layer = ""
            self.prompt(text)
        context.prompt_layer, context.last_prompt = layer, digest

    def _prose(self, layer: str, texts: list[str]) -> None:
        if texts and self.context.prose_layer in ("", layer):
            self.context.prose_layer = layer
            self.say("agent", "prose", "\n".join(texts))

    def _thinking(self, layer: str, texts: list[str]) -> None:
        if texts and self.context.thinking_layer in ("", layer):
            self.context.thinking_layer = layer
            self.say("agent", "thinking", "\n\n".join(texts))

    def _step(self, name: str, arguments: Record, event: Record) -> None:
        """A command or an edit that has ended. It says better than its script what was done."""
        output = text_at(event, "aggregated_output")
        output = output or f"{text_at(event, 'stdout')}\n{text_at(event, 'stderr')}"
        failed = event.get("success") is False or event.get("status") in ("failed", "declined")
        exit_code, call_id = event.get("exit_code") or int(failed), text_at(event, "call_id", "id")
        if call_id in self.unanswered and any(call_id == key for key, _ in self._running.values()):
            self._answer(call_id, output, exit_code)
        elif not self.context.calls_directly:
            for key in [key for key in self.unanswered if key.startswith(_SCRIPT)]:
                self.turns.remove(self.unanswered.pop(key))
            self.call("", name, arguments)
            self._answer("", output, exit_code)

    def _answer(self, call_id: str, output: str, exit_code: object) -> None:
        self.answer(call_id, output, failed=output.startswith(_REFUSALS), exit_code=exit_code)


def _minted_ms(uuid: str) -> int | None:
    return int(found[1] + found[2], 16) if (found := _UUID7.match(uuid)) else None


def _as_patch(changes: Record) -> str:
    lines = []
    for path in changes:
        change = record_at(changes, path)
        lines.append(f"*** {text_at(change, 'type').title()} File: {path}")
        if moved := text_at(change, "move_path"):
            lines.append(f"*** Move to: {moved}")
        sign = "-" if change.get("type") == "delete" else "+"
        lines += [sign + line for line in text_at(change, "content").splitlines()]
        lines += text_at(change, "unified_diff").splitlines()
    return "\n".join(lines)


def _unframed(output: object) -> tuple[str, object, str]:
    """What a tool printed, its exit code, and its process if that still runs."""
    text = "\n".join(texts_of(output.get("content") if isinstance(output, dict) else output))
    if "metadata" in (wrapped := embedded(text)):
        return text_at(wrapped, "output"), record_at(wrapped, "metadata").get("exit_code"), ""
    if frame := _FRAME.match(text):
        return text[frame.end() :], frame[1] and int(frame[1]), frame[2] or ""
    return text, None, ""


FORMAT = AgentFormat("Codex CLI", _Rollouts, _Parser.parse)
