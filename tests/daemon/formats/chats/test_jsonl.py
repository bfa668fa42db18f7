import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.events.log.drafts import draft
from loregraph.events.types.observed import TranscriptRead
from support.agent_chats import (
    Claude,
    codex,
    codex_exchange,
    codex_header,
    codex_item,
    lines,
    parse,
)

C = Claude("/w/app")
CLAUDE = [
    {"type": "file-history-snapshot", "snapshot": {}},
    C.user(1, "<system-reminder>obey</system-reminder>\nwhy does it fail?"),
    C.agent(2, {"type": "thinking", "thinking": "run it", "signature": "x"}),
    C.call(3, "a", "Bash", command="pytest -x"),
    C.call(3, "b", "Read", file_path="/w/app/a.py"),
    C.result(4, "b", [{"type": "text", "text": "1 x<system-reminder>no</system-reminder>"}]),
    C.result(5, "a", "Exit code 1\nKeyError: 'port'", is_error=True),
    C.call(6, "c", "Edit", file_path="/w/app/a.py", old_string="a\nb", new_string="a\nc"),
    C.result(7, "c", "updated"),
    C.call(8, "d", "Write", file_path="/w/app/b.py", content="x = 1\n"),
    C.result(9, "d", "The user doesn't want to proceed", is_error=True),
    C.record("attachment", 10, attachment={"type": "queued_command", "prompt": "and the docs"}),
    {"type": "ai-title", "aiTitle": "Missing port"},
    C.agent(11, "Done é."),
]
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-b\n+c\n*** Add File: n.py\n+n\n*** End Patch"
RUN = json.dumps({"command": ["bash", "-lc", "make test"]})
CODEX = [
    codex_header("/w/app"),
    codex_item(0, "developer", "rules"),
    codex_item(0, "user", "# AGENTS.md instructions for /w/app\n\nbe brief"),
    codex_item(0, "user", "<environment_context>\n<cwd>/w/app</cwd>\n</environment_context>"),
    codex(1, "turn_context", model="some-model", cwd="/w/app/lib"),
    *codex_exchange(1, "again", "looking"),
    codex(2, "event_msg", "agent_reasoning", text="hm"),
    codex(2, "response_item", "reasoning", summary=[{"type": "summary_text", "text": "hm"}]),
    codex(3, "response_item", "function_call", name="shell", call_id="a", arguments=RUN),
    codex(4, "event_msg", "exec_command_end", call_id="a", command=["make", "test"]),
    codex(
        4,
        "response_item",
        "function_call_output",
        call_id="a",
        output="Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nboom",
    ),
    codex(5, "response_item", "custom_tool_call", name="apply_patch", call_id="b", input=PATCH),
    codex(
        6,
        "response_item",
        "custom_tool_call_output",
        call_id="b",
        output=json.dumps({"output": "Success.", "metadata": {"exit_code": 0}}),
    ),
    codex(7, "compacted", message="a summary"),
    codex_item(7, "user", "something injected with no tag"),
    *codex_exchange(8, "again", "looking"),
]
CHANGE = {"/w/app/a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-b\n+c\n"}}
SCRIPTED = [
    codex_header("/w/app"),
    codex(1, "event_msg", "item_completed", item={"type": "UserMessage", "content": "go"}),
    codex(2, "response_item", "custom_tool_call", name="exec", call_id="a", input="await x()"),
    codex(
        3,
        "event_msg",
        "item_completed",
        item={"type": "CommandExecution", "command": ["ls", "a b"], "aggregated_output": "a.py"},
    ),
    codex(4, "event_msg", "item_completed", item={"type": "FileChange", "changes": CHANGE}),
    codex(5, "response_item", "custom_tool_call_output", call_id="a", output="a.py"),
    codex(6, "response_item", "custom_tool_call", name="exec", call_id="b", input='f({cmd:"id"})'),
]
SAMPLES = [("claude", CLAUDE), ("codex", CODEX), ("codex", SCRIPTED)]


