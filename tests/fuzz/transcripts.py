"""Transcripts: any bytes parse, and reading a file as it grows equals reading it whole."""

import json
import zlib
from functools import partial

from msgspec.structs import replace

from fuzz.storing import check_sendable, check_storable
from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.sources.chats.reader import TranscriptFile, read_transcript
from support import agent_chats, chats
from support.agent_chats import (
    Claude,
    codex,
    codex_exchange,
    codex_header,
    gemini,
    gemini_call,
    opencode_call,
)


def _transcript(agent, data, folder):
    path = folder / "2026-03-01_10-00Z-chat"

    def read(content, bookmark=None):
        path.write_bytes(content)
        file = TranscriptFile("", "a", str(path), (), agent)
        reading = read_transcript((file, KnownChat(path.name, bookmark=bookmark)))
        assert reading.event or "bug" not in reading.fault, reading
        return reading.event and reading

    if not (whole := read(data)):
        return
    check_storable(*whole.turns, whole.event)
    check_sendable([whole.event, whole.fault])
    begun = read(data[: zlib.crc32(data) % (len(data) + 1)])
    if begun and begun.event.bookmark and (rest := read(data, begun.event.bookmark)):
        kept = rest.event.kept
        event = replace(rest.event, kept=0, placed=begun.event.placed[:kept] + rest.event.placed)
        joined = replace(rest, event=event, turns=begun.turns[:kept] + rest.turns)
        assert joined == whole, "resuming gave another result"


