import sqlite3

import pytest

from loregraph.events.log.database import wal_of
from loregraph.events.log.drafts import draft
from loregraph.events.log.reader import EventFilter, LogReader
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.observed import CheckoutChanged, CommitSeen, PathChange, RefMoved
from support.logs import commit, write_log

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def path(tmp_path):
    write_log(tmp_path / "events.db", [commit("a"), commit("b", "a")])
    return tmp_path / "events.db"


def test_seeing_a_thing_twice_appends_nothing(path):
    appended = write_log(path, [commit("b", "a"), commit("c", "b"), commit("c", "b")])
    assert [(record.position, record.event().sha) for record in appended] == [(3, "c")]


def test_a_recurring_state_is_a_new_event():
    first = draft(RefMoved("refs/heads/main", "a"))
    away = draft(RefMoved("refs/heads/main", "b", first.id))
    assert draft(RefMoved("refs/heads/main", "a", away.id)).id != first.id


def test_an_event_keeps_when_it_occurred_and_when_it_was_recorded(path):
    with LogReader(path) as log:
        assert [(r.occurred_ms, r.recorded_ms) for r in log.read()] == [(1000, 5000)] * 2


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET body = '{}'",
        "DELETE FROM events",
        "UPDATE packs SET lines = x''",
        "DELETE FROM packs",
        "REPLACE INTO packs SELECT * FROM packs",
        "INSERT OR REPLACE INTO events SELECT * FROM events WHERE position = 1",
        "REPLACE INTO events SELECT 3, id, type, version, 0, 0, visibility, body, salt,"
        " body_hash, chain FROM events WHERE position = 1",
    ],
)
def test_the_log_refuses_to_be_rewritten(path, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sqlite3.connect(path).execute(statement)


def test_a_newer_format_is_refused_and_left_alone(path):
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = path.read_bytes()
    with pytest.raises(LoregraphError, match=r"events\.db uses format 99"):
        write_log(path, [commit("c")])
    assert path.read_bytes() == before


def test_a_file_that_is_no_log_is_never_overwritten(tmp_path):
    path = tmp_path / "events.db"
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(LoregraphError, match=r"events\.db is damaged"):
        write_log(path, [commit("a")])
    assert path.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize(
    "event",
    [
        commit("a", message=f"use {TOKEN}"),
        CommitSeen("a", (), f"{TOKEN} <a@example.com>", 0, "", 0, ""),
        CommitSeen("a", (), "", 0, "", 0, "", (PathChange("R", "new", f"old/{TOKEN}"),)),
        CheckoutChanged("", "a", "main", {f"keys/{TOKEN}": "b"}),
        RefMoved(f"refs/heads/{TOKEN}", "a"),
    ],
)
def test_every_text_field_is_redacted(event):
    drafted = draft(event)
    assert TOKEN.encode() not in drafted.body
    assert b"[redacted" in drafted.body
    assert type(drafted.event()) is type(event)


def test_an_author_is_found_in_any_case_beyond_ascii(path):
    write_log(path, [CommitSeen("c", (), "Émile <e@example.com>", 0, "", 0, "")])
    with LogReader(path) as log:
        assert [record.position for record in log.read(only=EventFilter(author="éMILE"))] == [3]


def test_the_wal_of_a_deleted_log_is_not_applied_to_a_new_one(path):
    holder = sqlite3.connect(path)
    holder.execute("SELECT * FROM events").fetchall()
    write_log(path, [commit("c")])
    wal = wal_of(path).read_bytes()
    holder.close()
    path.unlink()
    wal_of(path).write_bytes(wal)
    assert [record.position for record in write_log(path, [commit("d")])] == [1]
