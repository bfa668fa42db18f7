"""Cursor, Copilot, Aider and Cline, on files that follow their makers' source or real samples."""

import contextlib
import hashlib
import json
import os
import sqlite3
import time

import pytest

from loregraph.daemon.formats.chats import databases
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.support.errors import LoregraphError
from loregraph.projections.chats.edits import bare, written_by
from support import editor_chats as e
from support.agent_chats import append, lines
from support.editor_chats import NEW, OLD, Cursor, message, put, read_all, said, save, workspace


@pytest.fixture
def root(tmp_path, home):
    (folder := tmp_path / "my shöp").mkdir()
    return folder


def added(chat):
    turns = (turn.event for turn in chat.turns if turn.event.written)
    return {line for turn in turns for line in written_by(turn, "serve.py").added}


@pytest.mark.parametrize("story", e.STORIES)
def test_each_store_gives_the_same_turns(home, root, story):
    story(home, root)
    (neighbour := root.with_name("my shöp-old")).mkdir()
    story(home, neighbour, "two")
    [chat] = read_all(e.STORIES[story], root).values()
    assert said(chat) == [
        ("user", e.ASKED),
        ("thinking", e.THOUGHT),
        ("call", "pytest", f"Exit code 1\n{e.FAILED}"),
        ("agent", e.CAUSE),
        ("call", f"{root}/serve.py"),
        ("call", "pytest", e.PASSED),
        ("agent", e.FIXED),
        ("user", e.THANKS),
    ]
    assert added(chat) == {bare(NEW)}
    assert (chat.fault, chat.unknown) == (None, [])
    assert chat.title in ("Default port", " ".join(e.ASKED.split()))
    if story is not e.aider_story:
        assert (chat.session, chat.turns[0].time_ms) == ("one", e.ms(1))


@pytest.mark.parametrize("story", [e.vscode_story, e.cline_task_story, e.cline_session_story])
def test_a_half_written_document_waits_and_is_then_reported(home, root, story):
    file, store = story(home, root), agent_format(e.STORIES[story]).store()
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(LoregraphError) as busy:
        store.load(str(file))
    os.utime(file, (0, 0))
    with pytest.raises(LoregraphError, match="It is not JSON"):
        store.load(str(file))
    assert busy.value.code == "busy"


def test_what_is_not_known_is_reported_and_the_rest_read(home, root):
    append(e.copilot_cli_story(home, root, "cli"), lines({"type": "dream.begun"}) + '{"type": "us')
    part = {"kind": 2, "k": ["requests", 1, "response"], "v": [{"kind": "hologram"}]}
    changes = lines({"kind": 7}, {"kind": 1, "k": ["requests", 9, "x"]}, part)
    append(e.vscode_log_story(home, root, "log"), changes + '{"kind": 1, "k"')
    asked = message("user", "<user_input>Hello</user_input>", {"type": "scent"})
    e.cline_session(home, root, "new", asked, message("oracle"), version=2)
    cursor = Cursor(home)
    workspace(cursor.user, root)
    cursor.chat("odd", cursor.bubble(1, 9), cursor.bubble(2, 1, "Hello"), cursor.bubble(3, 2))
    next_release = {"_v": 99, "workspaceIdentifier": {"id": "ws"}}
    rows = {"bubbleId:odd:b2": "{", "composerData:null": None, "composerData:next": next_release}
    put(cursor.database, "cursorDiskKV", rows)
    chats = read_all("copilot", root) | read_all("cline", root) | read_all("cursor", root)
    assert {name: (len(chat.turns), chat.unknown, chat.fault) for name, chat in chats.items()} == {
        "cli": (8, ["record `dream.begun`"], None),
        "log": (
            8,
            ["record `kind 7`", "part `hologram`"],
            "Line 10 changes what is not there. All but that line was read.",
        ),
        "new": (1, ["version `2`", "part `scent`", "record `oracle`"], None),
        "odd": (1, ["record `type 9`"], "Line 3 is not JSON. All but that line was read."),
        None: (0, ["version `99`"], None),
    }


