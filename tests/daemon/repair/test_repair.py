import contextlib
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys

import pytest

from loregraph.clients import Client, LoregraphError
from loregraph.daemon.core import log_swap
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.repair.procedure import repair
from loregraph.events.log.database import PAGE_BYTES
from loregraph.events.log.reader import LogReader
from loregraph.events.support.compression import decompressed
from loregraph.events.support.paths import find_project
from loregraph.projections import audit
from loregraph.projections.snapshot_file import SNAPSHOT_NAME
from support import chats
from support.repos import HISTORY, Repo
from support.watching import has_ended, running_daemon, stored_bytes, wait_until

ERASED = "kestrel-7781"
LONG = " ".join(f"word{number}" for number in range(6000))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A store in use, as it was when its daemon stopped, with its events and digests."""
    repo = Repo.create(tmp_path_factory.mktemp("original") / "repo")
    repo.add_history(120)
    repo.write(f"{HISTORY}/a.md", chats.chat("alpha", f"the code is {ERASED}", "more", LONG))
    repo.commit(f"Use {ERASED}", {"cart.py": "def total():\n    return 1\n"})
    with Client(repo, timeout=60) as lore:
        lore.update()
        lore.add("Early", observation="the first private note", private=True)
        lore.add("Shared", observation="for the team")
        lore.erase(ERASED, yes=True)
        repo.write(f"{HISTORY}/a.md", chats.user("gamma") + chats.agent("delta"), "a")
        for number in range(3):
            repo.commit(f"Add {number}", {f"m{number}.py": f"def f{number}():\n    pass\n"})
            lore.search("add")
        lore.add("Late", observation="the last private note", private=True)
        lore.update()
        digests = lore.status().digests
        lore.daemon("stop")
    return repo, records_of(repo), digests


@pytest.fixture
def repo(original, tmp_path):
    return Repo(shutil.copytree(original[0].root, tmp_path / "repo"))


def records_of(repo):
    with LogReader(repo.store / "events.db") as log:
        return list(log.read())


def store_of(repo):
    return find_project(repo).store


def edit_bytes(path, change):
    path.write_bytes(change(path.read_bytes()))


def overwritten(raw, start, content):
    return raw[:start] + content + raw[start + len(content) :]


def delete_rows(repo, where):
    connection = sqlite3.connect(repo.store / "events.db")
    connection.executescript(f"DROP TRIGGER no_delete; DELETE FROM events WHERE {where}; VACUUM")
    connection.close()


def drop_snapshot(repo):
    (repo.store / "cache" / SNAPSHOT_NAME).unlink()


def caught_up(repo):
    """The digests, and the entities that are alive."""
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        state = daemon.ledger.state
        assert not daemon.failures()
        alive = {key for key, row in state.knowledge.entities.items() if row.whole.entities}
    assert audit.verify(repo.store / "events.db").ok
    return state.digests(), alive


def page_of(raw, text):
    return raw.index(text) // PAGE_BYTES * PAGE_BYTES


def row_with(records, text):
    """What its row starts with."""
    row = next(row for row in records if text in row.body)
    return f"{row.id}{row.type}".encode()


def pack_with(repo, text):
    """The first bytes of the pack that holds it."""
    with contextlib.closing(sqlite3.connect(repo.store / "events.db")) as connection:
        frames = [frame for (frame,) in connection.execute("SELECT lines FROM packs")]
    return next(frame for frame in frames if text in decompressed(frame))[:40]


def damage_log(repo, damage):
    """It is given the file's bytes, and where a commit's row and the long turn's pack start."""
    row, pack = row_with(records_of(repo), b"bulk change 60"), pack_with(repo, b"word3000")
    edit_bytes(repo.store / "events.db", lambda raw: damage(raw, row, pack))


