"""A client for all that a daemon answers. Most of its methods stand beside their requests."""

import contextlib
import json
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self, TypedDict, TypeVar, Unpack, cast

import zmq
from msgspec.structs import replace

from loregraph.clients.client.connection import SILENCE_MS, Connection, OnProgress, listen_to
from loregraph.events import replies
from loregraph.events.requests.audit import AuditMethods, ReadLog
from loregraph.events.requests.base import ReplyT, Request, Texts
from loregraph.events.requests.code import CodeMethods
from loregraph.events.requests.daemon import DaemonMethods, FollowJob
from loregraph.events.requests.files import FileMethods
from loregraph.events.requests.knowledge import KnowledgeMethods
from loregraph.events.requests.lessons import LessonMethods
from loregraph.events.requests.methods import FilePath, Method
from loregraph.events.requests.org import GetName
from loregraph.events.requests.search import Lookup, SearchMethods
from loregraph.events.requests.workflows import Update, WorkflowMethods
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import find_project
from loregraph.events.wire.pending import awaited

AnswerT = TypeVar("AnswerT", bound=replies.Answer)

DEFAULT_TIMEOUT_S = 15.0
_LOOK_EVERY_S = 0.05
_QUIET_TRIES = 2
_LOG_PAGE_EVENTS = 2000
_REPOSITORIES_AT_ONCE = 16


class LogFilter(TypedDict, total=False):
    type: Texts
    author: str | None
    entity: str | None
    after: str | None
    before: str | None


