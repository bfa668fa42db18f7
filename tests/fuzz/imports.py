"""Imports and captures: what is accepted can be stored, folded, shown and exported."""

import contextlib
import json

from fuzz.storing import check_sendable, check_storable
from loregraph.daemon.formats import cckms, junit, taskmaster, understand_anything
from loregraph.daemon.formats.damaged_json import parse_json
from loregraph.daemon.formats.knowledge_file import read_knowledge
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text
from loregraph.events.types.observed import ForeignGraphRead
from loregraph.projections.code.ua_graph import UaGraph
from loregraph.projections.knowledge.authoring import Addition
from loregraph.projections.knowledge.change_file import render_changes
from loregraph.projections.lessons.session import session_name, story_of
from loregraph.projections.snapshot import encode_snapshot
from support.replicas import Replica
from support.sessions import PATH, STORE, session_text


def _check_edits(file):
    check_storable(*file.edits)
    check_sendable([file.rejected, file.complaints()])
    replica = Replica()
    replica.take(file.edits)
    encode_snapshot(replica.state)
    merged = replica.state.knowledge.merged()
    for key in {edit.key for edit in file.edits if edit.key and merged.entity(edit.key).alive}:
        with contextlib.suppress(LoregraphError):
            json.dumps(replica.show(key).observations)
    assert not read_knowledge(replica.export()).faults, "our export cannot be read"
    assert not read_knowledge(render_changes(file.edits)).complaints(), "our changes cannot"


def _knowledge(data, _):
    _check_edits(read_knowledge(data))


def _cckms(data, _):
    for path in (PATH.removeprefix(f"{STORE}/"), "patterns/a.json", "templates/a.md"):
        _check_edits(cckms.read_stored(data, path))


def _graph(data, _):
    understand_anything.is_graph(data)
    with contextlib.suppress(LoregraphError):
        graph, rejected = understand_anything.read_graph(data)
        check_storable(ForeignGraphRead("", "", graph))
        check_sendable([rejected, UaGraph(graph).description])


def _junit(data, _):
    try:
        report = junit.read_report(decode_text(data), "/home/ann/shop", {"a.py"})
    except ValueError as error:
        assert type(error) is ValueError
    else:
        check_sendable(report)


def _tasks(data, _):
    found = parse_json(decode_text(data))
    if found.faults or found.conflict_line or not taskmaster.is_tasks(found.documents[0]):
        return
    for wanted in (None, "7.1", "master:7"):
        with contextlib.suppress(ValueError):
            record = taskmaster.task_record(found.documents[0], wanted)
            check_sendable([session_name(record), story_of(record)])


def _conflicted(text, old, new):
    [line, *_] = (line for line in text.split("\n") if old in line)
    sides = f"<<<<<<< HEAD\n{line}\n||||||| base\n=======\n{line.replace(old, new)}\n>>>>>>> b"
    return text.replace(line, sides, 1)


def _ours():
    replica = Replica()
    given = Addition(
        name="Café", type="Decision", observations=["is fast"], tags=["a"], about=["a"]
    )
    edits = replica.do(1000, "add", given)[0] + replica.do(2000, "add", Addition(name="B"))[0]
    edits += replica.do(3000, "relate", "Café", "uses", "B")[0]
    return render_changes(edits).decode(), replica.export().decode()


_CHANGES, _EXPORT = _ours()
_ENTITY = {
    "name": "Café",
    "entityType": "Pattern",
    "significance": 7,
    "observations": ["is fast", {"type": "insight", "content": "is small", "date": "2026-03-01"}],
    "metadata": {"last_updated": "2026-03-22T10:00:00Z"},
}
_RELATION = {"from": "Café", "to": "B", "type": "uses", "created": 1774173600}
_UKB = json.dumps(
    {"entities": [_ENTITY, {"name": "B"}], "relations": [_RELATION], "metadata": {"team": "a"}},
    indent=2,
)
_GRAPH = {
    "project": {"name": "shop", "description": "A café"},
    "nodes": [{"id": "f", "type": "file", "filePath": "a.py", "summary": "Serves", "tags": ["a"]}],
    "edges": [{"source": "f", "target": "f", "type": "imports", "weight": 0.5}],
    "layers": [{"name": "Core", "nodeIds": ["f"]}],
    "tour": [{"order": 1, "title": "Start", "nodeIds": ["f"]}],
}
_REPORT = """<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="shop" timestamp="2026-03-22T10:00:00">
<testcase classname="tests.a" name="test_ok"/>
<testcase classname="tests.a" name="test_later"><skipped/></testcase>
<testcase classname="tests.a" name="test_café"><failure message="" type="a.Error">port = 1
  File "/home/ann/shop/a.py", line 3, in serve
  File "/opt/site-packages/b.py", line 9, in bind
OSError: port 8080 is taken
    at serve (C:\\shop\\a.js:3:1)
a.py:3: OSError
E   assert 1 == 2</failure></testcase>
<testcase name="[build failed]"><error message="Expected:&#10;1&#10;but 2"/>
<system-out>\x1b[31ma.go:1:2: undefined: x</system-out></testcase>
</testsuite></testsuites>
"""
_STEP = {"id": 1, "title": "Bind port zero", "status": "done"}
_TASK = {"id": 7, "title": "Café", "status": "done", "testStrategy": "Run it", "subtasks": [_STEP]}

TARGETS = {
    "changes": (_knowledge, [_CHANGES]),
    "export": (_knowledge, [_EXPORT]),
    "ukb": (_knowledge, [_UKB]),
    "conflicts": (
        _knowledge,
        [*(_conflicted(text, "is fast", "is slow") for text in (_UKB, _CHANGES)), _UKB[:-150]],
    ),
    "cckms": (_cckms, [session_text()]),
    "understand-anything": (_graph, [json.dumps(_GRAPH, indent=2)]),
    "junit": (_junit, [_REPORT]),
    "taskmaster": (_tasks, [json.dumps({"master": {"tasks": [_TASK]}}, indent=2)]),
}
