import contextlib
import errno
import os
import queue
import shutil
import signal
import sys
from pathlib import Path

import pytest

from loregraph.daemon.sources.watch import backends
from support import chats
from support.repos import HISTORY
from support.watching import bodies, running_daemon, wait_until

A = f"{HISTORY}/a.md"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="is about inotify")


def user_turns(lore):
    return lore.status().counts.user_turns


def test_a_save_is_one_change_and_no_deletion(repo, monkeypatch):
    # However slowly this test runs, the file is back in time.
    monkeypatch.setattr("loregraph.daemon.sources.chats.source._LOSS_GRACE_S", 600)
    file = repo.write(A, chats.chat("one", "ok"))
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        counts = daemon.ledger.state.counts
        repo.write(f"{A}.tmp", chats.chat("one", "ok", "two")).rename(file)
        wait_until(lambda: counts().user_turns == 2)
        file.unlink()
        # This makes the source look while the file is away.
        daemon.settle(daemon.worktrees.asking(None))
        repo.write(f"{HISTORY}/.a.md", chats.chat("one", "ok", "two", "ok", "three")).rename(file)
        wait_until(lambda: counts().user_turns == 3)
        types = [record.type for record in daemon.ledger.log.read()]
    assert [name for name in types if name.startswith("transcript")] == ["transcript.read"] * 3


def test_the_history_folder_comes_goes_and_returns(repo, lore):
    pid = lore.update() and lore.status().daemon.pid
    for life, path in enumerate((A, A.replace("a.md", "b.md"))):
        repo.write(path, chats.chat(f"life{life}", session=f"{life}" * 8))
        wait_until(lambda n=life: user_turns(lore) == 2 * n + 1)
        repo.write(path, chats.user("and more"), mode="a")
        wait_until(lambda n=life: user_turns(lore) == 2 * n + 2)
        shutil.rmtree(repo.root / ".specstory")
        wait_until(lambda n=life: len(bodies(lore, "transcript.kept")) == n + 1)
    assert lore.status().daemon.pid == pid


def test_a_renamed_folder_is_still_watched(repo, lore):
    repo.write(f"old/{A}", chats.chat("one"))
    lore.update()
    (repo.root / "old").rename(repo.root / "new")
    wait_until(lambda: [hit.path for hit in lore.search("one").results] == [f"new/{A}"])
    wait_until(lambda: not lore.status().pending)
    repo.write(f"new/{A}", chats.user("two"), mode="a")
    wait_until(lambda: user_turns(lore) == 2)


@linux_only
def test_reading_files_and_writing_our_own_wakes_nothing(repo):
    repo.commit("base", {"src/a.py": "", A: chats.chat("one")})
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        daemon.settle(daemon.worktrees.asking(None))
        hints = []
        for worker in daemon.workers.values():
            worker.request = lambda name=worker.name: hints.append(name)
        for file in repo.root.rglob("*"):
            if file.is_file():
                file.read_bytes()
        daemon.ledger.save_snapshot()
        daemon.catch_up()
        daemon.scheduler.look(daemon.worktrees.asking(None))
        assert hints == []
        repo.write("src/a.py", "edited")
        daemon.scheduler.look(daemon.worktrees.asking(None))
        assert set(hints) == {"edits"}


@linux_only
def test_an_overflowing_queue_loses_nothing(repo, lore):
    repo.write(A, chats.chat("one"))
    lore.update()
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    pid = lore.status().daemon.pid
    os.kill(pid, signal.SIGSTOP)
    with open(repo.root / "x", "wb", 0) as x, open(repo.root / "y", "wb", 0) as y:
        for _ in range(room // 2 + 10):
            x.write(b".")
            y.write(b".")
    repo.write(A, chats.user("two"), mode="a")
    repo.commit("missed")
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: (user_turns(lore), lore.status().counts.commits) == (2, 1))


def test_the_slow_rescan_finds_what_no_event_told_of(repo, personal_settings):
    personal_settings.write_text("rescan_seconds = 0.1")
    with running_daemon(repo) as daemon:
        for name in ("folders", "git", "transcripts"):
            daemon.workers[name].request = lambda: None
        daemon.catch_up()
        repo.commit("unannounced", {A: chats.chat("one")})
        counts = daemon.ledger.state.counts
        wait_until(lambda: (counts().commits, counts().user_turns) == (1, 1))


@linux_only
def test_ignored_folders_and_git_objects_get_no_watch(repo, lore):
    repo.commit("base", {".gitignore": "node_modules/\n", "src/deep/a.py": ""})
    for number in range(50_000):
        os.makedirs(f"{repo.root}/node_modules/{number // 250}/{number}")
    lore.update()
    lines = []
    for descriptor in Path(f"/proc/{lore.status().daemon.pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            lines += descriptor.read_text().splitlines()
    watched = {int(line.split()[2][4:], 16) for line in lines if line.startswith("inotify")}
    assert (repo.root / "src/deep").stat().st_ino in watched
    for folder in ("node_modules", ".git/objects"):
        assert (repo.root / folder).stat().st_ino not in watched
    assert len(watched) < 15


@linux_only
def test_at_the_watch_limit_it_polls_and_says_so(repo, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    # The real limit is shared with every other program of this user.
    monkeypatch.setattr("loregraph.daemon.sources.watch.inotify.InotifyBackend.watch", no_room)
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        assert "Polling for changes: inotify watch limit reached" in daemon.problems()[0].message
        repo.commit("polled", {A: chats.chat("one")})
        counts = daemon.ledger.state.counts
        wait_until(lambda: (counts().commits, counts().user_turns) == (1, 1))


def test_a_write_that_pauses_inside_a_character(repo, lore):
    whole = chats.chat("hello", "hi", "please 清空缓存 now").encode()
    pause = whole.index("缓".encode()) + 1
    repo.write(A, whole[:pause])
    lore.update()
    repo.write(A, whole[pause:], mode="a")
    assert [hit.snippet for hit in lore.search("please").results] == ["please 清空缓存 now"]
    assert user_turns(lore) == 2
    assert "\ufffd" not in str(bodies(lore, "turn.seen"))


def test_the_backend_of_other_systems_reports_changes(tmp_path):
    changes = queue.Queue()
    backend = backends.RecursiveBackend(lambda *change: changes.put(change))
    (tmp_path / "sub").mkdir()
    backend.watch(str(tmp_path))
    backend.watch(str(tmp_path / "sub"))
    (tmp_path / "sub" / "a.md").write_text("new")
    while changes.get(timeout=20) != (str(tmp_path / "sub"), "a.md", False):
        pass
    backend.keep_only(set())
    backend.close()


def test_the_backend_of_other_systems_watches_a_root_that_was_made_again(tmp_path):
    changes, root = queue.Queue(), tmp_path / "root"
    with contextlib.closing(backends.RecursiveBackend(lambda *one: changes.put(one))) as backend:
        root.mkdir()
        backend.watch(str(root))
        [emitter] = backend._observer.emitters
        root.rmdir()
        emitter.join(20)
        root.mkdir()
        backend.watch(str(root))
        (root / "a.md").write_text("new")
        while changes.get(timeout=20) != (str(root), "a.md", False):
            pass