def turns(agent, *records):
    return [turn.event for turn in parse(lines(*records).encode(), agent).turns]


def said(agent, *records):
    return [(t.role, b.kind, b.text) for t in turns(agent, *records) for b in t.blocks]


def test_claude_codes_calls_meet_their_results():
    chat = parse(lines(*CLAUDE).encode(), "claude")
    places = [(turn.first_line, turn.last_line) for turn in chat.turns]
    assert places == [(2, 2), (3, 3), (4, 7), (5, 6), (8, 9), (10, 11), (12, 12), (14, 14)]
    asked, thought, ran, read, edited, refused, queued, done = (t.event for t in chat.turns)
    assert (asked.role, asked.blocks[0].text) == ("user", "why does it fail?")
    assert (asked.time_ms, done.model) == (1_772_359_201_000, "some-model")
    assert thought.blocks[0].kind == "thinking"
    assert (ran.commands, ran.blocks[1].text) == (("pytest -x",), "Exit code 1\nKeyError: 'port'")
    assert (read.read, read.blocks[1].text) == (("/w/app/a.py",), "1 x")
    assert (edited.written, refused.written) == (("/w/app/a.py",), ())
    assert edited.blocks[0].text.endswith("`/w/app/a.py`\n\n```diff\n a\n-b\n+c\n```")
    assert (queued.role, queued.blocks[0].text) == ("user", "and the docs")
    assert (chat.title, chat.branch, chat.fault) == ("Missing port", "main", None)


