import sqlite3

import pytest

from loregraph.events.log.database import PAGE_BYTES
from loregraph.events.log.drafts import Draft, draft
from loregraph.events.log.reader import LogReader
from loregraph.events.types.observed import RefMoved
from loregraph.projections import audit
from loregraph.projections.snapshot import encode_snapshot
from loregraph.projections.state import State
from support.logs import commit, write_log


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.db"


@pytest.fixture
def records(path):
    commits = [commit(f"c{n}", f"c{n - 1}", message=f"message {n:03} " * 9) for n in range(1, 200)]
    return write_log(path, [commit("c0"), *commits, RefMoved("refs/heads/main", "c199")])


def tamper(path, statement):
    connection = sqlite3.connect(path)
    connection.executescript(f"DROP TRIGGER no_update; DROP TRIGGER no_delete; {statement}")
    connection.close()


def test_an_untouched_log_verifies(path, records):
    verified = audit.verify(path)
    assert (verified.ok, verified.position, verified.chain) == (True, 201, records[-1].chain.hex())


def test_any_flipped_byte_of_a_row_names_its_position(path, records):
    whole, row = path.read_bytes(), records[120]
    end = whole.index(row.chain) + len(row.chain)
    for offset in range(whole.rindex(row.id.encode(), 0, end), end, 3):
        for bit in (0x01, 0x80):
            path.write_bytes(whole[:offset] + bytes([whole[offset] ^ bit]) + whole[offset + 1 :])
            verified = audit.verify(path)
            assert (verified.ok, verified.position) == (False, 121), (offset, verified)


def test_no_flipped_byte_anywhere_changes_what_verifies(path, records):
    whole = path.read_bytes()
    pages = range(0, len(whole), PAGE_BYTES)
    for offset in [*range(0, len(whole), 997), *(page + n for page in pages for n in range(24))]:
        path.write_bytes(whole[:offset] + bytes([whole[offset] ^ 0x10]) + whole[offset + 1 :])
        verified = audit.verify(path, expect=records[-1].chain.hex())
        assert not verified.ok or verified.chain == records[-1].chain.hex()


@pytest.mark.parametrize("lines", ["x''", "'text'", "7", "substr(lines, 1, 50)"])
def test_a_damaged_pack_is_named_by_its_first_event(path, records, lines):
    tamper(path, f"DROP TRIGGER no_pack_update; UPDATE packs SET lines = {lines} WHERE rowid = 33")
    assert (audit.verify(path).ok, audit.verify(path).position) == (False, 33)


def test_a_removed_event_is_named(path, records):
    tamper(path, "DELETE FROM events WHERE position = 7")
    assert (audit.verify(path).ok, audit.verify(path).position) == (False, 7)


def test_only_a_noted_hash_shows_that_the_end_was_cut_off(path, records):
    tamper(path, "DELETE FROM events WHERE position > 100")
    assert audit.verify(path).ok
    assert audit.verify(path, expect=records[50].chain.hex().upper()).ok
    assert not audit.verify(path, expect=records[150].chain.hex()).ok


def test_a_projection_that_differs_from_a_replay_fails(path, records):
    with LogReader(path) as log:
        state = audit.advance(State(), log)
    assert audit.verify(path, projection=(201, encode_snapshot(state))).ok
    state.history.commits["c5"].subject = "something else"
    assert not audit.verify(path, projection=(201, encode_snapshot(state))).ok


def test_events_of_a_newer_release_are_kept_and_not_folded(path):
    known = draft(commit("a"))
    newer = [
        Draft("1", "weather.seen", 1, None, "private", b'{"type":"weather.seen"}'),
        Draft("2", known.type, 2, None, "private", known.body),
        Draft("3", known.type, 1, None, "private", known.body[:-1] + b',"mood":"good"}'),
    ]
    write_log(path, newer)
    with LogReader(path) as log:
        state = audit.advance(State(), log)
        assert [record.body for record in log.read()] == [event.body for event in newer]
    assert state.unread == {"weather.seen": 1, "commit.seen": 2}
    assert not state.history.commits