NOISE = random.Random(1).randbytes(PAGE_BYTES)
HARMLESS = {
    "header": lambda raw, *_: overwritten(raw, 0, NOISE[:100]),
    "root page": lambda raw, *_: overwritten(raw, PAGE_BYTES, bytes(PAGE_BYTES)),
    "page header": lambda raw, row, _: overwritten(raw, page_of(raw, row), NOISE[:12]),
}
HARMFUL = {
    "zeroed": lambda raw, row, _: overwritten(raw, page_of(raw, row), bytes(PAGE_BYTES)),
    "garbled": lambda raw, *_: overwritten(raw, page_of(raw, b"last private note"), NOISE),
    "long body": lambda raw, _, pack: overwritten(raw, raw.index(pack) + 10, NOISE[:20]),
    "halved": lambda raw, *_: raw[: len(raw) // 2 + 7],
    "empty": lambda raw, *_: b"",
}


@pytest.mark.parametrize("damage", HARMLESS)
def test_damage_around_the_rows_loses_nothing(original, repo, damage):
    damage_log(repo, HARMLESS[damage])
    report = repair(store_of(repo))
    assert (report.lost, report.redone, report.knowledge_at_risk) == (0, 0, False)
    assert records_of(repo)[:-1] == original[1]


@pytest.mark.parametrize("damage", HARMFUL)
def test_what_is_lost_comes_back_and_what_was_erased_does_not(original, repo, damage):
    log = repo.store / "events.db"
    damage_log(repo, HARMFUL[damage])
    damaged = log.read_bytes()
    report = repair(store_of(repo))
    assert report.lost and not (report.knowledge_at_risk or report.erasure_lost)
    assert report.saved + report.redone + report.lost == len(original[1])
    [folder] = log_swap.set_aside_folders(store_of(repo))
    assert (str(folder), (folder / "events.db").read_bytes()) == (report.set_aside, damaged)
    assert caught_up(repo)[0] == original[2]
    assert ERASED.encode() not in stored_bytes(repo.store)


@pytest.mark.parametrize(
    "kind",
    ["checkout.changed", "turn.seen", "blob.parsed", "changes.read", "step.started", "ref.moved"],
)
def test_events_after_a_missing_row_keep_their_positions(original, repo, kind):
    gone = next(record.position for record in original[1] if record.type == kind)
    delete_rows(repo, f"position = {gone}")
    drop_snapshot(repo)
    report = repair(store_of(repo))
    assert [(gap.first, gap.last) for gap in report.gaps] == [(gone, gone)]
    pairs = list(zip(original[1], records_of(repo), strict=False))
    assert all(old == new for old, new in pairs[: gone - 1])
    assert sum((old.id, old.body) == (new.id, new.body) for old, new in pairs) == report.saved
    assert report.redone < 12
    assert caught_up(repo)[0] == original[2]


def test_a_tampered_private_write_is_dropped_and_named(repo):
    edit_bytes(
        repo.store / "events.db", lambda raw: raw.replace(b"first private", b"FIRST private")
    )
    drop_snapshot(repo)
    report = repair(store_of(repo))
    assert (report.lost, report.knowledge_at_risk) == (1, True)
    assert "so check them: early." in " ".join(report.notes)
    assert caught_up(repo)[1] & {"early", "shared", "late"} == {"shared", "late"}


def test_a_masked_row_with_a_garbled_id_is_read_again(original, repo):
    row = next(row for row in original[1] if row.type == "turn.seen" and not row.salt)
    start = f"{row.id}{row.type}".encode()
    edit_bytes(repo.store / "events.db", lambda raw: raw.replace(start, b"x" + start[1:]))
    assert [gap.first for gap in repair(store_of(repo)).gaps] == [row.position]
    assert caught_up(repo)[0] == original[2]


def test_a_lost_erasure_is_told_and_its_rows_stay_masked(repo):
    delete_rows(repo, "type = 'text.erased'")
    drop_snapshot(repo)
    report = repair(store_of(repo))
    assert (report.lost, report.erasure_lost) == (1, True)
    assert "Run `loregraph erase` for it again" in " ".join(report.notes)
    caught_up(repo)
    assert ERASED.encode() not in stored_bytes(repo.store)


def test_the_ignored_export_gives_back_what_has_no_change_file(repo):
    shutil.rmtree(repo.root / ".data/knowledge-export/changes")
    repo.git("commit", "-am", "Lose the files", "--amend")
    (repo.store / "events.db").write_bytes(b"")
    drop_snapshot(repo)
    report = repair(store_of(repo))
    assert "written at any time may be gone" in " ".join(report.notes)
    assert report.erasure_lost
    assert caught_up(repo)[1] & {"early", "shared", "late"} == {"shared"}


def test_a_damaged_wal_is_refused_then_repaired_from_the_command_line(repo, lore):
    for name in ("one", "two", "three"):
        lore.add(name, observation=f"note {name}", private=True)
    pid = lore.status().daemon.pid
    assert (lore.doctor(repair=True).repair, lore.status().daemon.pid) == (None, pid)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: has_ended(pid))
    files = [repo.store / "events.db", repo.store / "events.db-wal"]
    edit_bytes(files[1], lambda raw: overwritten(raw, 50, bytes(6)))
    before = [file.read_bytes() for file in files]

    with pytest.raises(LoregraphError, match=r"now ends at.*doctor --repair"):
        lore.status()
    assert not lore.verify().ok
    report = repo.json("doctor", "--repair")["repair"]
    assert report["lost"] == 0
    assert [(repo.store / report["set_aside"] / f.name).read_bytes() for f in files] == before
    assert lore.show("three").entity.observations == ["note three"]
    assert report["set_aside"] in " ".join(lore.erase("note two", yes=True).notes)


