"""Works through many items: here if that is quick, or else in other processes, with progress."""

from collections.abc import Callable, Generator, Iterable

from loregraph.daemon.core.pool import Item, Result, shared_pool
from loregraph.daemon.core.worker import Worker


def results_of(
    work: Callable[[Item], Result], items: Iterable[Item], total: int, worker: Worker, is_long: bool
) -> Generator[Result, None, None]:
    """In the items' order. Close it, so that a failure leaves no process behind."""
    if not is_long:
        yield from map(work, items)
        return
    worker.report(0, total)
    with shared_pool() as pool:
        for done, result in enumerate(pool.map(work, items, on_crash=work), start=1):
            yield result
            worker.report(done, total)
