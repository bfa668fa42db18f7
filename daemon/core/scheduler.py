"""Runs the sources: when each one scans, in which order they are waited for, and what is left."""

import contextlib
import fnmatch
import functools
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source, Zone
from loregraph.daemon.core.worker import rescan_delay_s
from loregraph.daemon.settings import Settings
from loregraph.events.replies import Problem, Progress
from loregraph.events.support.paths import Project

QUERY_PATIENCE_S = 2.0
_STOP_PATIENCE_S = 10.0
_FIRST_SCAN_S = 2.0
_GIVE_WAY_S = 1.0
_BRIEF_SCAN_S = 0.2


class Scheduler:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self.is_polling = settings.watch == "poll"
        """No file events come, so the timers must be quick."""
        self._ledger, self._rescan_s = ledger, settings.rescan_seconds
        self.on_scan: list[Callable[[], object]] = []
        self._sources: list[Source] = []
        self._stages: list[list[Source]] = []
        """The awaited ones. Each stage follows only those before it."""
        self._inputs: dict[str, object] = {}
        self._comparing = threading.Lock()
        self._is_hurrying = False

    def start(self, sources: Sequence[Source]) -> None:
        def depth(source: Source) -> int:
            awaited = (other for other in sources if other.is_awaited and other is not source)
            return 1 + max((depth(o) for o in awaited if isinstance(o, source.follows)), default=0)

        self._sources = sorted(sources, key=depth)
        stages = itertools.groupby((s for s in self._sources if s.is_awaited), key=depth)
        self._stages = [list(stage) for _, stage in stages]
        self._inputs = {source.name: source.inputs() for source in sources}
        self._ledger.on_append.append(self.compare_inputs)
        for source in self._sources:
            if source.scans_at_start:
                source.worker.request()
            else:
                source.worker.run_within(_FIRST_SCAN_S)
        for source in self._sources:
            source.worker.start(functools.partial(self._scan, source), self._timer_s)

    def interrupt(self) -> None:
        """Have all work end at its next batch."""
        for source in self._sources:
            source.interrupt()

    def close(self) -> None:
        self.interrupt()
        for source in self._sources:
            source.worker.join(_STOP_PATIENCE_S)
        for source in self._sources:
            source.close()

    def file_changed(self, zone: Zone, name: str) -> None:
        for source in self._sources:
            if any(fnmatch.fnmatchcase(name, one) for one in source.watches.get(zone, ())):
                source.worker.request()

    def files_may_have_changed(self, but: Source | None = None) -> None:
        for source in self._sources:
            if source.watches and source is not but:
                source.worker.request()

    def patterns(self) -> dict[Zone, list[str]]:
        """Of the names that any source watches."""
        found: dict[Zone, list[str]] = {}
        for zone, some in (one for source in self._sources for one in source.watches.items()):
            found.setdefault(zone, []).extend(some)
        return found

    def outside_folders(self) -> list[str]:
        return [folder for source in self._sources for folder in source.outside_folders()]

    def look(self, project: Project) -> None:
        """Afterwards, all that happened before has been asked of its source."""
        for source in self._sources:
            source.look(project)

    def settle(self, project: Project, patience_s: float = QUERY_PATIENCE_S) -> None:
        """Let a query see what happened before it, unless that is long work."""
        self.look(project)
        deadline = time.monotonic() + patience_s
        for source in itertools.chain(*self._stages):
            # In a first index even short work queues behind the long.
            if (source.has_answers or not self.progress()) and not self._must_give_way(source):
                source.worker.wait_briefly(deadline)

    def catch_up(self) -> None:
        """Compare all of the world with the log, however long that takes."""
        for stage in self._stages:
            tickets = [source.worker.demand() for source in stage]
            for source, ticket in zip(stage, tickets, strict=True):
                source.worker.wait_to_end(ticket)

    def finish_background(self) -> None:
        """Do the work that no query waits for, however long that takes."""
        for source in self._sources:
            if not source.is_awaited:
                source.worker.run_to_end()

    def rest(self) -> None:
        for source in self._sources:
            if source.worker.running.acquire(timeout=_BRIEF_SCAN_S):
                try:
                    source.rest()
                finally:
                    source.worker.running.release()

    def wake(self) -> None:
        for source in self._sources:
            source.wake()

    @contextlib.contextmanager
    def hurrying(self) -> Iterator[None]:
        """Somebody waits for one long job, so work that nobody waits for gives way to it."""
        self._is_hurrying = True
        try:
            yield
        finally:
            self._is_hurrying = False

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        with contextlib.ExitStack() as held:
            for source in self._sources:
                if source.is_pausable:
                    held.enter_context(source.worker.running)
            yield

    def pending(self) -> dict[str, int]:
        return {source.name: left for source in self._sources if (left := source.pending)}

    def progress(self) -> dict[str, Progress]:
        awaited = itertools.chain(*self._stages)
        return {source.name: made for source in awaited if (made := source.worker.progress)}

    def failures(self) -> list[str]:
        """The sources that cannot keep up, and why."""
        found = [f"{s.name}: {error.message}" for s in self._sources if (error := s.worker.error)]
        return [self._ledger.as_stored(text) for text in (*found, self._ledger.damage) if text]

    def problems(self, checkout: str) -> list[Problem]:
        return [problem for source in self._sources for problem in source.problems(checkout)]

    def _scan(self, source: Source) -> None:
        if self._must_give_way(source) and not source.worker.thorough:
            source.worker.put_off(_GIVE_WAY_S)
            return
        source.scan()
        source.worker.scans += 1
        self.compare_inputs()
        for listener in self.on_scan:
            listener()
        for other in self._sources:
            if not other.is_awaited and isinstance(source, other.follows):
                other.worker.run_within(other.pace.settle_s)

    def _must_give_way(self, source: Source) -> bool:
        if self._is_hurrying and not source.is_awaited:
            return source.gives_way
        ahead = (
            o for o in itertools.chain(*self._stages) if not (source.is_awaited and o.gives_way)
        )
        if self._is_hurrying:
            ahead = (other for other in ahead if not isinstance(other, source.alongside))
        return source.gives_way and any(other.worker.progress for other in ahead)

    def compare_inputs(self) -> None:
        with self._comparing:
            for source in self._sources:
                if (present := source.inputs()) != self._inputs[source.name]:
                    self._inputs[source.name] = present
                    source.worker.request()

    def _timer_s(self, cost_s: float) -> float:
        return rescan_delay_s(cost_s, self._rescan_s, is_polling=self.is_polling)
