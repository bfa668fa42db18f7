"""A thread that does one kind of catching up whenever it is asked, and on a slow timer."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from loregraph.daemon.core.diagnostics import log_and_explain
from loregraph.events.replies import Progress
from loregraph.events.support.errors import LoregraphError, explain

_FIRST_RETRY_S = 1.0
_POLL_S = 0.5
# A timer is at least this many times its scan's cost, which bounds the idle share of a core.
_RESCAN_COST_RATIO = 2000
_POLL_COST_RATIO = 20


def rescan_delay_s(cost_s: float, rescan_s: float, *, is_polling: bool) -> float:
    if is_polling:
        return max(_POLL_S, cost_s * _POLL_COST_RATIO)
    return min(max(rescan_s, cost_s * _RESCAN_COST_RATIO), 5 * rescan_s)


class Stopping(LoregraphError):
    def __init__(self) -> None:
        super().__init__("stopping", "The daemon stopped first. Run the command again.")


class Pace(NamedTuple):
    settle_s: float = 0.01
    """How long a run waits for a burst of requests to end, unless someone waits for it."""
    rest_s: float = 0.0
    """From one run's start to the next, likewise."""
    every_s: float | None = None
    """A timer of its own, in place of the one that the settings give."""


class Worker:
    """Requests that arrive while it runs are served together by its next run."""

    def __init__(self, name: str, pace: Pace) -> None:
        self.name = name
        self.scans = 0
        """How many were done to the end."""
        self.error: LoregraphError | None = None
        self.progress: Progress | None = None
        """Set while the run is long. Queries then answer with what there is."""
        self.thorough = False
        """True during a run that must take no shortcut and put nothing off."""
        self.running = threading.Lock()
        """Held during each run; hold it to keep one from starting."""
        self._pace = pace
        self._changed = threading.Condition()
        self._requested = self._started = self._served = 0
        self._wants_thorough = self._stopping = self._is_put_off = False
        self._is_owed = False
        """A request was let go unserved, so that nobody waits for it now."""
        self._due = float("inf")
        self._rested = 0.0
        self._failures = 0
        self._thread: threading.Thread | None = None

    @property
    def pending(self) -> int:
        if (progress := self.progress) is not None:
            return max((progress.total or 0) - progress.done, 1)
        return int(self._is_owed or self._served < self._requested)

    def start(self, work: Callable[[], None], timer_s: Callable[[float], float]) -> None:
        """`timer_s` is given the last run's cost."""
        self._thread = threading.Thread(None, self._loop, self.name, (work, timer_s), daemon=True)
        self._thread.start()

    def request(self) -> None:
        with self._changed:
            self._requested += 1
            self._run_by(max(time.monotonic() + self._pace.settle_s, self._rested))

    def run_within(self, delay_s: float) -> None:
        """Ask for a run that no query waits for."""
        with self._changed:
            self._run_by(time.monotonic() + delay_s)

    def put_off(self, delay_s: float) -> None:
        """For the work to call in place of running. What was requested stays pending."""
        self._is_put_off = True
        self.run_within(delay_s)

    def wait_briefly(self, deadline: float, *, also_long_work: bool = False) -> None:
        """Wait for the requests made so far, unless they turn out to be long work."""
        with self._changed:
            ticket = self._requested = self._requested + self._is_owed
            if self._started < ticket:
                self._run_by(0)
            self._changed.wait_for(
                lambda: (
                    self._served >= ticket
                    or self._stopping
                    or (self.progress is not None and not also_long_work)
                ),
                deadline - time.monotonic(),
            )

    def demand(self) -> int:
        """Have a thorough run start after this call. Returns a ticket for `wait_to_end`."""
        with self._changed:
            self._requested += 1
            self._wants_thorough = True
            self._run_by(0)
            return self._requested

    def wait_to_end(self, ticket: int) -> None:
        """Wait for the demanded run, however long, and raise its failure."""
        with self._changed:
            self._changed.wait_for(lambda: self._served >= ticket or self._stopping)
            self.check_stopping()
            if self.error is not None:
                raise self.error

    def run_to_end(self) -> None:
        self.wait_to_end(self.demand())

    def report(self, done: int, total: int | None) -> None:
        """For the work to call between batches of a long run."""
        self.check_stopping()
        with self._changed:
            self.progress = Progress(done, total and max(done, total))
            self._changed.notify_all()

    def check_stopping(self) -> None:
        if self._stopping:
            raise Stopping

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()

    def join(self, timeout_s: float) -> None:
        if self._thread is not None:
            self._thread.join(timeout_s)

    def _run_by(self, moment: float) -> None:
        if moment < self._due:
            self._due = moment
            self._changed.notify_all()

    def _loop(self, work: Callable[[], None], timer_s: Callable[[float], float]) -> None:
        while self._await_turn():
            began = time.monotonic()
            error = self._attempt(work)
            now = time.monotonic()
            self._failures = self._failures + 1 if error else 0
            delay_s = self._pace.every_s or timer_s(now - began if self.progress is None else 0)
            if error:
                delay_s = min(delay_s, _FIRST_RETRY_S * self._failures)
            with self._changed:
                self._is_owed = self._is_put_off and (self._is_owed or self._served < self._started)
                self._is_put_off = False
                self.error, self.progress, self._served = error, None, self._started
                self._due = min(self._due, now + delay_s)
                self._changed.notify_all()

    def _await_turn(self) -> bool:
        with self._changed:
            while not self._stopping and (wait_s := self._due - time.monotonic()) > 0:
                self._changed.wait(min(wait_s, 3600))
            self._due, self._started = float("inf"), self._requested
            self._rested = time.monotonic() + self._pace.rest_s
            self.thorough, self._wants_thorough = self._wants_thorough, False
            return not self._stopping

    def _attempt(self, work: Callable[[], None]) -> LoregraphError | None:
        try:
            with self.running:
                work()
        except Exception as cause:
            # A failure that lasts is logged once, and not at each retry.
            return explain(cause) if self._failures else log_and_explain(cause)
        return None
