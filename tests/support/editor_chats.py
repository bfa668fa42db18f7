"""One story, as Cursor, Copilot, Aider and Cline would each have kept it: an error and its fix."""

import contextlib
import json
import re
import sqlite3

from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.formats.chats.table import agent_format
from support.agent_chats import append, lines, stamp

START_MS = 1_772_359_200_000
OLD, NEW = "port = settings['port']", "port = settings.get('port', DEFAULT_LISTENING_PORT)"
ASKED = "The server crashes at start:\n\nKeyError: 'port'"
THOUGHT = "The settings may be empty."
FAILED, PASSED = "E   KeyError: 'port'\n1 failed in 0.1s", "1 passed in 0.1s"
CAUSE = "The root cause is that the server reads a port that the settings may lack."
FIXED = "I fixed it by giving the server a default port."
THANKS = "That works, thanks."


def ms(second):
    return START_MS + second * 1000


def save(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(value if isinstance(value, str) else json.dumps(value))
    return file


def read_all(agent, root, store=None):
    """The chats that began in a folder or below it, by their ids."""
    kind = agent_format(agent)
    parsed = [
        kind.parse(kind.store().load(place), KnownChat(place.rpartition("/")[2], cwd=cwd))
        for cwd, places in list((store or kind.store()).chats([root]))
        for place in places
    ]
    return {chat.session: chat for chat in parsed}


def said(chat):
    """Each turn's speaker and words; of a call, what it ran or touched, and its result."""
    turns = []
    for event in (turn.event for turn in chat.turns):
        first, *rest = event.blocks
        named = event.commands or event.written or event.read
        if first.kind == "call":
            turns.append(("call", *named, *(block.text for block in rest)))
        else:
            turns.append((event.role if first.kind == "prose" else first.kind, first.text))
    return turns


def workspace(user, *folders, name="ws"):
    """The folder of its state."""
    state = user / "workspaceStorage" / name
    if len(folders) == 1:
        return save(state / "workspace.json", {"folder": folders[0].as_uri()}).parent
    listed = "".join(f'{{"path": "{folder.name}"}}, // by hand\n' for folder in folders)
    file = save(folders[0].parent / f"{name}.code-workspace", f'{{"folders": [{listed}]}}')
    return save(state / "workspace.json", {"workspace": file.as_uri()}).parent


def put(file, table, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        for name in ("ItemTable", "cursorDiskKV"):
            columns = "key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB"
            db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
        texts = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in rows.items()}
        db.executemany(f"INSERT INTO {table} VALUES (?, ?)", texts.items())


class Cursor:
    def __init__(self, home, config=None):
        self.home, self.user = (
            home,
            (config or home / "Library/Application Support") / "Cursor/User",
        )
        self.database = self.user / "globalStorage/state.vscdb"

    def chat(self, chat_id, *bubbles, workspace="ws", **more):
        rows = {f"bubbleId:{chat_id}:b{n}": bubble for n, bubble in enumerate(bubbles)}
        rows[f"composerData:{chat_id}"] = {
            "_v": 10,
            "createdAt": START_MS,
            "fullConversationHeadersOnly": [{"bubbleId": f"b{n}"} for n in range(len(bubbles))],
            **({"workspaceIdentifier": {"id": workspace}} if workspace else {}),
            **more,
        }
        put(self.database, "cursorDiskKV", rows)

    def bubble(self, second, kind, text="", **more):
        return {"_v": 3, "type": kind, "text": text, "createdAt": stamp(second), **more}

    def tool(self, second, name, params, result, **more):
        tool = {"name": name, "params": json.dumps(params), "result": json.dumps(result), **more}
        return self.bubble(second, 2, capabilityType=15, toolFormerData=tool)

    def transcript(self, folder, chat_id, *records):
        name = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
        top = self.home / ".cursor/projects" / name / "agent-transcripts"
        return append(top / chat_id / f"{chat_id}.jsonl", lines(*records))

    def asks(self, text, minute=0):
        time = f"<timestamp>Sunday, Mar 1, 2026, 3:{30 + minute} PM (UTC+5:30)</timestamp>"
        text = f"<rules>\nBe brief\n</rules>\n{time}\n<user_query>\n{text}\n</user_query>"
        return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}

    def answers(self, text, name=None, **given):
        parts = [{"type": "text", "text": f"{text}\n\n[REDACTED]"}]
        parts += [{"type": "tool_use", "name": name, "input": given}] if name else []
        return {"role": "assistant", "message": {"content": parts}}


