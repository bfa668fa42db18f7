"""What fuzzing found, each with the right answer."""

import json

import pytest

from fuzz.targets import all_targets
from loregraph.daemon.formats import junit, understand_anything
from loregraph.daemon.formats.damaged_json import parse_json
from loregraph.daemon.formats.knowledge_file import read_knowledge
from loregraph.daemon.settings import Team
from loregraph.daemon.settings_reader import read_settings
from loregraph.events.secrets import mask_secrets
from loregraph.events.support.dates import as_position, parse_date
from loregraph.events.support.errors import LoregraphError
from loregraph.projections.knowledge.change_file import render_changes
from support.replicas import Replica

TARGETS = dict(all_targets())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a" + ".a" * 50_000 + " = 1", "nested more than 100 deep"),
        ("[a" + ' . "=\\""' * 200 + "]", "nested more than 100 deep"),
        ("a = " + "[" * 5000, "nested more than 100 deep"),
        ("a = " + "9" * 5000, "digits"),
        ("version = 0x" + "f" * 5000, "`version` is not the number 1"),
        ('exclude = ["[z-a]"]', "'[z-a]' has a bad character range"),
        ('exclude = ["*a*a*a*a*a*b"]', "too many wildcards"),
        ('exclude = ["*a*a*/*a*b"]', "too many wildcards"),
    ],
    ids=range(8),
)
def test_settings_that_would_crash_or_stall_a_parser_are_a_problem(tmp_path, text, cause):
    (file := tmp_path / "a.toml").write_text(text)
    team, [problem] = read_settings(file, "a.toml", Team)
    assert team == Team() and cause in problem.message


def test_usual_patterns_have_few_enough_wildcards(tmp_path):
    patterns = ["**/gen/**/*.test.*", "*a*/*.min.*", "*/*/*/*/*.py"]
    (file := tmp_path / "a.toml").write_text(f"exclude = {json.dumps(patterns)}")
    assert read_settings(file, "a.toml", Team) == (Team(exclude=tuple(patterns)), [])


def test_whatever_depth_is_imported_can_be_read_from_our_own_files():
    kept = []
    for depth in range(88, 98):
        deep = "[" * depth + "]" * depth
        file = read_knowledge(b'{"entities": [{"name": "a", "x": %b}]}' % deep.encode())
        if file.edits:
            kept.append(depth)
            (replica := Replica()).receive(render_changes(file.edits))
            replica.receive(replica.export())
        else:
            assert "too deep to share" in file.rejected[0].reason
    assert kept == [88, 89, 90]


def test_an_edit_of_no_entity_is_rejected():
    changes = TARGETS["changes"][1][0].replace(b'"key": "b"', b'"key": " "')
    file = read_knowledge(changes)
    assert [item.reason for item in file.rejected] == ["its `key` is blank"]
    assert {edit.key for edit in file.edits} == {"café"}


def test_pythons_nan_is_null_and_no_damage():
    found = parse_json('{"a": NaN, "b": -Infinity}')
    assert (found.documents, found.faults) == ([{"a": None, "b": None}], [])


def test_half_a_character_is_named():
    with pytest.raises(LoregraphError, match="half of a character"):
        understand_anything.read_graph(b'{"nodes": [], "a": "\\ud83d"}')


def test_salvage_gives_up_on_a_file_that_is_all_errors():
    found = parse_json("{" + "".join(f'"{number}": [1,],\n' for number in range(5000)) + "}")
    assert (len(found.documents[0]), found.faults) == (99, ["line 100: expected }"])


@pytest.mark.parametrize("text", ["2026-03-01 10:00 +99:99", "1 Mar 2026 10:00 +2500"])
def test_an_impossible_zone_is_no_date(text):
    with pytest.raises(ValueError, match="is not a date such as"):
        parse_date(text)


@pytest.mark.parametrize(("lead", "count"), [("curl -u ann:", 128), ("PASSWORD=", 2048)])
def test_a_mask_ends_between_characters(lead, count):
    assert mask_secrets(f"{lead}x1y{'é' * count} z") == f"{lead}[redacted:password] z"


def test_a_suites_name_is_not_repeated_without_bound():
    report = '<testsuite name="{}"><testcase name="t"/></testsuite>'
    assert junit.read_report(report.format("s" * 500)).passed == {"s" * 500 + "::t"}
    with pytest.raises(ValueError, match="over 500 characters"):
        junit.read_report(report.format("s" * 501))


def test_a_hand_edit_too_deep_to_share_is_rejected():
    replica = Replica()
    replica.take(read_knowledge(b'{"entities": [{"name": "a", "deep": 12345}]}').edits)
    edited = replica.export().replace(b"12345", b"[" * 95 + b"]" * 95)
    assert "too deep to share" in read_knowledge(edited).rejected[0].reason


def test_any_space_may_surround_a_position():
    assert as_position("\x1f7") == 7
