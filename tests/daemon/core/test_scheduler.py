import threading
import time
from types import SimpleNamespace

import pytest

from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace, Worker
from loregraph.daemon.settings import Settings
from support.watching import wait_until


class Noting(Source):
    pace = Pace(settle_s=600, every_s=600)

    def __init__(self, scanned):
        self.scanned, self.read = scanned, lambda: None

    def inputs(self):
        return self.read()

    def scan(self):
        self.scanned.append(self.name)


class Files(Noting):
    name, watches = "files", {"tree": ("*.txt",)}


class Derived(Noting):
    name, follows, gives_way = "derived", (Files,), True


class Last(Noting):
    name, follows = "last", (Source,)


class Background(Noting):
    name, follows, is_awaited, pace = "background", (Last,), False, Pace(0, every_s=600)


@pytest.fixture
def running(monkeypatch):
    monkeypatch.setattr("loregraph.daemon.core.scheduler._FIRST_SCAN_S", 600)
    monkeypatch.setattr("loregraph.daemon.core.scheduler._GIVE_WAY_S", 600)
    scanned = []
    last, background, derived, files = (k(scanned) for k in (Last, Background, Derived, Files))
    derived.read = lambda: files.worker.scans
    scheduler = Scheduler(SimpleNamespace(on_append=[]), Settings())
    scheduler.start([last, background, derived, files])
    yield SimpleNamespace(scheduler=scheduler, scanned=scanned, files=files, derived=derived)
    scheduler.close()


def test_the_order_comes_from_what_each_follows(running):
    running.scheduler.catch_up()
    wait_until(lambda: "background" in running.scanned)
    assert running.scanned == ["files", "derived", "last", "background"]


def test_a_query_waits_for_what_a_changed_file_sets_off_and_no_more(running):
    running.scheduler.file_changed("tree", "a.py")
    running.scheduler.file_changed("data", "a.txt")
    assert running.scheduler.pending() == {}
    running.scheduler.file_changed("tree", "a.txt")
    assert running.scheduler.pending() == {"files": 1}
    running.scheduler.settle(None)
    assert (running.scanned, running.scheduler.pending()) == (["files", "derived"], {})


def test_upkeep_waits_for_the_end_of_a_job_that_somebody_waits_for(running, monkeypatch):
    scheduler, put_off = running.scheduler, threading.Event()
    monkeypatch.setattr(Background, "gives_way", True)
    monkeypatch.setattr(Worker, "put_off", lambda *_: put_off.set())
    with scheduler.hurrying():
        scheduler.catch_up()
        wait_until(put_off.is_set)
        assert running.scanned == ["files", "derived", "last"]
    scheduler.catch_up()
    wait_until(lambda: "background" in running.scanned)


def test_what_gives_way_to_long_work_stays_pending_and_is_done_for_the_next_query(running):
    done, scheduler, derived = threading.Event(), running.scheduler, running.derived

    def long_work():
        running.files.worker.report(1, 5)
        done.wait()

    running.files.scan, derived.read = long_work, lambda: 0
    running.files.worker.request()
    scheduler.settle(None)
    derived.worker.request()
    derived.worker.wait_briefly(time.monotonic() + 20)
    scheduler.settle(None)
    assert (running.scanned, scheduler.pending()) == ([], {"files": 4, "derived": 1})
    done.set()
    wait_until(lambda: scheduler.pending() == {"derived": 1})
    scheduler.settle(None)
    assert (running.scanned, scheduler.pending()) == (["derived"], {})
