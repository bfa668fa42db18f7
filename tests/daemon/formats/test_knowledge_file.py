import itertools
import json

import pytest

from loregraph.daemon.formats.knowledge_file import read_knowledge
from loregraph.projections.knowledge.authoring import Addition
from support.replicas import Replica


def ukb(*entities, relations=(), **top):
    return json.dumps({"entities": entities, "relations": relations, **top}, indent=2).encode()


def entity(name, *observations, updated=None, **fields):
    metadata = {"metadata": {"last_updated": updated}} if updated else {}
    return {
        "name": name,
        "entityType": "Pattern",
        "observations": observations,
        **metadata,
        **fields,
    }


def having(*files):
    replica = Replica()
    for file in files:
        replica.receive(file)
    return replica


@pytest.fixture
def samples(shared):
    folder = shared / "data" / "ukb"
    expected = json.loads((folder / "expected.json").read_text())
    return {(folder / name).read_bytes(): counts for name, counts in expected.items()}


def test_real_exports_come_out_with_no_field_lost(samples):
    for content, expected in samples.items():
        given, exported = json.loads(content), json.loads(having(content).export())
        assert len(exported["entities"]) == expected["entities"]
        assert len(exported["relations"]) == expected["relations"]
        # Of names that differ only in case, the newer version stands.
        by_time = sorted(given["entities"], key=lambda e: e["metadata"].get("last_updated", ""))
        newest = {record["name"].lower(): record for record in by_time}
        assert {record["name"].lower(): record for record in exported["entities"]} == newest

        def caseless(relations):
            ends = ({**r, "from": r["from"].lower(), "to": r["to"].lower()} for r in relations)
            return {json.dumps(relation, sort_keys=True) for relation in ends}

        assert caseless(exported["relations"]) == caseless(given["relations"])
        for name in given.keys() - {"entities", "relations", "metadata"}:
            assert exported[name] == given[name]
        for name, value in given["metadata"].items():
            assert name.startswith("total_") or exported["metadata"][name] == value
        assert having(json.dumps(exported).encode()).export() == having(content).export()


def test_two_real_versions_give_the_same_result_in_either_order(samples):
    def export(*files):
        replica = Replica()
        for edits in files:
            replica.take(edits)
        return replica.export()

    for one, other in itertools.combinations([read_knowledge(raw).edits for raw in samples], 2):
        assert export(one, other) == export(other, one)


def test_one_instant_in_two_zones_is_a_tie_with_one_winner():
    one = ukb(entity("X", significance=3, updated="2026-01-01T10:00:00Z"))
    other = ukb(entity("X", significance=7, updated="2026-01-01T12:00:00+02:00"))
    assert read_knowledge(one).edits[0].ms == read_knowledge(other).edits[0].ms
    assert having(one, other).export() == having(other, one).export()


def test_a_newer_foreign_version_hides_only_foreign_observations():
    replica = having(ukb(entity("X", "kept", "dropped", updated="2026-01-01")))
    replica.do(1, "add", Addition(name="x", observations=["ours"]))
    replica.receive(ukb(entity("X", "kept", "new", updated="2026-02-01")))
    assert replica.show("X").observations == ["ours", "kept", "new"]


@pytest.mark.parametrize(
    ("raw", "shown"), [(7, 7), ("8", 8), (0.7, 7), (1, 1), ("high", None), (-1e308, 1)]
)
def test_ukbs_significance_is_shown_from_1_to_10_and_exported_as_it_came(raw, shown):
    replica = having(ukb(entity("X", significance=raw)))
    assert replica.show("X").significance == shown
    assert json.loads(replica.export())["entities"][0]["significance"] == raw


