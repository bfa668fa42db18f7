"""The messages in Cursor's database, which it calls bubbles. A call and its result are one."""

import re

from loregraph.daemon.formats.chats.editors import path_of
from loregraph.daemon.formats.chats.prepared import PreparedParser
from loregraph.daemon.formats.chats.records import (
    Record,
    embedded,
    exit_code_at,
    parts_of,
    record_at,
    text_at,
)

CHANGE = "change"
"""The store adds what an edit replaced, where Cursor only points to the file before and after."""

_PATHS = ("file_path", "path", "target_file", "relativeWorkspacePath", "targetFile")
_DIFF_LINE = re.compile(r"^([-+ ]) ", re.MULTILINE)


def field(record: Record, key: str) -> Record:
    """An object, or a text that spells one."""
    return record_at(record, key) or embedded(text_at(record, key))


class Parser(PreparedParser):
    source = "Cursor's database"
    version = 1

    def read_message(self, record: Record) -> None:
        timing = map(record_at(record, "timingInfo").get, ("clientStartTime", "clientRpcSendTime"))
        self.at(record.get("createdAt"), record.get("timestamp"), *timing)
        context, text = self.context, text_at(record, "text", "rawText")
        context.model = text_at(record_at(record, "modelInfo"), "modelName") or context.model
        match str(record.get("type")):
            case "1":
                self.prompt("" if record.get("isSimulatedMsg") else text)
            case "2":
                self.say("agent", "thinking", text_at(record_at(record, "thinking"), "text"))
                self.say("agent", "prose", text)
                self._read_work(record)
            case kind:
                self.unknown("record", f"type {kind}")

    def _read_work(self, bubble: Record) -> None:
        blocks = [b for b in parts_of(bubble.get("codeBlocks")) if path_of(b.get("uri"))]
        tool = record_at(bubble, "toolFormerData")
        if not (name := text_at(tool, "name")):
            # Before it had tools, it applied the code in its answers.
            for block in blocks:
                given = {"path": path_of(block["uri"]), "content": text_at(block, "content")}
                self.call("", "edit_file", given)
                self.answer("", "")
            return
        params, result, raw = field(tool, "params"), field(tool, "result"), text_at(tool, "rawArgs")
        given = field(tool, "rawArgs") or params | ({"input": raw} if raw else {})
        uri = blocks[0]["uri"] if blocks else params.get("effectiveUri")
        if path := path_of(uri) or text_at(params | given, *_PATHS):
            given = {key: value for key, value in given.items() if key not in _PATHS}
            given["path"] = path
        given |= {"command": params["command"]} if "command" in params else {}
        self.call("", name, given | _change(bubble, params | given, result))
        error = text_at(
            field(tool, "error"), "modelVisibleErrorMessage", "clientVisibleErrorMessage"
        )
        output = text_at(result, "output", "contents", "result") or error
        failed = (
            tool.get("status") in ("error", "cancelled") or tool.get("userDecision") == "rejected"
        )
        failed |= bool(result.get("rejected") or result.get("applyFailed"))
        code = exit_code_at(result, "exitCodeV2", "exitCode")
        self.answer("", output, failed=failed, exit_code=code)


def _change(bubble: Record, given: Record, result: Record) -> Record:
    """What was applied goes before what the model asked for, which may be a sketch."""
    if "old_string" in given:
        return {}
    if change := record_at(bubble, CHANGE):
        return change
    chunks = parts_of(record_at(result, "diff").get("chunks"))
    if diff := "\n".join(text_at(chunk, "diffString") for chunk in chunks):
        return {"unified_diff": _DIFF_LINE.sub(r"\1", diff)}
    if patch := text_at(given, "patch", "input"):
        return {"unified_diff": patch}
    content = text_at(given, "code_edit", "streamingContent")
    return {"content": content} if content else {}
