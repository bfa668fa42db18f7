"""A lock that readers share, and that puts them ahead of a writer."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterator


class ReadWriteLock:
    """A reader passes a waiting writer for as long as an earlier reader holds that up anyway.

    So a query does not queue behind a write that queues behind long work, and no stream of queries
    starves a write. Whoever holds the lock may read again, but a reader may not begin to write.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._one_writer = threading.Lock()
        self._writer: int | None = None
        self._readers: Counter[int] = Counter()
        self._ahead: set[int] = set()
        """The readers that came before the writer."""
        self._queued: set[int] = set()

    @property
    def is_wanted(self) -> bool:
        """Whether a writer waits, or writes."""
        return self._writer is not None

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        me = threading.get_ident()
        with self._changed:
            if self._writer in (None, me) or self._ahead or me in self._readers:
                self._readers[me] += 1
            else:
                self._queued.add(me)
                self._changed.wait_for(lambda: me in self._readers)
        try:
            yield
        finally:
            with self._changed:
                self._readers[me] -= 1
                if not self._readers[me]:
                    del self._readers[me]
                    self._ahead.discard(me)
                    self._changed.notify_all()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        me = threading.get_ident()
        if me in self._readers or me == self._writer:
            raise RuntimeError("A thread that holds the lock would wait for itself.")
        with self._one_writer:
            with self._changed:
                self._writer, self._ahead = me, set(self._readers)
                self._changed.wait_for(lambda: not self._readers)
            try:
                yield
            finally:
                with self._changed:
                    # They are let in here, or the next write could come before they wake.
                    self._readers.update(self._queued)
                    self._writer, self._queued = None, set()
                    self._changed.notify_all()
