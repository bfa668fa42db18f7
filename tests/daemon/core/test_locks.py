import threading

import pytest

from loregraph.daemon.core.locks import ReadWriteLock
from support.watching import wait_until


class Holder(threading.Thread):
    """Takes the lock on a thread of its own, and keeps it until `leave`."""

    def __init__(self, taking):
        super().__init__(daemon=True)
        self._taking, self.inside, self._leaving = taking, threading.Event(), threading.Event()
        self.start()

    def run(self):
        with self._taking():
            self.inside.set()
            self._leaving.wait()

    def leave(self):
        assert self.inside.wait(20)
        self._leaving.set()
        self.join()


def test_a_reader_passes_a_writer_that_waits_for_long_work():
    lock = ReadWriteLock()
    long_work = Holder(lock.reading)
    assert long_work.inside.wait(20)
    writer = Holder(lock.writing)
    wait_until(lambda: lock.is_wanted)
    Holder(lock.reading).leave()
    assert not writer.inside.is_set()
    long_work.leave()
    writer.leave()


def test_readers_that_keep_overlapping_do_not_starve_a_writer():
    lock = ReadWriteLock()
    first = Holder(lock.reading)
    assert first.inside.wait(20)
    writer = Holder(lock.writing)
    wait_until(lambda: lock.is_wanted)
    second = Holder(lock.reading)
    assert second.inside.wait(20)
    first.leave()
    third = Holder(lock.reading)
    wait_until(lambda: lock._queued)
    second.leave()
    assert writer.inside.wait(20) and not third.inside.is_set()
    writer.leave()
    third.leave()


def test_a_holder_may_read_again_but_not_begin_to_write():
    lock = ReadWriteLock()
    with lock.writing(), lock.reading(), lock.reading():
        pass
    with lock.reading(), pytest.raises(RuntimeError), lock.writing():
        pass
    assert not lock.is_wanted