def cursor_story(home, root, name="one"):
    cursor = Cursor(home)
    workspace(cursor.user, root, name=name)
    run, edit = {"command": "pytest"}, {"relativeWorkspacePath": "serve.py"}
    before, after = "composer.content.1", "composer.content.2"
    put(cursor.database, "cursorDiskKV", {before: f"a\n{OLD}\nz", after: f"a\n{NEW}\nz".encode()})
    cursor.chat(
        name,
        cursor.bubble(1, 1, ASKED, attachedCodeChunks=[{"lines": ["injected"]}]),
        cursor.bubble(2, 2, thinking={"text": THOUGHT}),
        cursor.tool(3, "run_terminal_command_v2", run, {"output": FAILED, "exitCodeV2": 1}),
        cursor.bubble(4, 2, CAUSE),
        cursor.tool(5, "edit_file_v2", edit, {"beforeContentId": before, "afterContentId": after}),
        cursor.tool(6, "run_terminal_command_v2", run, {"output": PASSED, "exitCodeV2": 0}),
        cursor.bubble(7, 1, "injected", isSimulatedMsg=True),
        cursor.bubble(8, 2, FIXED),
        cursor.bubble(9, 1, THANKS),
        workspace=name,
        name="Default port",
    )


def copilot_event(second, kind, **data):
    return {"type": kind, "data": data, "timestamp": stamp(second)}


def copilot_call(second, name, output, **given):
    ids = {"toolCallId": f"call{second}"}
    return [
        copilot_event(second, "tool.execution_start", toolName=name, arguments=given, **ids),
        copilot_event(second, "tool.execution_complete", success=True, **output, **ids),
    ]


def copilot_cli_story(home, root, name="one"):
    folder = home / ".copilot/session-state" / name
    save(folder / "workspace.yaml", f"id: {name}\ncwd: {root}\nname: Default port\n")
    failed = {"result": {"content": FAILED}, "shellExecution": {"exitCode": 1}}
    records = [
        copilot_event(0, "session.start", sessionId=name, version=1, context={"cwd": str(root)}),
        copilot_event(1, "user.message", content=ASKED, transformedContent=f"injected {ASKED}"),
        copilot_event(1, "system.message", content="injected"),
        copilot_event(2, "assistant.message", content="", reasoningText=THOUGHT),
        *copilot_call(3, "bash", failed, command="pytest"),
        copilot_event(4, "assistant.message", content=CAUSE),
        *copilot_call(5, "edit", {}, path=f"{root}/serve.py", old_str=OLD, new_str=NEW),
        *copilot_call(6, "bash", {"result": {"content": PASSED}}, command="pytest"),
        copilot_event(7, "user.message", content="injected", source="skill-pdf"),
        copilot_event(8, "assistant.message", content=FIXED),
        copilot_event(9, "user.message", content=THANKS),
    ]
    return append(folder / "events.jsonl", lines(*records))


def code_user(home, editor="Code"):
    return home / "Library/Application Support" / editor / "User"


def request(second, text, *shown, **more):
    return {"message": {"text": text}, "timestamp": ms(second), "response": list(shown), **more}


def terminal(code, output):
    run = {
        "kind": "terminal",
        "commandLine": {"original": "pytest"},
        "terminalCommandState": {"exitCode": code},
        "terminalCommandOutput": {"text": output},
    }
    return {"kind": "toolInvocationSerialized", "toolCallId": f"t{code}", "toolSpecificData": run}


