import json
from pathlib import Path

import pytest

from loregraph.daemon.formats.chats.table import agent_format
from support.agent_chats import OpenCode, opencode_call, parse

DIFF = "Index: a.py\n--- a.py\n+++ a.py\n@@ -1 +1 @@\n-port = 1\n+port = 2\n"
EDIT = {"filePath": "a.py", "oldString": "1", "newString": "2"}
REFUSED = "The user rejected permission to use this specific tool call with the following feedback:"


@pytest.fixture
def agent(home):
    agent = OpenCode(home)
    agent.session("one", "/w/app")
    yield agent
    agent.db.close()


def read(agent, session="one"):
    return parse(agent_format("opencode").store().load(f"{agent.path}/{session}"), "opencode")


def said(agent):
    return [(turn.event.role, turn.event.blocks[-1].text) for turn in read(agent).turns]


def test_calls_come_out_as_other_agents_do(agent):
    failed = {"output": "KeyError: 'port'\n\n[loregraph] Seen before", "metadata": {"exit": 2}}
    patch = {"patchText": "*** Begin Patch\n*** Add File: b.py\n+b\n*** End Patch"}
    agent.message("one", 1, "user", '"Why does \\"make\\" fail?"')
    agent.message(
        *["one", 2, "assistant", {"type": "step-start"}, {"type": "reasoning", "text": "Run it"}],
        opencode_call("bash", {"command": "make"}, **failed),
        opencode_call("edit", EDIT, "error", error="Not found"),
        opencode_call("edit", EDIT, output="Applied", metadata={"diff": DIFF}),
        opencode_call("apply_patch", patch, output="Added"),
        modelID="some-model",
    )
    chat = read(agent)
    asked, thought, ran, missed, edited, patched = (turn.event for turn in chat.turns)
    assert (asked.text, asked.time_ms) == ('Why does "make" fail?', 1_772_359_201_000)
    assert (thought.blocks[0].kind, thought.model) == ("thinking", "some-model")
    assert (ran.commands, ran.blocks[1].text) == (("make",), "Exit code 2\nKeyError: 'port'")
    assert (missed.written, edited.written) == ((), ("/w/app/a.py",))
    assert edited.blocks[0].text.endswith("```diff\n@@ -1 +1 @@\n-port = 1\n+port = 2\n```")
    assert patched.written == ("/w/app/b.py",)
    assert (chat.session, chat.title, chat.unknown) == ("one", asked.text, [])


def test_only_the_users_words_are_the_users(agent):
    attached = {"type": "text", "text": "A file's text", "synthetic": True}
    agent.message("one", 1, "user", attached, "Go\n\n[loregraph] A rule", "[loregraph] A lesson")
    question = {"questions": [{"question": "Which?"}]}
    agent.message(
        *["one", 2, "assistant"],
        opencode_call("bash", {"command": "rm a"}, "error", error=f"{REFUSED} Never delete"),
        opencode_call("question", question, output="…", metadata={"answers": [["a", "b"]]}),
    )
    agent.message("one", 3, "user", {"type": "compaction"})
    agent.message("one", 4, "assistant", "So far", summary=True)
    assert [text for role, text in said(agent) if role == "user"] == ["Go", "Never delete", "a, b"]
    assert said(agent)[-1] == ("user", "a, b")


def test_an_export_has_the_turns_of_the_database(agent):
    parts = [{"type": "text", "text": "Editing"}, opencode_call("edit", EDIT, output="Applied")]
    agent.message("one", 1, "assistant", *parts)
    message = {
        "info": {"role": "assistant", "time": {"created": 1_772_359_201_000}},
        "parts": parts,
    }
    export = json.dumps(
        {"info": {"id": "one", "directory": "/w/app"}, "messages": [message]}, indent=2
    )
    chat = parse(export.encode(), "opencode")
    assert (chat.session, len(chat.turns), chat.turns) == ("one", 2, read(agent).turns)


def test_what_was_undone_is_left_out(agent):
    for second in (1, 2, 3):
        agent.message("one", second, "user", f"Try {second}")
    agent.db.execute("UPDATE session SET revert = ?", [json.dumps({"messageID": "one-2"})])
    assert said(agent) == [("user", "Try 1")]


def test_a_subagent_belongs_to_the_chat_that_it_served(agent):
    agent.session("two", "/w/app", "Look (@general subagent)", parent="one")
    agent.message("two", 1, "user", "Look")
    chat = read(agent, "two")
    assert (chat.session, chat.turns[0].event.sidechain) == ("one", True)


def test_what_is_unknown_or_damaged_is_named_and_the_rest_is_read(agent):
    agent.message("one", 1, "user", {"type": "hologram"}, "Broken", "Whole")
    agent.db.execute("UPDATE part SET data = '{' WHERE id = 'one-1-1'")
    chat = read(agent)
    assert (chat.unknown, said(agent)) == (["part `hologram`"], [("user", "Whole")])
    assert chat.fault.startswith("Line 3 is not JSON")


def test_a_call_that_ends_changes_the_signature_of_its_chat_alone(agent):
    def signatures():
        [(_, locations)] = store.chats([Path("/w/app")])
        return [store.signature(location) for location in sorted(locations)]

    store = agent_format("opencode").store()
    agent.session("two", "/w/app")
    agent.session("theirs", "/w/app-old")
    agent.message("one", 1, "assistant", opencode_call("bash", {"command": "make"}, "running"))
    one, two = signatures()
    agent.message("one", 1, "assistant", opencode_call("bash", {"command": "make"}, output="ok"))
    assert [mark in (one, two) for mark in signatures()] == [False, True]