def test_a_chat_in_a_workspace_of_several_folders_is_of_those_it_worked_in(home, root):
    other, cursor = root.with_name("other"), Cursor(home)
    state = workspace(e.code_user(home), other, root)
    workspace(cursor.user, other, root)
    for name, read, edited in [
        ("ours", other, root),
        ("theirs", root, other),
        ("read", root, None),
    ]:
        told = {"value": "Read", "uris": {(read / "a.py").as_uri(): {}}}
        shown = [
            {
                "kind": "toolInvocationSerialized",
                "toolId": "copilot_readFile",
                "invocationMessage": told,
            }
        ]
        bubbles = [cursor.tool(1, "read_file", {"targetFile": f"{read}/a.py"}, {})]
        if edited:
            shown.append(e.edit_group(edited / "a.py"))
            bubbles.append(cursor.tool(2, "write", {"relativeWorkspacePath": f"{edited}/a.py"}, {}))
        save(state / f"chatSessions/{name}.json", {"requests": [e.request(1, "Go", *shown)]})
        cursor.chat(name, *bubbles)
    save(state / "chatSessions/talk.json", {"requests": [e.request(1, "Hello")]})
    cursor.chat("talk", cursor.bubble(1, 1, "Hello"))
    assert set(read_all("copilot", root)) == set(read_all("cursor", root)) == {"ours", "read"}


def test_a_folder_on_another_machine_is_not_ours(home, root):
    state = e.vscode_story(home, root).parent.parent
    save(state / "workspace.json", {"folder": f"vscode-remote://ssh-remote%2Bbox{root}"})
    assert read_all("copilot", root) == {}


def test_each_release_of_cursor_says_whose_a_chat_is(home, root):
    cursor = Cursor(home, config=type(home)(os.environ["XDG_CONFIG_HOME"]))
    state = workspace(cursor.user, root)
    for name in ("listed", "panel", "head", "row", "transcript", "nobodys"):
        cursor.chat(name, cursor.bubble(1, 1, name), workspace=None)
    cursor.transcript(root, "transcript", cursor.asks("Not this copy"))
    store = agent_format("cursor").store()
    assert [places for _, places in store.chats([root])] == [[f"{cursor.database}/transcript"]]
    own = {
        "composer.composerData": {"allComposers": [{"composerId": "listed"}]},
        "workbench.panel.composerChatViewPane.1": {"workbench.panel.aichat.view.panel": {}},
    }
    put(state / "state.vscdb", "ItemTable", own)
    heads = {"allComposers": [{"composerId": "head", "workspaceIdentifier": {"id": "ws"}}]}
    put(cursor.database, "ItemTable", {"composer.composerHeaders": heads})
    assert set(read_all("cursor", root, store)) == {"listed", "panel", "head", "transcript"}
    with contextlib.closing(sqlite3.connect(cursor.database)) as db, db:
        db.execute("CREATE TABLE composerHeaders (composerId TEXT, workspaceId TEXT, value TEXT)")
        db.execute("INSERT INTO composerHeaders VALUES ('row', 'ws', ''), ('listed', 'other', '')")
    assert set(read_all("cursor", root, store)) == {"row", "panel", "head", "transcript"}


def test_cursors_older_edits_and_refused_ones(home, root):
    cursor = Cursor(home)
    workspace(cursor.user, root)
    chunks = {"diff": {"chunks": [{"diffString": f"  x = 1\n- {OLD}\n+ {NEW}"}]}}
    sketch = json.dumps(
        {"target_file": "serve.py", "code_edit": "# ... existing code ... and so on"}
    )
    tool = {"name": "edit_file", "rawArgs": sketch, "result": json.dumps(chunks)}
    inline = [
        {"type": 1, "text": "Go"},
        {
            "type": 2,
            "bubbleId": "b",
            "timingInfo": {"clientStartTime": 12.5, "clientRpcSendTime": e.ms(3)},
        },
    ]
    calls = [{"type": 15, "data": {"bubbleDataMap": json.dumps({"b": tool})}}]
    cursor.chat("inline", conversation=inline, capabilities=calls)
    block = {"uri": {"scheme": "file", "path": f"{root}/serve.py"}, "content": NEW}
    cursor.chat("applied", cursor.bubble(1, 2, codeBlocks=[block, {"content": "an example"}]))
    error = json.dumps({"modelVisibleErrorMessage": "Not found"})
    cursor.chat(
        "refused",
        cursor.tool(
            1, "search_replace", {"relativeWorkspacePath": "a"}, {}, status="error", error=error
        ),
        cursor.tool(2, "write", {"relativeWorkspacePath": "a"}, {}, userDecision="rejected"),
    )
    chats = read_all("cursor", root)
    assert added(chats["inline"]) == added(chats["applied"]) == {bare(NEW)}
    assert [turn.time_ms for turn in chats["inline"].turns] == [e.ms(0), e.ms(3)]
    assert said(chats["refused"]) == [("call", "Not found"), ("call",)]


