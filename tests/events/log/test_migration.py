import contextlib
import itertools
import os
import resource
import shutil
import signal
import sqlite3
import sys

import pytest
from simulation import disks

from loregraph.clients import Client
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.repair.procedure import repair
from loregraph.events.log import migration
from loregraph.events.log.database import LOG_FORMAT, wal_of
from loregraph.events.log.drafts import draft
from loregraph.events.log.reader import LogReader
from loregraph.events.log.writer import LogWriter
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Store
from loregraph.projections import audit
from support.logs import commit, create_log_of_format_1, write_log
from support.watching import stored_bytes

COMMITS = [commit(f"c{n}", message=f"Mend the kettle {n}. " * 20) for n in range(200)]
LONG = commit("long", message=" ".join(f"word{number}" for number in range(6000)))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A log of format 1 as a kill left it, with its last event in the WAL; and its rows."""
    folder, left = tmp_path_factory.mktemp("running"), tmp_path_factory.mktemp("left")
    create_log_of_format_1(path := folder / "events.db")
    write_log(path, [*COMMITS, LONG])
    with contextlib.closing(LogWriter(path)) as writer:
        writer.append([draft(commit("last"))], 6000)
        for file in (path, wal_of(path)):
            shutil.copy(file, left)
    return left, held_by(path)[1]


@pytest.fixture
def store(original, tmp_path):
    return Store(shutil.copytree(original[0], tmp_path / "store"))


def held_by(path):
    with LogReader(path) as log:
        return log.format, list(log.read())


def in_another_process(work):
    """How it ended: 0 if `work` returned something true."""
    if (pid := os.fork()) == 0:
        try:
            os._exit(0 if work() else 1)
        finally:
            os._exit(2)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def test_an_old_log_is_migrated_whole_at_the_start(original, store):
    size = store.log.stat().st_size
    Ledger(store).close()
    assert held_by(store.log) == (LOG_FORMAT, original[1])
    assert audit.verify(store.log, expect=original[1][100].chain.hex()).ok
    assert store.log.stat().st_size < size / 2


def test_a_kill_at_any_line_of_the_migration_loses_nothing(original, tmp_path):
    def migrate_until(path, last):
        seen = set()

        def trace(frame, event, _):
            if frame.f_code.co_filename != migration.__file__:
                return None
            seen.add((frame.f_lineno, frame.f_back.f_lineno, frame.f_locals.get("path")))
            if len(seen) == last:
                os.kill(os.getpid(), signal.SIGKILL)
            return trace

        sys.settrace(trace)
        return migration.migrate(path)

    formats = set()
    for last in itertools.count(1, 3):
        path = shutil.copytree(original[0], tmp_path / str(last)) / "events.db"
        ending = in_another_process(lambda: migrate_until(path, last))  # noqa: B023
        left, records = held_by(path)
        assert records == original[1]
        migration.migrate(path)
        assert held_by(path) == (LOG_FORMAT, original[1])
        assert not list(path.parent.glob("*.migrated*"))
        if ending != -signal.SIGKILL:
            break
        formats.add(left)
    assert (ending, formats) == (0, {1, LOG_FORMAT})


@pytest.mark.parametrize("limit", [40_000, 70_000, 100_000])
def test_a_log_that_cannot_be_copied_stays_in_use(original, store, limit):
    def start():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        ledger = Ledger(store)
        return "disk" in ledger.unmigrated and ledger.log.event_at(202).sha == "last"

    assert in_another_process(start) == 0
    assert held_by(store.log) == (1, original[1])
    assert not list(store.path.glob("*.migrated*"))
    assert migration.migrate(store.log) and held_by(store.log) == (LOG_FORMAT, original[1])


def test_a_full_disk_at_any_point_of_the_migration_loses_nothing(original, tmp_path):
    if not disks.can_mount(tmp_path):
        pytest.skip("This user cannot mount a small disk.")
    formats = set()
    with disks.small_disk(tmp_path):
        for spare_pages in range(0, 100, 6):
            path = shutil.copytree(original[0], tmp_path / "store") / "events.db"
            with disks.filled(tmp_path, spare_pages), contextlib.suppress(LoregraphError):
                migration.migrate(path)
            left, records = held_by(path)
            assert (records, list(path.parent.glob("*.migrated*"))) == (original[1], [])
            formats.add(left)
            shutil.rmtree(path.parent)
    assert formats == {1, LOG_FORMAT}


def test_status_says_why_a_log_is_not_migrated_and_all_else_works(repo):
    repo.store.mkdir()
    create_log_of_format_1(path := repo.store / "events.db")
    repo.commit("Use kestrel-7781 for the kettle")
    with contextlib.closing(sqlite3.connect(path)) as other, Client(repo, timeout=60) as lore:
        other.execute("SELECT * FROM events").fetchall()
        assert lore.search("kettle").results and lore.erase("kestrel-7781", yes=True).erased
        [problem] = lore.status().problems
        assert "could not be compressed" in problem.message and "Another" in problem.message
        chain = lore.verify().chain
        lore.daemon("stop")
        other.close()
        assert lore.verify(expect=chain).ok and lore.status().problems == []
    assert held_by(path)[0] == LOG_FORMAT and b"kestrel" not in stored_bytes(repo.store)


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [(b"kettle 70.", b"kettle 7O.", 1), (b"SQLite format 3\0@", bytes(17), 0)],
)
def test_a_damaged_old_log_is_left_for_a_repair(original, store, old, new, lost):
    store.log.write_bytes(damaged := store.log.read_bytes().replace(old, new))
    with pytest.raises(LoregraphError, match="doctor --repair"):
        Ledger(store)
    assert store.log.read_bytes() == damaged
    assert repair(store).lost == lost
    left, records = held_by(store.log)
    assert (left, records[200].body) == (LOG_FORMAT, original[1][200].body)
