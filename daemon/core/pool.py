"""Worker processes for parsing: they use the other cores, and their crash is not the daemon's."""

import atexit
import collections
import contextlib
import gc
import importlib
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

# A forked child would hold the writer lock, and the locks of our threads.
START_METHOD = "spawn"
_MOST_PROCESSES = 8
_FEWEST_AHEAD = 8
_ITEM_PATIENCE_S = 600
_NICENESS = 10


class Pool:
    """Starts its processes when first used, and again after one has died."""

    def __init__(self, size: int | None = None) -> None:
        self._size = size or min(os.cpu_count() or 1, _MOST_PROCESSES)
        self._executor: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(cancel_futures=True)

    def kill(self) -> None:
        """End the work under way, for which `close` would wait."""
        with self._lock:
            processes = self._executor._processes if self._executor else None
            for process in list((processes or {}).values()):
                process.kill()

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        with self._lock:
            if self._executor is not None:
                try:
                    return self._executor.submit(_patiently, work, item)
                except BrokenExecutor:
                    self._executor.shutdown(wait=False)
            context = multiprocessing.get_context(START_METHOD)
            self._executor = ProcessPoolExecutor(self._size, context, _begin)
            return self._executor.submit(_patiently, work, item)

    def map(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        on_crash: Callable[[Item], Result],
    ) -> Iterator[Result]:
        """Results in order, with only a few computed ahead of the one being used.

        A death fails all that were under way, so `on_crash` may get an item that is not to blame.
        """
        ahead: collections.deque[tuple[Item, Future[Result]]] = collections.deque()

        def oldest() -> Result:
            item, future = ahead.popleft()
            try:
                return future.result()
            except BrokenExecutor:
                return on_crash(item)

        for item in items:
            ahead.append((item, self.submit(work, item)))
            # Enough that one long item leaves no process without work.
            if len(ahead) > max(2 * self._size, _FEWEST_AHEAD):
                yield oldest()
        while ahead:
            yield oldest()


class _SharedPool:
    """One set of processes for all long work, as each takes as long to start as 30 files to parse.

    They end when their last user leaves.
    """

    def __init__(self) -> None:
        self._pool, self._users, self._lock = Pool(), 0, threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._pool._executor is not None

    def start_with(self, module: str) -> None:
        """Ahead of a first user, who must come. Each process loads that module meanwhile."""
        for _ in range(self._pool._size):
            self._pool.submit(_load, module)

    @contextlib.contextmanager
    def __call__(self) -> Iterator[Pool]:
        with self._lock:
            self._users, pool = self._users + 1, self._pool
        try:
            yield pool
        finally:
            with self._lock:
                self._users -= 1
                if is_last := not self._users:
                    self._pool = Pool()
            if is_last:
                pool.close()


shared_pool = _SharedPool()


def _load(module: str) -> None:
    importlib.import_module(module)


def _patiently(work: Callable[[Item], Result], item: Item) -> Result:
    # With no handler, the alarm ends even a process that is stuck in C.
    signal.alarm(_ITEM_PATIENCE_S)
    try:
        return work(item)
    finally:
        signal.alarm(0)


def _begin() -> None:
    """Give way to queries and to the user's own work, and die with the daemon."""
    import multiprocessing

    os.nice(_NICENESS)
    # The work makes many objects and few cycles, and leaves nothing to be put away at the end.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(os._exit, 0)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
