"""What daemons cost while nothing happens, and how soon they wake."""

import contextlib
import itertools
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil
from harness import duration, git, own_home, row, scratch_repository, seconds, verdict

from loregraph.clients import Client
from speed_parts.costs import cpu_s, resident_mb, tree
from speed_parts.indexing import await_idle, client
from speed_parts.queries import draw_queries

SPAN_S = 600
_REPOSITORIES = 10
_MOST_MB = 500
_MOST_SHARE = 0.002
_PATIENCE_S = 60


class Idler:
    """Takes its samples on a thread, so other measures may run until `report`."""

    def __init__(
        self, name: str, processes: Callable[[], set[psutil.Process]], span_s: float, count: int = 1
    ) -> None:
        self._name, self._processes, self._span_s, self._count = name, processes, span_s, count
        self._awake_mb = resident_mb(processes())
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()

    @classmethod
    def of(cls, name: str, lore: Client, span_s: float) -> "Idler":
        daemon = psutil.Process(await_idle(lore).daemon.pid)
        return cls(name, lambda: tree(daemon), span_s)

    def _sample(self) -> None:
        """A daemon goes to rest halfway, so its CPU is that of the last third."""
        time.sleep(2 * self._span_s / 3)
        before_s = cpu_s(self._processes())
        time.sleep(self._span_s / 3)
        self._resting = self._processes()
        self._mb = resident_mb(self._resting)
        self._share = (cpu_s(self._resting) - before_s) / (self._span_s / 3) / self._count

    def report(self, most_mb: int | None = None) -> None:
        self._sampler.join()
        row(
            f"{self._name}, idle for {self._span_s:g} s, all {len(self._resting)} processes",
            f"{self._mb:,.0f} MB",
            f"awake: {self._awake_mb:,.0f} MB",
            f"{self._mb / self._awake_mb:.2g}",
            f"at most {most_mb} MB: {verdict(self._mb <= most_mb)}" if most_mb else "",
        )
        row(
            "Meanwhile, the CPU of one",
            f"{self._share:.3%} of a core",
            target=f"under {_MOST_SHARE:.1%}: {verdict(self._share < _MOST_SHARE)}",
        )


class TenRepositories:
    """Clones of the sources in turn, each after `init`, its embeddings and a query.

    They have a home of their own, so every process with that home counts, the models' too.
    """

    def __init__(self, sources: Sequence[Path], span_s: float, kept: contextlib.ExitStack) -> None:
        self._home = Path(kept.enter_context(tempfile.TemporaryDirectory()))
        self._settings = [] if span_s == SPAN_S else [f"rest_after_seconds = {span_s / 2}"]
        self._asked: list[tuple[Client, str, list[str]]] = []
        firsts: dict[Path, Path] = {}
        with own_home(self._home, self._settings):
            for source in itertools.islice(itertools.cycle(sources), _REPOSITORIES):
                lore = kept.enter_context(client(kept.enter_context(scratch_repository(source))))
                _index(lore, firsts.setdefault(source, lore.project.store.cache))
                self._asked.append((lore, draw_queries(lore.cwd, 1, 1)["search"][0], []))
            for lore, query, found in self._asked:
                await_idle(lore)
                lore.recall(query)
                found += _ids(lore, query)
        self._idler = Idler("Ten repositories", self._processes, span_s, _REPOSITORIES)

    def _processes(self) -> set[psutil.Process]:
        found = psutil.process_iter(["environ"])
        home, own = str(self._home), psutil.Process()
        return {p for p in found if (p.info["environ"] or {}).get("HOME") == home and p != own}

    def report(self) -> None:
        self._idler.report(_MOST_MB)
        *askers, (committer, _, _) = self._asked
        spans, same = [], 0
        for lore, query, found in askers:
            assert lore.daemon().resting
            began = time.perf_counter()
            same += _ids(lore, query) == found
            spans.append(time.perf_counter() - began)
            # Or the next would find the models loaded, and the cores busy.
            lore.daemon("stop")
            time.sleep(1.5)
        row(
            f"From rest to the answer of a `search`, the slowest of {len(spans)}",
            f"{duration(max(spans))} (median {duration(statistics.median(spans))})",
            f"{same} of them the same as before",
            target=f"under 1 s: {verdict(max(spans) < 1 and same == len(spans))}",
        )
        row("From a commit at rest until it is logged, unasked", _commit_unasked(committer))


def _index(lore: Client, first_cache: Path) -> None:
    """A later clone gets the first one's vectors, which would take minutes to make again."""
    if (cache := lore.project.store.cache) != first_cache:
        cache.mkdir(parents=True)
        for file in first_cache.glob("vectors*"):
            shutil.copy(file, cache)
    lore.init()
    model = await_idle(lore).model
    assert model.state == "ready" and model.embedded, model.message


def _ids(lore: Client, query: str) -> list[str]:
    return [hit.id for hit in lore.search(query).results]


def _commit_unasked(lore: Client) -> str:
    """Going by the file that says how far the log has got, as a request would wake the daemon."""
    mark = lore.project.store.path / "events.mark"
    before, deadline = mark.read_bytes(), time.monotonic() + _PATIENCE_S
    assert lore.daemon().resting

    def commit_and_wait() -> None:
        git(lore.cwd, "commit", "--allow-empty", "-m", "Made at rest")
        while mark.read_bytes() == before and time.monotonic() < deadline:
            time.sleep(0.01)

    span_s = seconds(commit_and_wait)
    return duration(span_s) if mark.read_bytes() != before else "MISSED"