def test_a_repair_stops_the_daemon_of_a_damaged_log(repo, lore):
    damage_log(repo, lambda raw, row, _: raw.replace(row, b"x" + row[1:]))
    pid = lore.daemon("start").pid
    said = repo.cli("doctor", "--repair").stdout
    assert "Lost 1 event" in said and "No knowledge was lost." in said and "FAIL" not in said
    assert has_ended(pid)
    assert [hit.title for hit in lore.search("bulk change 60").results] == ["bulk change 60"]


def test_a_sound_log_is_left_as_it_is(repo):
    before = (repo.store / "events.db").read_bytes()
    assert repair(store_of(repo)) is None
    assert (repo.store / "events.db").read_bytes() == before
    assert not log_swap.set_aside_folders(store_of(repo))


@pytest.mark.parametrize("content", [b"", b"\0", bytes(PAGE_BYTES)], ids=len)
def test_a_blank_log_is_not_begun_anew(repo, content):
    (repo.store / "events.db").write_bytes(content)
    (repo.store / "events.db-wal").write_bytes(NOISE)
    (repo.store / "events.mark").unlink()
    with pytest.raises(LoregraphError, match="doctor --repair"):
        Ledger(store_of(repo))
    assert (repo.store / "events.db").read_bytes() == content
    assert (repo.store / "events.db-wal").read_bytes() == NOISE


class Killed(BaseException):
    pass


def test_a_repair_may_be_cut_off_at_any_rename(original, repo, monkeypatch):
    log, store = repo.store / "events.db", store_of(repo)
    damage_log(repo, HARMLESS["header"])
    damaged, renames = log.read_bytes(), []

    def then_die(rename):
        def dying(source, target):
            rename(source, target)
            # Once for each file, so that each run gets one step further.
            if (name := os.path.basename(target), source == store.log) not in renames:
                renames.append((name, source == store.log))
                raise Killed

        return dying

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", then_die(os.rename))
        patch.setattr(os, "replace", then_die(os.replace))
        while True:
            try:
                report = repair(store)
                break
            except Killed:
                with pytest.raises(LoregraphError, match="doctor --repair"):
                    Ledger(store)
    assert len(renames) >= 6
    assert (repo.store / report.set_aside / "events.db").read_bytes() == damaged
    assert records_of(repo)[:-1] == original[1]


def test_a_repair_on_a_full_disk_changes_nothing(repo):
    log = repo.store / "events.db"
    damage_log(repo, HARMLESS["header"])
    damaged = log.read_bytes()
    done = subprocess.run(
        [sys.executable, "-m", "loregraph.daemon.repair", repo.root],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "free space" in done.stderr) == (1, True)
    assert (log.read_bytes(), list(repo.store.glob("repair*"))) == (damaged, [])
    assert repair(store_of(repo)).lost == 0


def test_a_deleted_log_is_not_begun_anew_over_private_knowledge(repo, lore):
    (repo.store / "events.db").unlink()
    assert not lore.doctor().ok
    assert lore.doctor(repair=True).repair.from_snapshot
    assert lore.show("Late").entity.observations == ["the last private note"]


def test_a_repair_whose_report_is_unreadable_is_finished(repo, lore):
    (repo.store / "repair.json").write_text('{"cause":')
    assert "not known" in lore.doctor(repair=True).repair.notes[0]
    assert lore.verify().ok
