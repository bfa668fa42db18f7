import threading
from types import SimpleNamespace

import pytest

from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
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


def test_long_work_holds_up_neither_a_query_nor_gets_company(running):
    done = threading.Event()

    def long_work():
        running.files.worker.report(1, 5)
        done.wait()

    running.files.scan = long_work
    running.files.worker.request()
    running.derived.worker.request()
    running.scheduler.settle(None)
    assert (running.scanned, running.scheduler.pending()) == ([], {"files": 4})
    done.set()
    wait_until(lambda: running.scanned == ["derived"])
