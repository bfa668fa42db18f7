"""Cline's messages. A call is a part of one, or tags in its text. Only tags hold a user's words."""

import re

from loregraph.daemon.formats.chats.prepared import PreparedParser
from loregraph.daemon.formats.chats.records import (
    Record,
    embedded,
    parts_of,
    record_at,
    text_at,
    texts_of,
)

# With these it speaks to the user.
_SPEECH = str.split(
    "attempt_completion ask_followup_question plan_mode_respond plan_mode_response"
    " act_mode_respond ask_question submit_and_exit"
)
_SUMMARIES = ("condense", "summarize_task", "focus_chain")
_TOOLS = str.split(
    "execute_command read_file write_to_file replace_in_file apply_patch search_files list_files"
    " list_code_definition_names browser_action use_mcp_tool access_mcp_resource new_task new_rule"
    " load_mcp_documentation web_fetch web_search report_bug generate_explanation use_skill"
    " use_subagents"
)
# A call that was interrupted is not closed.
_TAGGED = re.compile(
    rf"<(thinking|{'|'.join([*_SPEECH, *_SUMMARIES, *_TOOLS])})>(?=\s*<|(?<=<thinking>))"
    r"(.*?)(?:</\1>|\Z)",
    re.DOTALL,
)
# A file's content may hold its own closing tag.
_PARAMETER = re.compile(r"<(content)>(.*)</content>|<(\w{1,40})>(.*?)(?:</\3>|\Z)", re.DOTALL)
_RESULT = re.compile(r"\[(\w+)(?:\]| .*?\]) Result:\n?", re.DOTALL)
_TYPED = re.compile(
    r"^<(task|feedback|answer|user_message|user_input|user_command)\b[^>\n]*>(.*?)(?:</\1>|\Z)",
    re.DOTALL | re.MULTILINE,
)
_FEEDBACK = re.compile(r"^The user [^\n]*feedback:\n(?=<feedback>)", re.MULTILINE)
_INJECTED = re.compile(
    r"<(environment_details|explicit_instructions|hook_context|mode_notice|file_content"
    r"|final_file_content)\b[^>\n]*>.*?</\1>",
    re.DOTALL,
)
_REPLACEMENT = re.compile(
    r"^[-<]{3,} SEARCH>?\n(.*?)^={3,}\n(.*?)^[+>]{3,} REPLACE", re.DOTALL | re.MULTILINE
)
_EXIT = re.compile(
    r"\[?Command [a-z (]{1,40} code (-?\d{1,9})[).\]]*\s*(?:Output:\n|\[stderr\]\n)?"
)
_REFUSALS = ("The tool execution failed", "The user denied", "Skipping tool", "Tool was interr")
# Advice to the model follows.
_WHOLE_FILE = "Here is the full, updated content of the file"
# One call does several of a thing: the tool for one, and the names of its argument.
_BATCHES = {
    "run_commands": ("execute_command", "command", ("commands", "command", "cmd")),
    "read_files": ("read_file", "path", ("files", "paths", "file_paths", "path")),
}