def edit_group(file, text=NEW):
    uri = {"$mid": 1, "scheme": "file", "path": str(file)}
    return {"kind": "textEditGroup", "uri": uri, "edits": [[{"text": text}], []]}


def vscode_log_story(home, root, name="one"):
    """With only what was shown."""
    first = {"version": 3, "sessionId": name, "creationDate": START_MS, "requests": []}
    shown, fence = ["requests", 0, "response"], {"value": "\n```\n"}
    thought = {"kind": "thinking", "value": [THOUGHT]}
    edit = [{"value": CAUSE}, fence, {"kind": "undoStop"}, edit_group(root / "serve.py"), fence]
    changes = lines(
        {"kind": 0, "v": first},
        {"kind": 1, "k": ["inputState"], "v": {"inputText": "injected"}},
        {"kind": 2, "k": ["requests"], "v": [request(1, ASKED, thought, {"value": "injected"})]},
        {"kind": 2, "k": shown, "i": 1, "v": [terminal(1, ""), terminal(1, FAILED), *edit]},
        {"kind": 2, "k": shown, "v": [terminal(0, PASSED), {"value": FIXED}]},
        {"kind": 1, "k": ["customTitle"], "v": "Default port"},
        {"kind": 3, "k": ["inputState"]},
        {"kind": 2, "k": ["requests"], "v": [request(9, THANKS)]},
    )
    state = workspace(code_user(home, "Code - Insiders"), root, name=name)
    return save(state / "chatSessions" / f"{name}.jsonl", changes)


def vscode_story(home, root, name="one"):
    """With the model's steps."""

    def step(call_id, text, tool, **given):
        call = {"id": call_id, "name": tool, "arguments": json.dumps(given)}
        return {"response": text, "toolCalls": [call]}

    path = f"{root}/serve.py"
    steps = [
        step("a", "", "run_in_terminal", command="pytest") | {"thinking": {"text": THOUGHT}},
        step("b", CAUSE, "replace_string_in_file", filePath=path, oldString=OLD, newString=NEW),
        step("c", "", "run_in_terminal", command="pytest"),
        {"response": FIXED, "toolCalls": []},
    ]
    tree = {"node": {"type": 1, "children": [{"type": 2, "text": FAILED}]}}
    results = {"a": {"content": [{"value": tree}]}, "c": {"content": [{"value": PASSED}]}}
    done = {"toolCallRounds": steps, "toolCallResults": results, "renderedUserMessage": "injected"}
    shown = terminal(1, ""), edit_group(path), terminal(0, "")
    requests = [
        request(1, ASKED, *shown, result={"metadata": done}),
        request(8, '@agent Continue: "injected"', confirmation="Continue"),
        request(9, THANKS),
    ]
    chat = {"version": 3, "sessionId": name, "creationDate": START_MS, "requests": requests}
    state = workspace(code_user(home, "VSCodium"), root, name=name)
    return save(state / "chatSessions" / f"{name}.json", chat | {"customTitle": "Default port"})


def message(role, *parts, **more):
    content = [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts]
    return {"role": role, "content": content, **more}


def cline_task(home, root, name, *messages):
    top = code_user(home) / "globalStorage/saoudrizwan.claude-dev"
    details = f"<environment_details>\ninjected\n\n# Current Working Directory ({root}) Files\n"
    messages[0]["content"].append({"type": "text", "text": f"{details}</environment_details>"})
    starts = [{"ts": ms(n + 1), "say": "api_req_started"} for n in range(len(messages))]
    save(top / "tasks" / name / "ui_messages.json", starts)
    return save(top / "tasks" / name / "api_conversation_history.json", list(messages))