def test_relations_with_another_spelling_no_type_or_an_unknown_end_are_kept():
    relations = [{"from": "X", "to": "Y", "type": "uses"}, {"from": "Z", "to": "X", "n": 10**30}]
    replica = having(ukb(entity("X", odd=None), relations=relations))
    assert {(r.source, r.type, r.target) for r in replica.show("X").relations} == {
        ("X", "uses", "Y"),
        ("Z", "", "X"),
    }
    exported = json.loads(replica.export())
    assert (exported["relations"][1], exported["entities"][0]["odd"]) == (relations[1], None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_how_a_file_was_saved_does_not_matter(encoding):
    replica = Replica()
    _, change = replica.do(1, "add", Addition(name="Café", observations=["two\nlines"]))
    for content in (change, replica.export(), ukb(entity("Café", "x"))):
        saved = content.decode().replace("\n", "\r\n").encode(encoding)
        assert read_knowledge(saved) == read_knowledge(content)


def test_a_bad_record_is_rejected_by_name_and_the_rest_goes_in():
    file = read_knowledge(
        ukb(
            entity("Good"),
            {"name": "Odd", "observations": 5},
            entity("Undated", updated="01/02/2026"),
            entity("Broken", "\ud800"),
            {"name": " "},
            7,
            relations=[{"from": "Good"}],
        )
    )
    assert [edit.key for edit in file.edits] == ["good"]
    names = ["Odd", "Undated", "Broken", "entity 5", "entity 6", "Good → None"]
    assert [item.name for item in file.rejected] == names
    reasons = [item.reason for item in file.rejected[3:]]
    assert reasons == ["`name`: it is blank", "it must be an object", "`to`: it is missing"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"hello", "line 1"),
        (b'{"name": "package"}', "neither"),
        (b'{"entities": 5}', "not a list"),
        (b"[" * 101 + b"]" * 101, "nested"),
        (b"[" * 100_000, "nested"),
        (b'{"entities": [{"name": "Caf\xe9"}]}', "not UTF-8"),
        (b'{"format": "loregraph-changes", "version": 2, "edits": []}', "upgrade"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_says_why(content, cause):
    file = read_knowledge(content)
    assert (file.edits, cause in file.faults[0]) == ([], True)


def test_a_broken_record_or_a_torn_end_costs_only_itself():
    whole = ukb(entity("A"), entity("B", "oops"), entity("C"), entity("D", "the end"))
    damaged = whole.replace(b'"oops"', b'"oops" "').partition(b"e end")[0]
    file = read_knowledge(damaged)
    assert [edit.key for edit in file.edits] == ["a", "c"]
    assert [fault.partition(":")[0] for fault in file.faults] == ["line 12", "line 24"]


def test_no_cut_of_our_export_yields_a_write_that_nobody_made():
    replica = Replica()
    for name in "AB":
        replica.do(1000, "add", Addition(name=name, type="T", observations=["one", "two"]))
    replica.do(2000, "relate", "A", "uses", "B")
    whole = replica.export()
    for end in range(0, len(whole) - 2, 7):
        file = read_knowledge(whole[:end])
        replica.take(file.edits)
        assert file.faults
    assert replica.export() == whole


@pytest.mark.parametrize("kind", ["change file", "export"])
def test_a_hand_edit_wins_by_one_millisecond(kind):
    replica = Replica()
    given = Addition(name="Cache", type="Draft", observations=["is fats", "is small"])
    [edit], change = replica.do(1000, "add", given)
    content = change if kind == "change file" else replica.export()
    edited = content.replace(b"fats", b"fast").replace(b"Draft", b"Decision")
    assert {found.ms for found in read_knowledge(edited).edits} == {edit.ms, edit.ms + 1}
    replica.receive(edited)
    shown = replica.show("Cache")
    assert (shown.type, sorted(shown.observations)) == ("Decision", ["is fast", "is small"])
    assert having(edited).state.digests() == replica.state.digests()


def test_absence_from_our_export_deletes_nothing_and_an_addition_counts():
    replica = Replica()
    for name in "AB":
        replica.do(1000, "add", Addition(name=name, observations=["one"]))
    document = json.loads(replica.export())
    document["entities"][1:] = [entity("C")]
    document["entities"][0]["observations"].append("two")
    replica.receive(json.dumps(document).encode())
    assert [replica.show(name).observations for name in "ABC"] == [["one", "two"], ["one"], []]
    assert not having(json.dumps(document).encode()).has("B")


def test_secrets_in_a_file_are_masked():
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    assert token.encode() not in having(ukb(entity("X", f"use {token}", note=token))).export()
