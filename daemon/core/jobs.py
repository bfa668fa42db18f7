"""Long work runs on its own thread, and the client follows it by id."""

import os
import threading
import time
from collections.abc import Callable

from loregraph.daemon.core.diagnostics import log_and_explain
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.worker import Stopping
from loregraph.events.replies import Progress, Running
from loregraph.events.support.errors import LoregraphError

# How long a request waits for its job before it answers with the id.
_WAIT_S = 0.25
_MOST_RUNNING = 32
_MOST_KEPT = 256
_KEPT_FOR_ITS_CLIENT_S = 3600


class Job:
    def __init__(self, request: object = None) -> None:
        self.id, self.request = os.urandom(8).hex(), request
        self.progress: dict[str, Progress] = {}
        self.finished = threading.Event()
        self.cancelled = False
        self.unwanted = threading.Event()
        """The user has cancelled its run, which may not have begun yet."""
        self.outcome: object = None
        self.due_until = float("inf")
        """Until then its client may come for the outcome."""

    def report(self, done: int, total: int, what: str = "events") -> None:
        if self.cancelled:
            raise Stopping
        self.progress = {what: Progress(done, total)}


class LiveRun:
    """The one workflow that is running."""

    def __init__(self) -> None:
        self.turn = threading.Lock()
        """Held by an `update` from its look at the checkpoint until it has written it."""
        self.id: str | None = None
        self.cancelled, self.ended = threading.Event(), threading.Event()


class Jobs:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    @property
    def is_due(self) -> bool:
        """One is running, or its outcome is still to be fetched."""
        with self._lock:
            return any(time.monotonic() < job.due_until for job in self._jobs.values())

    def start(self, work: Callable[[Job], object], request: object = None) -> object:
        """The work's reply if it comes soon, else `Running`. One `request` starts one job."""
        with self._lock:
            same = (old for old in self._jobs.values() if request and old.request == request)
            job = next(same, None) or self._begin(work, request)
        return self.follow(job.id)

    def _begin(self, work: Callable[[Job], object], request: object) -> Job:
        finished = [old.id for old in self._jobs.values() if old.finished.is_set()]
        if len(self._jobs) - len(finished) >= _MOST_RUNNING:
            raise LoregraphError("busy", "Too many long requests are running. Try again.")
        for old_id in finished[:-_MOST_KEPT]:
            del self._jobs[old_id]
        job = Job(request)
        self._jobs[job.id] = job
        threading.Thread(target=_run, args=(job, work), name="job", daemon=True).start()
        return job

    def follow(self, job_id: str) -> object:
        if (job := self._jobs.get(job_id)) is None:
            raise LoregraphError(
                "no_job", "The daemon restarted before it finished. Run the command again."
            )
        if not job.finished.wait(_WAIT_S):
            return Running(job.id, job.progress or self._scheduler.progress())
        job.due_until = 0
        if isinstance(job.outcome, LoregraphError):
            raise LoregraphError(job.outcome.code, job.outcome.message)
        return job.outcome

    def unfinished(self, job_id: str) -> Job | None:
        job = self._jobs.get(job_id)
        return job if job and not job.finished.is_set() else None

    def cancel_all(self, patience_s: float) -> None:
        with self._lock:
            jobs = list(self._jobs.values())
        for job in jobs:
            job.cancelled = True
        for job in jobs:
            job.finished.wait(patience_s)


def _run(job: Job, work: Callable[[Job], object]) -> None:
    try:
        job.outcome = work(job)
    except Exception as cause:
        job.outcome = log_and_explain(cause)
    finally:
        job.due_until = time.monotonic() + _KEPT_FOR_ITS_CLIENT_S
        job.finished.set()