def test_a_change_to_cursors_database_reads_no_other_projects_rows(home, root, monkeypatch):
    cursor, store, asked = Cursor(home), agent_format("cursor").store(), []
    workspace(cursor.user, root)
    cursor.chat("ours", cursor.bubble(1, 1, "Go"))
    cursor.chat("theirs", *[cursor.bubble(1, 1, "Go")] * 500, workspace="other")
    [(_, [location])] = store.chats([root])
    before, connect = store.signature(location), sqlite3.connect

    def traced(*given, **more):
        db = connect(*given, **more)
        db.set_progress_handler(lambda: asked.append(1), 1)
        return db

    put(cursor.database, "cursorDiskKV", {"bubbleId:theirs:b0": {}})
    with monkeypatch.context() as patch:
        patch.setattr(databases.sqlite3, "connect", traced)
        list(store.chats([root]))
    assert store.signature(location) == before
    assert 0 < len(asked) < 500
    with contextlib.closing(sqlite3.connect(cursor.database)) as db, db:
        db.execute("UPDATE cursorDiskKV SET value = '{}' WHERE key = 'bubbleId:ours:b0'")
    list(store.chats([root]))
    assert store.signature(location) != before


def test_cursors_transcripts_and_projects_of_one_name(home, root):
    cursor, twin = Cursor(home), root.with_name("my-shöp")
    notice = "<system_notification>Done</system_notification>\n<user_query>Tell them</user_query>"
    edit = cursor.answers("Fixing.", "Write", path=f"{root}/serve.py", contents=NEW)
    records = cursor.asks("Go"), edit, {"role": "user", "message": {"content": notice}}
    file = cursor.transcript(root, "one", *records, {"type": "turn_ended"})
    cursor.chat("one", workspace=None)
    chat = read_all("cursor", root)["one"]
    assert said(chat) == [("user", "Go"), ("agent", "Fixing."), ("call", f"{root}/serve.py")]
    assert (added(chat), chat.turns[-1].time_ms, chat.unknown) == ({bare(NEW)}, e.ms(0), [])

    workspace(cursor.user, twin)
    cursor.database.unlink()
    assert read_all("cursor", root) == {}
    save(file.parents[2] / ".workspace-trusted", {"workspacePath": str(root)})
    for name, cwd in {"two": twin, "three": root}.items():
        cursor.transcript(cwd, name, cursor.asks("Go"))
        hashed = hashlib.md5(bytes(cwd)).hexdigest()
        save(home / ".cursor/chats" / hashed / name / "meta.json", {"title": "Named"})
    titles = {name: chat.title for name, chat in read_all("cursor", root).items()}
    assert titles == {"one": "Go", "three": "Named"}


def test_copilots_subagents_failed_edits_and_own_commands(home, root):
    patch = f"*** Begin Patch\n*** Update File: serve.py\n@@\n-{OLD}\n+{NEW}\n*** End Patch"
    event, own = e.copilot_event, {"toolName": "local_shell", "arguments": {"command": "ls"}}
    records = lines(
        event(0, "session.start", sessionId="one"),
        event(1, "user.message", content="Look around", source="agent-1") | {"agentId": "a"},
        event(2, "tool.execution_start", toolCallId="a", toolName="edit", arguments={"path": "/a"}),
        event(3, "tool.execution_complete", toolCallId="a", success=False, error={"message": "No"}),
        event(4, "tool.execution_start", toolCallId="b", toolName="apply_patch", arguments=patch),
        event(5, "tool.user_requested", toolCallId="c", **own),
    )
    e.copilot_cli_story(home, root).write_text(records)
    chat = read_all("copilot", root)["one"]
    assert said(chat)[1:] == [("call", "No"), ("call", f"{root}/serve.py"), ("call", "ls")]
    speakers = [(turn.event.role, turn.event.sidechain) for turn in chat.turns]
    assert (speakers[0], speakers[-1], added(chat)) == (
        ("user", True),
        ("user", False),
        {bare(NEW)},
    )