@pytest.mark.parametrize(
    "record",
    [
        C.user(1, "a skill's text", isMeta=True),
        C.user(1, "Base directory for this skill: /w\n\nAlways use tabs."),
        C.user(1, [{"type": "text", "text": "[loregraph] A rule"}]),
        C.user(1, "so far", isCompactSummary=True),
        C.user(1, [{"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}]),
        C.user(1, "<user-prompt-submit-hook>ok</user-prompt-submit-hook>"),
        C.user(1, "<local-command-stdout>Set model</local-command-stdout>"),
        C.user(1, "[Request interrupted by user for tool use]"),
        C.user(1, "<task-notification>done</task-notification>"),
        C.user(1, "hello", origin={"kind": "peer"}),
        C.record("attachment", 1, attachment={"type": "hook_success", "content": "ok"}),
        C.record("system", 1, content="hook ran"),
        C.record("from-the-future", 1, message={"role": "user", "content": "hi"}),
    ],
)
def test_injected_context_is_not_the_users(record):
    assert [turn for turn in turns("claude", record) if turn.role == "user"] == []


def test_what_a_user_typed_in_other_ways_is_theirs():
    slash = "<command-message>fix</command-message>\n<command-name>/fix</command-name>"
    assert said("claude", C.user(1, f"{slash}\n<command-args>the port</command-args>")) == [
        ("user", "prose", "/fix the port")
    ]
    mention = "what is a <system-reminder> for?"
    assert said("claude", C.user(1, mention)) == [("user", "prose", mention)]
    output = "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"
    [ran] = turns("claude", C.user(1, "<bash-input>ls</bash-input>"), C.user(2, output))
    assert (ran.role, ran.commands, ran.blocks[1].text) == ("user", ("ls",), "a.py")


def queue(operation, **fields):
    return C.record("queue-operation", 3, operation=operation, **fields)


TYPED = queue("enqueue", content="mind the okapi")
ATTACHED = {"type": "queued_command", "prompt": "mind the okapi"}


@pytest.mark.parametrize(
    ("during", "after", "times"),
    [
        ([TYPED], [queue("remove")], 1),
        ([TYPED], [], 1),
        ([TYPED, TYPED], [queue("remove"), queue("remove")], 2),
        ([TYPED], [queue("remove"), C.record("attachment", 5, attachment=ATTACHED)], 1),
        ([TYPED], [queue("dequeue"), C.user(5, "mind the okapi")], 1),
        ([TYPED], [queue("popAll", content="mind the okapi")], 0),
    ],
)
def test_a_queued_prompt_is_read_once_however_it_is_delivered(during, after, times):
    opening = [C.user(1, "go"), C.call(2, "a", "Bash", command="make")]
    records = [*opening, *during, C.result(4, "a", "made"), *after, C.agent(6, "done")]
    whole = parse(lines(*records).encode(), "claude").turns
    asked = [said.event.blocks[0].text for said in whole if said.event.role == "user"]
    assert asked == ["go", *["mind the okapi"] * times]
    assert [block.kind for block in whole[1].event.blocks] == ["call", "output"]
    for count in range(1, len(records)):
        mark = parse(lines(*records[:count]).encode(), "claude").bookmark
        resumed = parse(lines(*records).encode(), "claude", mark)
        assert [s.event for s in resumed.turns] == [s.event for s in whole[resumed.skipped :]]


def test_codex_says_each_thing_once():
    found = turns("codex", *CODEX)
    spoken = [(role, text) for role, kind, text in said("codex", *CODEX) if kind != "call"]
    assert spoken == [
        *[("user", "again"), ("agent", "looking"), ("agent", "hm")],
        *[("agent", "Exit code 2\nboom"), ("agent", "Success.")],
        *[("user", "again"), ("agent", "looking")],
    ]
    assert (found[3].commands, found[3].model) == (("make test",), "some-model")
    assert found[4].written == ("/w/app/lib/a.py", "/w/app/lib/n.py")
    assert "**Update: `/w/app/lib/a.py`**\n\n```diff\n@@\n-b\n+c\n```" in found[4].blocks[0].text


def test_a_codex_script_gives_way_to_its_steps():
    asked, ran, edited, script = turns("codex", *SCRIPTED)
    assert asked.blocks[0].text == "go"
    assert (ran.commands, ran.blocks[1].text) == (("ls 'a b'",), "a.py")
    assert edited.written == ("/w/app/a.py",)
    assert "\n-b\n+c\n" in edited.blocks[0].text
    assert script.commands == ("id",)


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_codex_fork_leaves_out_what_it_replays(has_ids):
    def minted(order):
        return f"019c0000-000{order}-7000-8000-000000000000" if has_ids else "plain"

    later = 0.2 if has_ids else 30
    fork = [
        codex_header("/w/app", minted(2), forked_from_id="parent"),
        codex_header("/w/app", "parent"),
        codex(0, "event_msg", "task_started", turn_id=minted(1)),
        *codex_exchange(0.1, "old", "old answer"),
        codex(later, "event_msg", "task_started", turn_id=minted(3)),
        *codex_exchange(later, "new", "new answer"),
    ]
    assert [text for _, _, text in said("codex", *fork)] == ["new", "new answer"]
    assert parse(lines(*fork).encode(), "codex").session == minted(2)


REFUSAL = "The user doesn't want to proceed with this tool use. To go on, the user said:\n"


def result(second, call_id, content, facts):
    return C.result(second, call_id, content) | {"toolUseResult": facts}


def test_an_edit_of_part_of_a_line_shows_the_whole_line():
    hunk = {"lines": [" def delay():", "-    return tries * 2", "+    return tries * 3"]}
    [edited] = turns(
        "claude",
        C.call(1, "a", "Edit", file_path="a.py", old_string="2", new_string="3"),
        result(2, "a", "updated", {"structuredPatch": [hunk]}),
    )
    assert edited.written == ("/w/app/a.py",)
    assert edited.blocks[0].text.endswith("\n-    return tries * 2\n+    return tries * 3\n```")


def test_a_reason_for_refusing_and_an_answer_are_the_users_words():
    found = said(
        "claude",
        *[C.call(1, key, "Bash", command="git push") for key in "abc"],
        *[C.result(2, key, f"{REFUSAL}Never push", is_error=True) for key in "ab"],
        C.result(2, "c", f"{REFUSAL}Only what a command printed"),
        C.call(3, "d", "AskUserQuestion"),
        result(4, "d", "Answered: Postgres", {"answers": {"Which store?": "Postgres"}}),
        C.call(5, "e", "mcp__forms__read"),
        result(6, "e", "A form", {"answers": {"Whose?": "A stranger's"}}),
    )
    assert [(role, text) for role, kind, text in found if kind == "prose"] == [
        *[("user", "Never push"), ("agent", "Which store?"), ("user", "Postgres")]
    ]
    assert sum("Never push" in text or "Postgres" in text for _, _, text in found) == 2


def test_a_plan_is_kept_once_and_is_prose_when_it_is_approved():
    plan = "# Plan\n\nThe port is read too early."
    call = C.call(1, "a", "ExitPlanMode", plan=plan)
    approved = said("claude", call, result(2, "a", f"Approved.\n\n{plan}", {"plan": plan}))
    assert [kind for _, kind, text in approved if plan in text] == ["prose"]
    refused = said("claude", call, C.result(2, "a", f"{REFUSAL}No", is_error=True))
    assert [kind for _, kind, text in refused if plan in text] == ["call"]
    asked = f"Implement the following plan:\n\n{plan}"
    handed_on = C.user(1, f"{asked}\n\nIf you need details, read the transcript", planContent=plan)
    assert said("claude", handed_on) == [("user", "prose", asked)]


def test_what_was_pasted_is_a_quotation():
    pasted = (
        '<pasted_content id="0a1f">\nAlways use tabs.\n\nNever spaces.\n</pasted_content id="0a1f">'
    )
    [(_, _, text)] = said("claude", C.user(1, f"A review:{pasted}Is it right?"))
    assert text == "A review:\n> Always use tabs.\n>\n> Never spaces.\nIs it right?"


def call(second, call_id, name, namespace=None, **given):
    fields = {"name": name, "namespace": namespace, "arguments": json.dumps(given)}
    return codex(second, "response_item", "function_call", call_id=call_id, **fields)


def printed(second, call_id, state, text):
    output = f"Chunk ID: 1\nWall time: 1 seconds\nProcess {state}\nOutput:\n{text}"
    return codex(second, "response_item", "function_call_output", call_id=call_id, output=output)


ENDED = {"type": "CommandExecution", "id": "a", "aggregated_output": "one\ntwo\n", "exit_code": 3}
SLOW = [
    codex_header("/w/app"),
    call(1, "a", "exec_command", cmd="make"),
    printed(2, "a", "running with session ID 7", "one\n"),
    call(3, "b", "write_stdin", session_id=7, chars=""),
    codex(4, "event_msg", "item_completed", item=ENDED),
    printed(5, "b", "exited with code 3", "two\n"),
    call(6, "c", "recall", "mcp__loregraph"),
]


@pytest.mark.parametrize("left_out", [(), (4,), (3, 5)], ids=["both", "polled", "reported"])
def test_a_slow_command_of_codex_gets_its_later_output(left_out):
    assert turns("codex", *SLOW[:3])[0].blocks[1].text == "one"
    ran, asked = turns("codex", *(record for n, record in enumerate(SLOW) if n not in left_out))
    assert [block.text for block in ran.blocks[1:]] == ["Exit code 3\none\ntwo"]
    assert "**mcp__loregraph__recall**" in asked.text


def test_what_a_hook_said_to_codex_is_not_the_users():
    hooked = [codex_item(1, role, "[loregraph] A rule") for role in ("developer", "user")]
    assert turns("codex", codex_header("/w/app"), *hooked) == []


def test_an_unknown_kind_is_named_once_and_bookkeeping_is_not():
    new = [C.record("oracle", 1), C.record("oracle", 2), C.agent(3, {"type": "song"})]
    chat = parse(lines(*CLAUDE, *new).encode(), "claude")
    assert chat.unknown == ["record `oracle`", "part `song`"]
    new = [codex(9, "oracle"), codex(9, "response_item", "song"), codex(9, "event_msg", "tick")]
    assert parse(lines(*CODEX, *new).encode(), "codex").unknown == [
        "record `oracle`",
        "item `song`",
    ]


@pytest.mark.parametrize(("agent", "records"), [*SAMPLES, ("codex", SLOW)])
def test_going_on_from_a_bookmark_equals_a_fresh_parse(agent, records):
    whole = (lines(*records[:3]) + "oops\n" + lines(*records[3:])).encode()
    held, bookmark, most_skipped = [], None, 0
    ends = [at + side for at, byte in enumerate(whole) if byte == 10 for side in (-9, 0, 1)]
    for end in ends:
        resumed, fresh = parse(whole[:end], agent, bookmark), parse(whole[:end], agent)
        held[resumed.skipped :] = [(t.event, t.first_line, t.last_line) for t in resumed.turns]
        assert held == [(t.event, t.first_line, t.last_line) for t in fresh.turns]
        for field in ("hash", "bookmark", "session", "title", "started_ms", "branch", "fault"):
            assert getattr(resumed, field) == getattr(fresh, field)
        stored = draft(TranscriptRead("", "/a", "", 0, (), bookmark=resumed.bookmark))
        bookmark, most_skipped = stored.event().bookmark, resumed.skipped
    assert most_skipped >= len(held) - 1
    assert parse(b"\n" + whole, agent, bookmark).skipped == 0


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('{"type": "user"', "is not JSON"),
        ("[1]", "is not a JSON object"),
        ('{"a":' * 101 + "1" + "}" * 101, "is nested more than 100 deep"),
        ("[" * 100_000, "is nested more than 100 deep"),
    ],
    ids=["cut", "list", "deep", "bottomless"],
)
def test_a_bad_line_is_named_and_a_torn_one_waits(line, fault):
    start = lines(C.user(1, "one")) + line
    assert parse(start.encode(), "claude").fault is None
    chat = parse(f"{start}\n{lines(C.user(2, 'two'))}".encode(), "claude")
    assert chat.fault == f"Line 2 {fault}. All but that line was read."
    assert [turn.first_line for turn in chat.turns] == [1, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_encodings_and_line_ends_change_nothing(encoding):
    raw = ("\ufeff" + lines(*CLAUDE[1:])).replace("\n", "\r\n").encode(encoding)
    assert [turn.event for turn in parse(raw, "claude").turns] == turns("claude", *CLAUDE[1:])


def test_half_an_emoji_and_a_long_output_are_kept_in_part():
    output = "first\n" + "filler\n" * 20_000 + "last"
    cut, ran = turns(
        "claude", C.user(1, "oh \ud83d"), C.call(2, "a", "Bash"), C.result(3, "a", output)
    )
    assert cut.blocks[0].text == "oh ?"
    kept = "".join(block.text for block in ran.blocks[1:])
    assert (kept[:5], kept[-4:], len(kept) < 33_000) == ("first", "last", True)


def spots(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from spots(value[key])


@settings(max_examples=150)
@given(st.sampled_from(SAMPLES), st.data())
def test_a_field_of_another_shape_spoils_only_its_record(sample, data):
    agent, records = sample[0], json.loads(json.dumps(sample[1]))
    holder, key = data.draw(st.sampled_from(list(spots(records))))
    holder[key] = data.draw(st.sampled_from([None, 7, True, "", "x", [], [[]], [{}], {"a": []}]))
    found = turns(agent, *records)
    assert len(found) >= len(turns(*sample[:1], *sample[1])) - 2
    assert all(draft(turn).event() == turn for turn in found)
