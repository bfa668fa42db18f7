"""Notices that a daemon has been idle, and has it rest: as a watcher if it can, else in place."""

import contextlib
import logging
import os
import threading
import time
from dataclasses import dataclass

from loregraph.daemon.core.jobs import Jobs
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.heap import trim_heap
from loregraph.daemon.org.member import Member
from loregraph.daemon.post import Post
from loregraph.daemon.rest.handover import Handover, leave
from loregraph.daemon.rest.marks import Marks, Outlook, matcher
from loregraph.daemon.settings import Settings
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.git.edits import Edits
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.support.errors import LoregraphError
from loregraph.projections.support.recent import forget_all

logger = logging.getLogger(__name__)

# A larger state takes more than a second to load.
_MOST_EVENTS_TO_LEAVE = 150_000
_RETRY_S = 30.0
_IGNORED = "ls-files -z --others --ignored --exclude-standard --directory"


@dataclass
class Idleness:
    """It is idle while no request comes and nothing changes. A scan that finds nothing is none."""

    post: Post
    settings: Settings
    ledger: Ledger
    scheduler: Scheduler
    jobs: Jobs
    worktrees: Worktrees
    folders: Folders
    edits: Edits
    transcripts: TranscriptSource
    embedder: Embedder
    member: Member

    def __post_init__(self) -> None:
        self.handover: int | None = None
        """Set when the daemon is to become a watcher, and the sockets must close at once."""
        self._seen, self._since, self._next_try = self._activity(), time.monotonic(), 0.0
        self._prepared: tuple[object, int] | None = None
        self._is_resting, self._changing = False, threading.Lock()

    def announcement(self) -> dict[str, int]:
        uncommitted = {"edits": self.edits.fingerprint} if self.edits.fingerprint else {}
        return {"position": self.ledger.position, **uncommitted}

    def wake(self) -> None:
        with self._changing:
            if self._is_resting:
                self._is_resting = False
                self.scheduler.wake()
                self.post.publish(resting=False)

    def is_needed(self) -> bool:
        """For the serving thread to ask at each heartbeat."""
        now, server = time.monotonic(), self.post.server
        if (
            (activity := self._activity()) != self._seen
            or not server.is_quiet()
            or self.jobs.is_due
        ):
            self._seen, self._since = activity, now
            self.wake()
        if prepared := self._prepared:
            self._prepared = None
            if prepared[0] == activity and server.is_quiet():
                self.handover = prepared[1]
                server.interrupt()
                return True
            os.close(prepared[1])
        if self._is_resting:
            return now - self._since < self.settings.exit_after_seconds or not self.post.may_exit()
        if now > max(self._since + self.settings.rest_after_seconds, self._next_try):
            self._next_try = float("inf")
            threading.Thread(None, self._try_to_rest, "rest", (activity,), daemon=True).start()
        return True

    def _activity(self) -> object:
        return self.post.server.requests, self.announcement()

    def _try_to_rest(self, activity: object) -> None:
        try:
            handover = None
            with contextlib.suppress(LoregraphError, OSError):
                handover = self._finish()
            with self._changing:
                is_done = activity == self._activity() and self.embedder.is_done
                if is_done and handover is not None:
                    self._prepared = activity, handover
                    self.post.server.interrupt()  # For a heartbeat now.
                elif is_done:
                    self._rest_in_place()
                elif handover is not None:
                    os.close(handover)
        finally:
            self._next_try = time.monotonic() + min(_RETRY_S, self.settings.rest_after_seconds)

    def _finish(self) -> int | None:
        """Do all the work that is left. Returns the handover, if a watcher would do."""
        if self.ledger.position > _MOST_EVENTS_TO_LEAVE or self.member.is_following:
            self.scheduler.finish_background()
            return None
        outlook = self._outlook()
        marks = Marks(outlook).all()
        self.scheduler.catch_up()
        self.scheduler.finish_background()
        if self.scheduler.failures() or self.member.is_following:
            return None
        if outlook.folders != self.folders.of_the_repository():
            return self._finish()
        handover = Handover(
            outlook,
            marks,
            self.announcement(),
            self.settings.rescan_seconds,
            self.scheduler.is_polling,
            uses_models=self.embedder.describe().state == "ready",
            exit_in_s=self._since + self.settings.exit_after_seconds - time.monotonic(),
        )
        return leave(handover, self.post.project.store)

    def _outlook(self) -> Outlook:
        roots, patterns = [one.root for one in self.worktrees.all()], self.scheduler.patterns()
        by_name = matcher(pattern for pattern in patterns["tree"] if pattern != "*")
        ignored = (f"{r}/{os.fsdecode(path)}" for r in roots for path in Git(r).entries(_IGNORED))
        return Outlook(
            self.folders.of_the_repository(),
            patterns,
            {path for path in ignored if not by_name.match(os.path.basename(path))},
            list(map(str, roots)),
            list(self.settings.agent_transcripts),
            [(file.agent, file.location) for file in self.transcripts.files if file.agent],
        )

    def _rest_in_place(self) -> None:
        self._is_resting = True
        self.scheduler.rest()
        forget_all()
        trim_heap()
        self.post.publish(resting=True)
        logger.info("Resting")