def test_clines_native_calls_refusals_and_quoted_tags(home, root):
    denied = "[write_to_file for 'a'] Result:\nThe user denied this operation."
    reason = "The user provided the following feedback:\n<feedback>\nUse tabs\n</feedback>"
    build = "<task>\ncompile\n</task>"
    file = e.cline_task(
        home,
        "/elsewhere",
        "1772359200000",
        message("user", "<task>\nGo\n</task>\n\n<file_content>\n<task>No</task></file_content>"),
        *e.cline_call("a", "read_file", f"[read_file for 'b.xml'] Result:\n{build}", path="b.xml"),
        message("assistant", "Use `<read_file>` here.\n<read_file><path>c.xml</path></read_file>"),
        message("user", "[read_file for 'c.xml'] Result:", build),
        message("assistant", "<write_to_file><path>a</path><content>x</content></write_to_file>"),
        message("user", denied, reason),
        *e.cline_call(
            "b", "ask_followup_question", "<answer>\nTwo\n</answer>", question="How many?"
        ),
    )
    assert read_all("cline", root) == {}
    history = [{"id": "1772359200000", "cwdOnTaskInitialization": str(root / "api")}]
    save(file.parents[2] / "state/taskHistory.json", history)
    [chat] = read_all("cline", root).values()
    assert chat.started_ms == e.START_MS
    assert said(chat) == [
        ("user", "Go"),
        ("call", f"{root}/api/b.xml", build),
        ("agent", "Use `<read_file>` here."),
        ("call", f"{root}/api/c.xml", build),
        ("call", "The user denied this operation."),
        ("user", "Use tabs"),
        ("agent", "How many?"),
        ("user", "Two"),
    ]


@pytest.mark.parametrize(
    "edit",
    [
        f"**serve.py**\n````python\n{e.replacement()}\n````",
        f"```python\napi/serve.py\n{e.replacement()}\n```",
        f"api/serve.py\n<source>\n{e.replacement('x', 'y')}\n\n{e.replacement()}\n</source>",
        f"api/serve.py\n```\n{NEW}\n```",
        f"```diff\n--- api/serve.py\n+++ api/serve.py\n@@ ... @@\n-{OLD}\n+{NEW}\n```",
    ],
)
def test_aiders_formats_of_edits(root, edit):
    parts = e.typed("Go"), e.answered(f"Here:\n{edit}"), e.noticed("Applied edit to api/serve.py")
    save(root / ".aider.chat.history.md", e.aider_launch("10:00:00", *parts))
    [chat] = read_all("aider", root).values()
    assert added(chat) == {bare(NEW)}
    assert set(said(chat)) == {("user", "Go"), ("agent", "Here:"), ("call", f"{root}/api/serve.py")}


@pytest.mark.parametrize("spelling", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_aiders_launches_commands_and_failed_edits(root, monkeypatch, spelling):
    markdown = "> A quote\n\n#### A heading"
    error = f"# 1 SEARCH/REPLACE block failed to match!\n\n{e.replacement()}"
    history = "".join([
        e.aider_launch("09:00:00"),
        e.aider_launch("09:30:00", e.typed("/exit")),
        e.aider_launch("10:00:00", e.typed("/ask Why?"), e.typed("Why?"), e.answered(markdown)),
        e.aider_launch("11:00:00", e.typed("!make"), e.noticed("Error 1"), e.typed("Go")),
        e.answered(f"a.py\n```\n{e.replacement()}\n```"),
        e.noticed(error),
    ])  # fmt: skip
    save(root / ".aider.chat.history.md", spelling(history))
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "XXX-1")
            time.tzset()
            _, asked, failed = read_all("aider", root).values()
    finally:
        time.tzset()
    assert said(asked) == [("user", "Why?"), ("agent", markdown)]
    assert said(failed) == [
        ("call", "make", "Error 1"),
        ("user", "Go"),
        ("call",),
        ("output", error),
    ]
    assert (failed.started_ms, asked.turns[1].event.model) == (e.START_MS, "some-model")
    assert history.split("\n")[failed.turns[1].first_line - 1] == "#### Go  "


def test_aiders_history_with_no_heading_is_reported(root):
    file, store = (
        save(root / ".aider.chat.history.md", e.typed("Go")),
        agent_format("aider").store(),
    )
    store.chats([root])
    assert "aider chat started at" in store.faults[str(file)]


def test_aiders_history_without_its_trailing_spaces(home, root):
    file = e.aider_story(home, root)
    file.write_text(
        file.read_text().replace("Exit code 1\n", "").replace("\n1 failed", "\n> 1 failed")
    )
    before = {name: said(chat) for name, chat in read_all("aider", root).items()}
    file.write_text("\n".join(line.rstrip() for line in file.read_text().split("\n")))
    [(name, after)] = read_all("aider", root).items()
    assert [turn[:2] for turn in said(after)] == [turn[:2] for turn in before[name]]
