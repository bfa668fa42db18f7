"""The order of a first index, and the work that it shares among processes."""

import threading

from loregraph.daemon.core.pool import shared_pool
from loregraph.daemon.sources.git.source import GitSource
from loregraph.events.types.lessons import CommitsStudied, LessonDrawn
from support.watching import running_daemon, wait_until

FIX = "Fix crash on empty cart {}\n\ntotal() divided by the number of items, which is zero for it."


def test_the_newest_commits_are_logged_indexed_and_studied_first(repo, monkeypatch):
    monkeypatch.setattr("loregraph.daemon.sources.git.source._BATCH_COMMITS", 2)
    monkeypatch.setattr("loregraph.daemon.sources.lessons._COMMITS_PER_ORDER", 2)
    made = []
    for day in range(1, 6):
        # Whichever branch holds them.
        repo.git("switch", "-C", ("main", "side")[day % 2], *made[-2:][:1])
        files = {"cart.py": f"size = {day}\n"}
        made.append(repo.commit(FIX.format(day), files, date=f"2024-01-0{day}T12:00:00Z"))
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
        ledger, commits = daemon.ledger, daemon.ledger.state.history.commits
        indexed = daemon.indexer.read(lambda index: index.describe(range(1, index.size() + 1)))
        indexed.sort(key=lambda document: document.id)
        assert sorted(commits, key=lambda sha: commits[sha].position) == made[::-1]
        assert [one.key for one in indexed if one.kind == "commit"] == made[::-1]
        assert [lesson.sha for lesson in ledger.events_of(LessonDrawn)] == made[::-1]
        assert next(ledger.events_of(CommitsStudied)).covered == commits[made[-2]].position


def test_code_is_parsed_while_history_is_read_but_not_what_is_left_out(repo, monkeypatch):
    files = {"cart.py": "def total(): ...\n", ".env": "A=1\n", "vendor/x.py": "def x(): ...\n"}
    repo.commit("Add a cart", files)
    may_go_on, scan = threading.Event(), GitSource.scan
    monkeypatch.setattr(GitSource, "scan", lambda self: may_go_on.wait(20) and scan(self))
    with running_daemon(repo.root) as daemon:
        keys = wait_until(lambda: daemon.indexer.write(lambda index: list(index.content_keys())))
        assert [key.partition(":")[0] for key in keys] == [repo.git("rev-parse", "HEAD:cart.py")]
        assert not daemon.ledger.state.history.commits
        may_go_on.set()
        daemon.catch_up()
        assert daemon.ledger.state.counts().symbols == 1


def test_workers_serve_all_who_hold_them_and_end_with_the_last():
    with shared_pool() as outer:
        with shared_pool() as inner:
            assert inner.submit(abs, -1).result() == 1
            [worker] = inner._executor._processes.values()
        assert inner is outer and worker.is_alive()
    assert not worker.is_alive()
