import hashlib
import json
import os

import pytest

from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.support.errors import LoregraphError
from support.agent_chats import (
    append,
    gemini,
    gemini_call,
    gemini_chats,
    gemini_header,
    lines,
    parse,
)

HOOK = "<hook_context>[loregraph] A rule: use tabs</hook_context>"
RAN = "Output: KeyError: 'port'\nExit Code: 2\nProcess Group PGID: 7"
RUN = gemini_call(
    "run_shell_command",
    f"<untrusted_context>\n{RAN}\n</untrusted_context>\n\n{HOOK}",
    command="make",
)
DIFF = {
    "filePath": "/w/a.py",
    "fileDiff": "--- a.py\n+++ a.py\n@@ -1 +1 @@\n-port = 1\n+port = 2\n",
}
EDIT = gemini_call("replace", "Done", shown=DIFF, file_path="a.py", old_string="1", new_string="2")
ATTACHED = [{"text": "\n--- Content from referenced files ---"}, {"text": "port = 1"}]
THOUGHTS = [{"subject": "Running", "description": "To see it"}]
JOURNAL = [
    gemini_header(),
    gemini(1, "user", [{"text": "<session_context>\nToday\n</session_context>"}]),
    gemini(2, "user", [{"text": f"{HOOK}\n\nWhy does @a.py fail?"}, *ATTACHED, {"text": HOOK}]),
    gemini(3, "gemini", "Looking.", thoughts=THOUGHTS),
    {"$set": {"lastUpdated": "later"}},
    gemini(3, "gemini", "Looking.", thoughts=THOUGHTS, toolCalls=[RUN | {"status": "scheduled"}]),
    gemini(3, "gemini", "Looking.", thoughts=THOUGHTS, toolCalls=[RUN]),
    gemini(4, "user", RUN["result"]),
    gemini(5, "info", "An update is ready"),
    gemini(6, "gemini", toolCalls=[EDIT], model="some-model"),
    {"$set": {"summary": "Missing port"}},
]


def said(*records):
    chat = parse(lines(*records).encode(), "gemini")
    return [(turn.event.role, turn.event.blocks[-1].text) for turn in chat.turns]


def test_each_message_is_read_once_as_it_was_last_written():
    chat = parse(lines(*JOURNAL).encode(), "gemini")
    assert said(*JOURNAL) == [
        ("user", "Why does @a.py fail?"),
        *[("agent", "Running\nTo see it"), ("agent", "Looking.")],
        *[("agent", "Exit code 2\nKeyError: 'port'"), ("agent", "Done")],
    ]
    *_, ran, edited = chat.turns
    assert (ran.first_line, ran.last_line, ran.event.commands) == (4, 7, ("make",))
    assert (edited.event.written, edited.event.model) == (("/w/a.py",), "some-model")
    assert edited.event.blocks[0].text.endswith("\n-port = 1\n+port = 2\n```")
    assert (chat.title, chat.fault, chat.unknown) == ("Missing port", None, [])


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_older_single_object_gives_the_same_turns(indent, encoding):
    messages = list({r["id"]: r for r in JOURNAL if "id" in r}.values())
    text = json.dumps(gemini_header(messages=messages), indent=indent)
    chat = parse(text.replace("\n", "\r\n").encode(encoding), "gemini")
    newer = parse(lines(*JOURNAL).encode(), "gemini")
    assert [turn.event for turn in chat.turns] == [turn.event for turn in newer.turns]
    asked = chat.turns[0]
    assert "Why does" in "".join(text.split("\n")[asked.first_line - 1 : asked.last_line])
    with pytest.raises(LoregraphError, match="not JSON"):
        agent_format("gemini").parse(text[:-9].encode(), KnownChat("session.json"))


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("Output: (empty)\nProcess Group PGID: 7", "(no output)"),
        ("Output: one\nSignal: 9", "one\nSignal: 9"),
        (
            "Command: make\nDirectory: (root)\nOutput: Error: no\nError: (none)\nExit Code: 1\n"
            "Signal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7",
            "Exit code 1\nError: no",
        ),
    ],
)
def test_a_command_shows_what_it_printed(output, shown):
    call = gemini_call("run_shell_command", output, command="make")
    assert said(gemini(1, "gemini", toolCalls=[call])) == [("agent", shown)]