class Parser(PreparedParser):
    source = "Cline"
    version = 1

    def read_message(self, record: Record) -> None:
        self.at(record.get("ts"))
        role, parts = text_at(record, "role"), parts_of(record.get("content"))
        if role not in ("user", "assistant"):
            self.unknown("record", role)
            return
        if text_at(record_at(record, "metadata"), "displayRole") in ("system", "status"):
            return
        model = text_at(record_at(record, "modelInfo"), "id", "modelId")
        self.context.model = model or self.context.model
        if role == "assistant":
            self.unanswered.clear()
        # A result's first words may be a part of their own.
        opening = ""
        for part in parts:
            match part.get("type"):
                case "text" if role == "assistant":
                    self._read_answer(text_at(part, "text"))
                case "text" if not opening and _RESULT.fullmatch(text_at(part, "text")):
                    opening = text_at(part, "text")
                case "text":
                    self._read_sent(opening + text_at(part, "text"))
                    opening = ""
                case "thinking":
                    self.say("agent", "thinking", text_at(part, "thinking"))
                case "tool_use":
                    self._read_call(text_at(part, "id"), text_at(part, "name"), part.get("input"))
                case "tool_result":
                    self._read_results(part)
                case kind if kind not in ("image", "file", "document", "redacted_thinking"):
                    self.unknown("part", kind)

    def _read_answer(self, text: str) -> None:
        *pieces, rest = _TAGGED.split(text)
        for before, tag, inside in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            self.say("agent", "prose", before)
            if tag == "thinking":
                self.say("agent", "thinking", inside)
            else:
                found = _PARAMETER.findall(inside)
                given = {a or b: (one or other).strip("\n") for a, one, b, other in found}
                self._read_call(tag, tag, given)
        self.say("agent", "prose", rest.partition("[Response interrupted by")[0])

    def _read_call(self, call_id: str, name: str, given: object) -> None:
        named = given if isinstance(given, dict) else {"input": given}
        if name in _SPEECH:
            self.say("agent", "prose", text_at(named, "result", "question", "response", "summary"))
        elif name in _BATCHES:
            tool, key, keys = _BATCHES[name]
            items = next(filter(None, map(named.get, (*keys, "input"))), [])
            for number, item in enumerate(items if isinstance(items, list) else [items]):
                one = item if isinstance(item, dict) else {key: item}
                if isinstance(words := one.get("args"), list):
                    one = {key: [one.get(key), *words]}
                self.call(f"{call_id}/{number}", tool, one)
        elif name not in _SUMMARIES:
            pairs = _REPLACEMENT.findall(text_at(named, "diff"))
            edits = [{"old_string": old, "new_string": new} for old, new in pairs]
            path = text_at(named, "absolutePath", "path")
            named = {key: value for key, value in named.items() if key != "task_progress"}
            if name in ("replace_in_file", "write_to_file", "editor") and path:
                named |= {"path": path, "edits": edits}
            self.call(call_id, name, named)

    def _read_sent(self, text: str) -> None:
        if found := _RESULT.match(text):
            self._read_result(found[1], text)
        elif typed := _TYPED.search(_INJECTED.sub("", text)):
            self.prompt(typed[2])
        elif self.context.sidechain and not self.turns:
            self.prompt(text)

    def _read_results(self, part: Record) -> None:
        call_id, content = text_at(part, "tool_use_id"), part.get("content")
        text, failed = "\n".join(texts_of(content)), part.get("is_error") is True
        results = [one for one in [*parts_of(content), embedded(text)] if "success" in one]
        if part.get("name") == "ask_question":
            self.reply(text)
        elif not results:
            first = f"{call_id}/0"
            self._read_result(first if first in self.unanswered else call_id, text, failed=failed)
        for number, one in enumerate(results):
            key = call_id if call_id in self.unanswered else f"{call_id}/{number}"
            is_run = self.calls.get(key, ("",))[0] == "execute_command"
            code = 0 if is_run and one["success"] else None
            self._answer(key, text_at(one, "result", "error"), not one["success"], code)

    def _answer(self, call_id: str, output: str, failed: bool, code: int | None = None) -> None:
        if told := _EXIT.match(output):
            output, code = output[told.end() :], int(told[1])
        self.answer(call_id, output, failed=failed, exit_code=code)

    def _read_result(self, call_id: str, text: str, *, failed: bool = False) -> None:
        text = text[found.end() :] if (found := _RESULT.match(text)) else text
        if call_id in self.unanswered:
            # Tags elsewhere in it are those of a file or a page.
            output, *reply = _FEEDBACK.split(text.partition(_WHOLE_FILE)[0], maxsplit=1)
            self._answer(call_id, output, failed or text.startswith(_REFUSALS))
            text = "".join(reply) if text.rstrip().endswith("</feedback>") else ""
        elif found and found[1] not in _SPEECH:
            return
        if typed := _TYPED.search(text):
            self.reply(typed[2])
