"""Chats in the JSONL of Claude Code and Codex. A time is the seconds after 10:00 on one day."""

import json
import re
import sqlite3

from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.support.dates import to_ms
from support.chats import SESSION


def stamp(second):
    return f"2026-03-01T10:{int(second) // 60:02}:{second % 60:06.3f}Z"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parse(raw, agent, bookmark=None):
    return agent_format(agent).parse(raw, KnownChat(bookmark=bookmark))


def append(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "a") as handle:
        handle.write(text)
    return file


class Claude:
    def __init__(self, cwd, session=SESSION, **common):
        self.common = {"cwd": str(cwd), "sessionId": session, "gitBranch": "main", **common}

    def file(self, home):
        folder = re.sub("[^A-Za-z0-9]", "-", self.common["cwd"])
        return home / ".claude" / "projects" / folder / f"{self.common['sessionId']}.jsonl"

    def write(self, home, *records):
        return append(self.file(home), lines(*records))

    def record(self, kind, second, **fields):
        return {"type": kind, "timestamp": stamp(second), **self.common, **fields}

    def user(self, second, content, **fields):
        return self.record("user", second, message={"role": "user", "content": content}, **fields)

    def agent(self, second, part):
        part = {"type": "text", "text": part} if isinstance(part, str) else part
        message = {"role": "assistant", "model": "some-model", "content": [part]}
        return self.record("assistant", second, message=message)

    def call(self, second, call_id, name, **given):
        return self.agent(second, {"type": "tool_use", "id": call_id, "name": name, "input": given})

    def result(self, second, call_id, content, **fields):
        part = {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}
        return self.user(second, [part])


def codex(second, layer, kind=None, **payload):
    payload = {"type": kind, **payload} if kind else payload
    return {"timestamp": stamp(second), "type": layer, "payload": payload}


def codex_header(cwd, session="rollout-1", second=0, **meta):
    return codex(second, "session_meta", id=session, cwd=str(cwd), git={"branch": "main"}, **meta)


def codex_item(second, role, text):
    content = [{"type": "input_text" if role == "user" else "output_text", "text": text}]
    return codex(second, "response_item", "message", role=role, content=content)


def codex_exchange(second, asked, answered):
    """Each message in both of its layers."""
    return [
        codex_item(second, "user", asked),
        codex(second, "event_msg", "user_message", message=asked),
        codex(second, "event_msg", "agent_message", message=answered),
        codex_item(second, "assistant", answered),
    ]


def codex_file(home, name, day="01"):
    return home / ".codex" / "sessions" / "2026" / "03" / day / f"rollout-{name}.jsonl"


def gemini_header(session=SESSION, **fields):
    return {"sessionId": session, "projectHash": "0" * 64, "startTime": stamp(0), **fields}


def gemini(second, kind, content="", **fields):
    return {
        "id": f"m{second}",
        "timestamp": stamp(second),
        "type": kind,
        "content": content,
    } | fields


def gemini_call(name, output, status="success", shown="", **given):
    response = {"error" if status == "error" else "output": output}
    result = [{"functionResponse": {"id": name, "name": name, "response": response}}]
    call = {"id": name, "name": name, "args": given, "status": status, "resultDisplay": shown}
    return call | {"result": result}


def gemini_chats(home, root, name="app"):
    """The folder of a project's chats."""
    append(home / ".gemini" / "tmp" / name / ".project_root", str(root))
    return home / ".gemini" / "tmp" / name / "chats"


class OpenCode:
    """Its database, open as it is while OpenCode runs."""

    def __init__(self, home):
        self.path = home / ".local" / "share" / "opencode" / "opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        self.db.executescript(
            """PRAGMA journal_mode = wal;
            CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, revert,
                time_created, time_updated);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);"""
        )

    def session(self, name, cwd, title="New session - 2026", parent=None):
        row = (name, parent, str(cwd), title, None, to_ms(stamp(0)), to_ms(stamp(0)))
        self.db.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def message(self, session, second, role, *parts, **fields):
        """Writes it anew if there is one of that second."""
        key, data = f"{session}-{second}", json.dumps({"role": role, **fields})
        row = (key, session, to_ms(stamp(second)), data)
        self.db.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row)
        for number, part in enumerate(parts):
            part = {"type": "text", "text": part} if isinstance(part, str) else part
            row = (f"{key}-{number}", key, session, self.db.total_changes, json.dumps(part))
            self.db.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", row)


def opencode_call(tool, given, status="completed", **state):
    state |= {"status": status, "input": given}
    return {"type": "tool", "tool": tool, "callID": tool, "state": state}