class DaemonClient(
    AuditMethods,
    CodeMethods,
    DaemonMethods,
    FileMethods,
    KnowledgeMethods,
    LessonMethods,
    SearchMethods,
    WorkflowMethods,
):
    """Talks to the daemon of the repository at `path`, and starts it when there is none.

    `timeout` is how long the daemon may stay silent, in seconds; long work may take longer, and
    reports to `on_progress`. Every failure is a `LoregraphError`.

    `patience` is how long each query may wait for indexing that is under way, in seconds. By
    default it waits only if it started the daemon, or has no answer at all yet.
    """

    def __init__(
        self,
        path: FilePath = ".",
        *,
        timeout: float = DEFAULT_TIMEOUT_S,
        on_progress: OnProgress | None = None,
        patience: float | None = None,
    ) -> None:
        self.cwd = Path(os.path.realpath(path))
        self.project = find_project(self.cwd)
        self._connection = Connection(self.project, self.cwd, timeout)
        self._on_progress = on_progress
        self.timeout_s, self._patience_s = timeout, patience

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leaves the daemon running."""
        self._connection.close()

    def call(self, request: Request[ReplyT]) -> ReplyT:
        """The reply to any request. Long work is followed to its end."""
        reply: object
        if isinstance(request, Lookup) and request.repo:
            reply = self._ask_repositories(request)
        elif isinstance(request, Update):
            reply = self._update(request)
        elif issubclass(request.reply_type(), replies.Answer) and not request.is_job:
            reply = self._ask(cast(Request[replies.Answer], request))
        else:
            reply = self._send(request)
        return cast(ReplyT, reply)

    def _look_at_update(self, request: Request) -> replies.Updated | replies.Running:
        if self._on_progress and isinstance(request, Update):
            self._on_progress({})
        reply = self._connection.begin(request, replies.Updated)
        if self._on_progress:
            if isinstance(reply, replies.Running):
                self._on_progress(reply.progress)
            elif run := reply.run:
                self._on_progress({"steps": replies.Progress(run.steps_ended, len(run.steps))})
        return reply

    start_update = Method(Update, _look_at_update)
    """As `update`, but returns at once. `follow` and `cancel` take the reply's `job`."""

    def follow(self, job: str) -> replies.Updated | replies.Running:
        """An update's reply if it ends within a moment, and else its progress."""
        return self._look_at_update(FollowJob(job))

    def log(
        self, *, since: int = 0, limit: int | None = None, **only: Unpack[LogFilter]
    ) -> replies.Events:
        """The events after position `since`: all of them, or the first `limit`."""
        pages = list(self.log_pages(since=since, limit=limit, **only))
        return replace(pages[-1], events=[e for page in pages for e in page.events])

    def log_pages(
        self, *, since: int = 0, limit: int | None = None, **only: Unpack[LogFilter]
    ) -> Iterator[replies.Events]:
        """As `log`, without holding it all in memory."""
        while True:
            most = _LOG_PAGE_EVENTS if limit is None else min(limit, _LOG_PAGE_EVENTS)
            page = self._send(ReadLog(since=since, limit=most, **only))
            yield page
            since, limit = page.next, limit and limit - len(page.events)
            if not page.truncated or limit == 0:
                return

    def subscribe(
        self, since: int = 0, *, timeout: float | None = None, **only: Unpack[LogFilter]
    ) -> Iterator[replies.LoggedEvent]:
        """Every event after position `since`, once and in order, then each new one.

        Fails with the code `timeout` after `timeout` seconds without an event.
        """
        announcements: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        with announcements:
            listen_to(self._connection.daemon(), announcements)
            waiting_since = time.monotonic()
            while True:
                for page in self.log_pages(since=since, **only):
                    yield from page.events
                    since = page.next
                    waiting_since = time.monotonic() if page.events else waiting_since
                # PUB may drop anything, so it only says when to read the log; so does silence.
                while True:
                    if timeout is not None and time.monotonic() - waiting_since > timeout:
                        raise LoregraphError("timeout", f"No event came in {timeout:g} s.")
                    if not announcements.poll(SILENCE_MS):
                        break
                    if json.loads(announcements.recv())["position"] != since:
                        break

    def _send(self, request: Request[ReplyT]) -> ReplyT:
        return self._connection.call(request, request.reply_type(), self._on_progress)

    def _update(self, request: Update) -> replies.Updated:
        """Ctrl-C cancels the run."""
        jobs = set[str]()
        try:
            return self._connection.call(request, replies.Updated, self._on_progress, jobs.add)
        except KeyboardInterrupt:
            if jobs:
                with contextlib.suppress(LoregraphError):
                    self.cancel(jobs.pop())
            raise

    def _ask_repositories(self, request: Lookup) -> replies.Found:
        """This one must answer. Of the others, the reply names those that do not."""
        if request.org or request.at is not None:
            raise bad_request("--repo goes with neither --org nor --at.")
        from concurrent.futures import ThreadPoolExecutor

        from loregraph.events.wire.merging import merge

        def ask(folder: Path) -> tuple[str, replies.Found]:
            with DaemonClient(folder, timeout=self.timeout_s, patience=self._patience_s) as other:
                found = other.call(replace(request, repo=()))
                return other.call(GetName()).repository, found

        folders = {self.project.root: self.cwd}
        for path in request.other_folders:
            root = find_project(self.cwd / os.path.expanduser(path)).root
            folders.setdefault(root, root)
        answers: dict[str, replies.Found] = {}
        unanswered = []
        with ThreadPoolExecutor(_REPOSITORIES_AT_ONCE) as threads:
            asked = {root: threads.submit(ask, folder) for root, folder in folders.items()}
        for root, asking in asked.items():
            try:
                name, found = asking.result()
            except LoregraphError as error:
                if not answers:
                    raise
                unanswered.append(replies.Unanswered(str(root), error.message))
            else:
                answers[str(root) if name in answers else name] = found
        return merge(answers, unanswered, request.limit)

    def _ask(self, request: Request[AnswerT]) -> AnswerT:
        """A query, asked again while the indexing that holds it back may end in time."""
        patience_s = request.patience_s if self._patience_s is None else self._patience_s
        deadline = time.monotonic() + patience_s
        quiet_tries = 0
        try:
            while True:
                is_last = time.monotonic() >= deadline
                try:
                    answer = self._send(request)
                except LoregraphError as error:
                    if error.code != "indexing" or is_last:
                        raise
                else:
                    is_told = self._patience_s is not None or math.isinf(patience_s)
                    waits = is_told or self._connection.started_daemon
                    waits = waits and bool(awaited(answer.pending))
                    # A busy repository always has something pending, which is no first index.
                    if is_last or quiet_tries == _QUIET_TRIES or not waits:
                        return answer
                quiet_tries = (
                    0 if self._await_long_work(deadline) else min(quiet_tries + 1, _QUIET_TRIES)
                )
        finally:
            self._connection.started_daemon = False

    def _await_long_work(self, deadline: float) -> bool:
        """False if there was none."""
        has_waited = False
        while time.monotonic() < deadline:
            time.sleep(_LOOK_EVERY_S)
            if not (progress := awaited(self.status().progress)):
                break
            has_waited = True
            if self._on_progress:
                self._on_progress(progress)
        return has_waited