def test_what_was_rewound_goes_and_what_was_compressed_stays_once():
    first = [gemini(1, "user", [{"text": "one"}]), gemini(2, "gemini", "first")]
    rewound = [gemini(3, "user", "two"), gemini(4, "gemini", "second"), {"$rewindTo": "m3"}]
    compressed = [
        gemini(5, "user", [{"text": "So far"}]),
        gemini(6, "gemini", [{"text": "Got it. Thanks for the additional context!"}]),
        gemini(7, "user", [{"text": "one"}]),
        gemini(8, "gemini", [{"text": "first"}]),
    ]
    last = [gemini(9, "user", "one"), gemini(10, "gemini", "third"), gemini(11, "user", "one")]
    for written in (
        [*compressed, {"$patch": {"removeIds": ["m1", "m2"]}}],
        [{"$set": {"messages": compressed}}],
    ):
        texts = [text for _, text in said(*first, *rewound, *written, *last)]
        assert texts == ["one", "first", "one", "third", "one"]


def test_answers_and_commands_of_the_user_are_theirs():
    ask = gemini_call("ask_user", '{"answers":{"0":"Never"}}', questions=[{"question": "Retry?"}])
    ran = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced:\n```\na.py\n```"
    assert said(gemini(1, "gemini", toolCalls=[ask]), gemini(2, "user", ran))[1:] == [
        *[("agent", "Retry?"), ("user", "Never"), ("user", "a.py")]
    ]


def test_a_subagent_belongs_to_the_chat_that_it_served():
    raw = lines(gemini_header("own", kind="subagent"), gemini(1, "user", "Look")).encode()
    chat = agent_format("gemini").parse(raw, KnownChat("own.jsonl", folder_name="parent"))
    assert (chat.session, chat.turns[0].event.sidechain) == ("parent", True)


def test_what_is_unknown_or_damaged_is_named_and_the_rest_is_read():
    text = lines({"$merge": 1}, gemini(1, "oracle")) + "oops\n" + lines(gemini(2, "user", "one"))
    chat = parse(f'{text}{{"id"'.encode(), "gemini")
    assert (chat.unknown, len(chat.turns)) == (["message `oracle`", "record `$merge`"], 1)
    assert chat.fault == "Line 3 is not JSON. All but that line was read."


def test_going_on_from_a_bookmark_equals_a_fresh_parse():
    records = [*JOURNAL[:-1], gemini(7, "user", "more"), {"$rewindTo": "m6"}, JOURNAL[-1]]
    held, bookmark, skipped = [], None, []
    for count in range(len(records) + 1):
        raw = lines(*records[:count]).encode()
        resumed, fresh = parse(raw, "gemini", bookmark), parse(raw, "gemini")
        held[resumed.skipped :], bookmark = resumed.turns, resumed.bookmark
        assert (held, resumed.hash, resumed.title) == (fresh.turns, fresh.hash, fresh.title)
        skipped.append(resumed.skipped)
    assert skipped[5:12] == [1, 1, 1, 1, 1, 4, 4]


def test_a_project_is_known_by_its_marker_or_its_hash(home, tmp_path):
    root = tmp_path / "app"
    hashed = home / ".gemini" / "tmp" / hashlib.sha256(bytes(root)).hexdigest()
    append(hashed / "chats" / "old.json", "{}")
    append(hashed / "logs.json", "[]")
    append(gemini_chats(home, root / "lib", "lib") / "parent" / "new.jsonl", "{}")
    append(gemini_chats(home, f"{root}-old", "app") / "theirs.jsonl", "{}")
    found = agent_format("gemini").store().chats([root])
    assert sorted((cwd, os.path.basename(file)) for cwd, [file] in found) == [
        *[(str(root), "old.json"), (f"{root}/lib", "new.jsonl")]
    ]
