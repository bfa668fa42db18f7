"""Chats in the JSONL of Claude Code and Codex. A time is the seconds after 10:00 on one day."""

import json
import re

from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.formats.chats.table import agent_format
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
