import contextlib
import os
import sqlite3

import pytest

from loregraph.daemon.formats.chats import stores
from loregraph.daemon.formats.chats.databases import ChatDatabases, read_database
from loregraph.events.support.errors import LoregraphError


class Notes(ChatDatabases):
    def __init__(self, path):
        super().__init__()
        self.path = str(path)

    def databases(self, roots):
        return [self.path]

    def chats_in(self, db, roots):
        return db.execute("SELECT DISTINCT cwd, chat FROM said")

    def mark(self, db, chat_id):
        query = "SELECT count(*), sum(length(text)) FROM said WHERE chat = ? GROUP BY chat"
        return db.execute(query, [chat_id]).fetchone()

    def export(self, db, chat_id):
        rows = db.execute("SELECT text FROM said WHERE chat = ?", [chat_id])
        return (text.encode() for (text,) in rows)


@pytest.fixture(params=["wal", "delete", "persist"])
def agent(request, tmp_path):
    """The agent's own connection, which fails at once if it is kept waiting."""
    (tmp_path / "a b?").mkdir()
    db = sqlite3.connect(tmp_path / "a b?" / "chats.db", timeout=0, isolation_level=None)
    with contextlib.closing(db):
        db.execute(f"PRAGMA journal_mode = {request.param}")
        db.execute("CREATE TABLE said (cwd, chat, text)")
        for cwd, chat in [("app", "one"), ("app", "t/wo"), ("app-old", "theirs")]:
            db.execute("INSERT INTO said VALUES (?, ?, 'Hello')", [f"{tmp_path}/{cwd}", chat])
        yield db


@pytest.fixture
def store(agent, tmp_path):
    return Notes(tmp_path / "a b?" / "chats.db")


def marks(store, tmp_path):
    listed = (place for _, places in store.chats([tmp_path / "app"]) for place in places)
    return {os.path.basename(place): store.signature(place) for place in listed}


def test_a_new_turn_changes_the_signature_of_its_chat_alone(agent, store, tmp_path):
    assert marks(store, tmp_path) == {"one": (1, 5), "t%2Fwo": (1, 5)}
    agent.execute("INSERT INTO said VALUES (?, 't/wo', ' again')", [f"{tmp_path}/app"])
    assert marks(store, tmp_path) == {"one": (1, 5), "t%2Fwo": (2, 11)}
    assert Notes(store.path).load(f"{store.path}/t%2Fwo") == b"Hello again"
    assert store.signature(f"{store.path}/none") is None


def test_the_agent_writes_in_the_middle_of_a_reading_which_sees_one_state(agent, store):
    writes = ["UPDATE said SET text = 'Changed' || zeroblob(9000)"]

    def read(db):
        rows = db.execute("SELECT substr(text, 1, 5) FROM said")
        first = rows.fetchone()
        if writes:
            agent.execute(writes.pop())
        return {first, *rows}

    assert len(read_database(store.path, read)) == 1


def test_reading_a_closed_database_leaves_its_folder_as_it_was(agent, store, tmp_path):
    agent.close()
    before = {file: file.read_bytes() for file in (tmp_path / "a b?").iterdir()}
    assert len(marks(store, tmp_path)) == 2
    assert {file: file.read_bytes() for file in (tmp_path / "a b?").iterdir()} == before


def test_the_chats_of_a_busy_database_stay_as_they_were(agent, store, tmp_path):
    before = marks(store, tmp_path)
    agent.executescript("PRAGMA locking_mode = exclusive; PRAGMA cache_size = 1; BEGIN")
    agent.execute("UPDATE said SET text = zeroblob(900000)")
    assert (marks(store, tmp_path), store.faults) == (before, {})
    with pytest.raises(LoregraphError, match="is writing"):
        store.load(f"{store.path}/one")


def test_a_database_that_has_not_changed_is_not_opened_again(store, tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "_SETTLED_NS", 0)
    before = marks(store, tmp_path)
    for file in (tmp_path / "a b?").iterdir():
        file.chmod(0o600)
    monkeypatch.delattr(sqlite3, "connect")
    assert marks(store, tmp_path) == before


def test_a_database_of_another_shape_is_reported(agent, store, tmp_path):
    agent.execute("ALTER TABLE said RENAME TO spoken")
    assert marks(store, tmp_path) == {}
    assert "no such table: said" in store.faults[store.path]
