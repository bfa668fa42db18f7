"""What each agent tells its hooks, and the form in which it takes their words.

Cursor and Copilot also run Claude Code's hooks, so the input, not the config, tells who asks.
"""

import re
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from loregraph.events.requests.lessons import Remind
from loregraph.events.support import agents_json

Hook = Literal["brief", "recall"]

_PROMPTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt")
_FAILURES = ("PostToolUseFailure", "postToolUseFailure")
_ENDS = ("PostToolUse", "postToolUse", "AfterTool", *_FAILURES)
# Gemini CLI takes words only after a tool. Before one, Cursor expects a permission.
_EDITS = ("PreToolUse", "postToolUse", "AfterTool")
_SHELL_TOOLS = ("bash", "powershell", "shell", "run_shell_command", "run_in_terminal")
_EDIT_TOOLS = (
    *("edit", "multiedit", "notebookedit", "write", "apply_patch", "replace", "write_file"),
    *("replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
)
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path")
_REPLACED_KEYS = ("old_string", "oldString", "old_str")
_WRITTEN_KEYS = ("new_string", "newString", "new_str", "content", "file_text")
_OUTPUT_KEYS = ("stdout", "stderr", "output", "llmContent", "text_result_for_llm")

_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+?)\r?$", re.MULTILINE)
# What Gemini CLI and Copilot put around a command's output, and Gemini CLI before a prompt.
_OPENING = re.compile(r"\A(?:<untrusted_context>\n)?Output: ")
_GEMINI_END = re.compile(r"(?:\nExit Code: (\d+))?\nProcess Group PGID: \d+(?:\n</\w+>)?\Z")
_COPILOT_END = re.compile(r"\n?<[^<>\n]* with exit code (\d+)>\Z")
_HOOK_CONTEXT = re.compile(r"\A<hook_context>.*?</hook_context>\s*", re.DOTALL)


class HookInput(msgspec.Struct):
    hook_event_name: str = ""
    cwd: str | None = None
    session_id: str = ""
    agent_id: str | None = None
    source: str = ""
    prompt: str = ""
    tool_name: str = "Bash"
    tool_input: Any = None
    tool_response: Any = None
    error: str | None = None
    is_interrupt: bool | None = False
    # Copilot's.
    timestamp: Any = None
    tool_result: Any = None
    # Cursor's.
    conversation_id: str = ""
    workspace_roots: list[str] = []
    tool_output: str | None = None
    error_message: str | None = None

    def event(self, hook: Hook) -> str:
        return self.hook_event_name or ("SessionStart" if hook == "brief" else _FAILURES[0])


def request_for(hook: Hook, told: HookInput) -> Remind | None:
    """None at a moment when there is nothing to ask."""
    asked = Remind("start", told.conversation_id or told.session_id, subagent=told.agent_id or "")
    event, tool = told.event(hook), told.tool_name.lower()
    if hook == "brief":
        if told.source == "compact":
            return replace(asked, moment="compacted")
        return None if told.source in ("resume", "fork") else asked
    if event in _PROMPTS:
        return replace(asked, moment="prompt", text=_HOOK_CONTEXT.sub("", told.prompt))
    if event in _ENDS and tool in _SHELL_TOOLS and not told.is_interrupt:
        output, failed = _outcome(told, event)
        command = "\n".join(_texts(told.tool_input, ("command",)))
        return replace(asked, moment="command", text=output, command=command, failed=failed)
    if event in _EDITS and tool in _EDIT_TOOLS:
        return _edit(replace(asked, moment="edit", is_made=event != "PreToolUse"), told.tool_input)
    return None


def output_for(hook: Hook, told: HookInput, words: str) -> dict[str, object]:
    """It never holds a decision, so the agent's own permissions stand."""
    if told.conversation_id:
        return {"additional_context": words}
    added = {"additionalContext": words}
    nested = {"hookSpecificOutput": {"hookEventName": told.event(hook), **added}}
    # Copilot reads one place or the other, by the event. Codex refuses a key that it does not know.
    return {**nested, **(added if told.timestamp else {})}


def _outcome(told: HookInput, event: str) -> tuple[str, bool | None]:
    if event in _FAILURES:
        return told.error or told.error_message or "", True
    result = told.tool_response or told.tool_result or ""
    if told.tool_output:
        result = agents_json.loads(told.tool_output)
    if not isinstance(result, dict):
        return str(result), None
    output = "\n".join(_texts(result, _OUTPUT_KEYS))
    if "llmContent" in result:
        output = _OPENING.sub("", output)
    if end := _GEMINI_END.search(output) or _COPILOT_END.search(output):
        return output[: end.start()], end[1] not in (None, "0")
    if isinstance(code := result.get("exitCode"), int):
        return output, code != 0
    # Claude Code has another event for a failure.
    return output, False if "interrupted" in result else None


def _edit(asked: Remind, arguments: object) -> Remind:
    written = _texts(arguments, _WRITTEN_KEYS)
    paths, replaced = _texts(arguments, _PATH_KEYS), _texts(arguments, _REPLACED_KEYS)
    for patch in _texts({"input": arguments}, ("command", "input", "patchText")):
        paths += _PATCHED_FILE.findall(patch)
        # One that only adds is placed by the lines that it keeps.
        sign = "-" if "\n-" in patch else " "
        replaced += [line[1:] for line in patch.splitlines() if line.startswith(sign)]
        written += [line[1:] for line in patch.splitlines() if line.startswith((" ", "+"))]
    old, new = "\n".join(replaced), "\n".join(written)
    return replace(asked, paths=tuple(dict.fromkeys(paths)), text=old, written=new)


def _texts(value: object, keys: tuple[str, ...], key: object = None) -> list[str]:
    """Those under any of the keys, at any depth."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [text for name, item in items for text in _texts(item, keys, name)]
    return [value] if isinstance(value, str) and value and key in keys else []