_OPENING = "Tool use: **Read** `a.py`\n\n```python\nx = 1\n```\n\nRead file: b.py\n\n"
_PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Move to: b.py\n*** End Patch"
_MARKDOWN = [
    chats.chat(
        "Why is the café's port taken?",
        "<think><details>\n<summary>Thought Process</summary>\nHm.\n</details></think>\n\n"
        + chats.shell("pytest -q", "1 failed"),
        "<command-name>/clear</command-name>\n\n````\n_**User**_\n````",
        chats.edit("/home/ann/serve.py") + "\n\n" + chats.shell(_PATCH, "Done"),
    ),
    f"## Ports (2026-03-01 10:00)\n\n_**User**_\n\nHi\n\n---\n\n_**Assistant**_\n\n{_OPENING}"
    '<tool-use data-tool-type="write" data-tool-name="Write">\nInput:\n```json\n'
    '{"file_path": "c\\u00e9.py"}\n```\n\nResult:\nFile created successfully at: c.py\n'
    "</tool-use>\n\n_**Agent - sidechain (m Mar 1, 2026 at 2:30 PM +01:00)**_\n\nBye\n",
    "## Prompt Set 1 (ps_1)\n\n**Time:** 2026-03-01T10:00:00.5Z\n\n### User\n\nHi\n\n"
    '### Assistant\n\n**Tool:** Bash\n**Input:** ```json\n{"command": "ls"}\n```\n\n'
    "### User\n\n**Result:** ok\n",
    "# WORK SESSION (1500-1600)\n\n### Text Exchange - 2026-03-01 15:00:00 UTC\n\n"
    "**User Message:** Hi\n\n**Tool:** Read\n\n**Assistant Response:** Hello\n\n---\n",
    "## Exchange 1\n\n**User:** *(3/22/2026, 11:23:37 AM)*\nHi\n\n**Assistant:**\n[Tool: Read]\n"
    "Input: {}\n\n## Exchange 2\n\n**User:** [Tool Result]\n",
    "# Notes\n\n**Date:** 22.3.2026\n\n## User\n\nHi\n\n## Assistant\n\n~~~\nHello\n~~~\n",
]
_claude = Claude("/home/ann/shop")
_CLAUDE = agent_chats.lines(
    _claude.user(0, "Why is the café's port taken? <system-reminder>x</system-reminder>"),
    _claude.agent(1, {"type": "thinking", "thinking": "Hm."}),
    _claude.call(2, "a", "Bash", command="pytest -q", description="Test"),
    _claude.result(3, "a", "1 failed", is_error=True),
    _claude.call(4, "b", "Edit", file_path="a.py", old_string="x\ny", new_string="x\nz"),
    _claude.result(5, "b", [{"type": "text", "text": "ok"}]),
    {"type": "ai-title", "aiTitle": "Ports"},
    _claude.user(6, "<bash-input>ls</bash-input>"),
    _claude.user(7, "<bash-stdout>a.py</bash-stdout>"),
    _claude.user(8, "Warmup", isSidechain=True),
    _claude.record("attachment", 9, attachment={"type": "queued_command", "prompt": "Go on"}),
    _claude.agent(10, "Bind port zero."),
)
_CODEX = [
    codex(2, "turn_context", model="m", cwd="/s", turn_id="0195a000-0001-7000-8000-0"),
    *codex_exchange(3, "Why is the café's port taken?", "Bind port zero."),
    codex(4, "response_item", "reasoning", summary=[{"text": "Hm."}]),
    codex(5, "response_item", "function_call", name="shell", call_id="a", arguments='{"cmd":"ls"}'),
    codex(
        6, "response_item", "function_call_output", call_id="a", output="Exit code: 1\nOutput:\n"
    ),
    codex(7, "response_item", "custom_tool_call", name="apply_patch", call_id="b", input=_PATCH),
    codex(8, "response_item", "custom_tool_call_output", call_id="b", output='{"metadata":{}}'),
    codex(9, "response_item", "custom_tool_call", name="exec", call_id="c", input='cmd: "ls"'),
    codex(10, "event_msg", "exec_command_end", command=["sh", "-c", "ls"], exit_code=2),
    codex(11, "event_msg", "patch_apply_end", changes={"a": {"type": "add", "content": "x"}}),
    codex(12, "event_msg", "thread_name_updated", thread_name="Ports"),
]
_GEMINI = [
    gemini(1, "user", [{"text": "Why is the café's port taken? <hook_context>x</hook_context>"}]),
    gemini(2, "gemini", "Hm.", thoughts=[{"subject": "Ports"}], model="m"),
    gemini(3, "gemini", toolCalls=[gemini_call("run_shell_command", "Output: a", command="ls")]),
    gemini(4, "gemini", toolCalls=[gemini_call("replace", "", shown={"fileDiff": "@@"}, path="a")]),
    gemini(5, "user", "No"),
]
_OPENCODE = [
    {"type": "text", "text": "Why is the café's port taken?"},
    opencode_call("bash", {"command": "ls"}, output="a", metadata={"exit": 1}, time={"start": 9}),
    opencode_call("edit", {"filePath": "a"}, metadata={"diff": "@@\n+a"}),
    opencode_call("question", {"questions": [{"question": "?"}]}, metadata={"answers": [["a"]]}),
]

TARGETS = {
    "gemini": (
        partial(_transcript, "gemini"),
        [
            agent_chats.lines(agent_chats.gemini_header(), *_GEMINI, {"$rewindTo": "m5"}),
            json.dumps(agent_chats.gemini_header(messages=_GEMINI), indent=2),
        ],
    ),
    "opencode": (
        partial(_transcript, "opencode"),
        [
            agent_chats.lines(
                {"session": {"id": "a", "cwd": "/s", "title": "Ports"}, "created": 5},
                *({"role": "assistant", "created": 7, "part": part} for part in _OPENCODE),
            )
        ],
    ),
    "markdown": (partial(_transcript, None), _MARKDOWN),
    "claude": (partial(_transcript, "claude"), [_CLAUDE]),
    "codex": (
        partial(_transcript, "codex"),
        [
            agent_chats.lines(codex_header("/s"), *_CODEX),
            agent_chats.lines(codex_header("/s", forked_from_id="a"), *_CODEX[:5]),
        ],
    ),
}