def cline_task_story(home, root, name="one"):
    """With calls as tags."""
    run = "<execute_command>\n<command>pytest</command>\n</execute_command>"
    ran = "[execute_command for 'pytest'] Result:"
    diff = f"------- SEARCH\n{OLD}\n=======\n{NEW}\n+++++++ REPLACE"
    edit = f"<replace_in_file>\n<path>serve.py</path>\n<diff>\n{diff}\n</diff>\n</replace_in_file>"
    saved = "Here is the full, updated content of the file that was saved: injected"
    return cline_task(
        home,
        root,
        name,
        message("user", f"<task>\n{ASKED}\n</task>", "# task_progress RECOMMENDED injected"),
        message("assistant", f"<thinking>{THOUGHT}</thinking>\n{run}"),
        message("user", ran, f"Command failed with exit code 1.\nOutput:\n{FAILED}"),
        message("assistant", f"{CAUSE}\n\n{edit}"),
        message("user", f"[replace_in_file for 'serve.py'] Result:\n{saved}"),
        message("assistant", run),
        message("user", f"{ran}\n{PASSED}"),
        message("assistant", f"<attempt_completion>\n<result>\n{FIXED}\n</result>"),
        message("user", "[attempt_completion] Result:", f"See:\n<feedback>\n{THANKS}\n</feedback>"),
    )


def cline_call(call_id, name, content, **given):
    result = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    call = {"type": "tool_use", "id": call_id, "name": name, "input": given}
    return [message("assistant", call), message("user", result)]


def cline_session(home, root, name, *messages, version=1):
    folder = home / ".cline/data/sessions" / name
    about = {"cwd": str(root), "started_at": stamp(0), "metadata": {"title": "Default port"}}
    save(folder / f"{name}.json", about)
    return save(folder / f"{name}.messages.json", {"version": version, "messages": messages})


def cline_session_story(home, root, name="one"):
    failed = [{"result": f"[Command exited with code 1]\n\n[stderr]\n{FAILED}", "success": False}]
    edit = {"path": f"{root}/serve.py", "old_text": OLD, "new_text": NEW}
    return cline_session(
        home,
        root,
        name,
        message("user", f'<user_input mode="act">{ASKED}</user_input>', ts=ms(1)),
        message("user", "[SYSTEM] injected"),
        message("assistant", {"type": "thinking", "thinking": THOUGHT}),
        *cline_call("a", "run_commands", failed, commands=["pytest"]),
        message("assistant", CAUSE),
        *cline_call("b", "editor", '{"result": "", "success": true}', **edit),
        *cline_call("c", "run_commands", [{"result": PASSED, "success": True}], commands="pytest"),
        message("assistant", FIXED),
        message("user", f"<mode_notice>injected</mode_notice><user_input>{THANKS}</user_input>"),
    )


def aider_launch(time, *parts):
    banner = "> aider --api-key injected  \n> Model: some-model with diff edit format  \n"
    return f"\n# aider chat started at 2026-03-01 {time}\n\n{banner}{''.join(parts)}"


def typed(text):
    return "\n" + "".join(f"#### {line}  \n" for line in text.split("\n"))


def noticed(*notices):
    return "".join(f"> {notice}  \n" for notice in notices)


def answered(text):
    return f"\n{text}\n\n> Tokens: 5 sent, 5 received.  \n"


def replacement(old=OLD, new=NEW):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"


def aider_story(home, root, name="one"):
    launch = aider_launch(
        "10:00:00",
        typed(ASKED),
        answered(f"<thinking-content-7b>\n{THOUGHT}\n</thinking-content-7b>"),
        noticed("pytest", "Run shell command? (Y)es/(N)o [Yes]: y", "Running pytest"),
        noticed(f"Exit code 1\n{FAILED}"),
        answered(f"{CAUSE}\n\nserve.py\n```python\n{replacement()}\n```"),
        noticed("Applied edit to serve.py", "Running pytest", PASSED),
        answered(FIXED),
        typed(THANKS),
    )
    return append(root / ".aider.chat.history.md", launch)


STORIES = {
    cursor_story: "cursor",
    copilot_cli_story: "copilot",
    vscode_story: "copilot",
    vscode_log_story: "copilot",
    cline_task_story: "cline",
    cline_session_story: "cline",
    aider_story: "aider",
}
