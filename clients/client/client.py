"""The typed Python client: one method for each verb."""

import contextlib
import functools
import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, TypeVar, Unpack, overload

import msgspec
import zmq

from loregraph.clients.client.connection import Connection, OnProgress
from loregraph.clients.present.run_wording import steps_ended
from loregraph.clients.setup.agents.known import AGENTS, agents_named
from loregraph.events import code_replies, replies, run_replies
from loregraph.events.replies import Kind
from loregraph.events.requests.audit import Erase, GetDiff, ReadLog, Replay, Verify
from loregraph.events.requests.base import ExportFormat, Moment, Request
from loregraph.events.requests.code import Ask, Explain, GetImpact, Locate, Onboard, Why
from loregraph.events.requests.daemon import FollowJob, GetStatus
from loregraph.events.requests.files import Export, Import
from loregraph.events.requests.knowledge import Add, Forget, GetHistory, Relate, Share, Show
from loregraph.events.requests.lessons import Brief, Capture, GetPatterns, Prune
from loregraph.events.requests.org import GetName, GetOrg, Joining, Withdraw
from loregraph.events.requests.search import Recall, Search
from loregraph.events.requests.workflows import CancelRun, GetRuns, GetWorkflows, Init, Update
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import find_project
from loregraph.events.wire.pending import awaited

if TYPE_CHECKING:
    from loregraph.clients.org import OrgAction
    from loregraph.clients.viewer.server import Viewer

PathLike = str | os.PathLike[str]
Texts = str | Sequence[str]
Paths = PathLike | Sequence[PathLike]
AnswerT = TypeVar("AnswerT", bound=replies.Answer)
ReplyT = TypeVar("ReplyT")
DaemonAction = Literal["start", "stop", "status", "install", "uninstall"]

DEFAULT_TIMEOUT_S = 15.0
VIEWER_PORT = 8080
# A look far into the past parses that version of the code first.
_VIEWER_TIMEOUT_S = 120.0
_FIRST_INDEX_PATIENCE_S = 10.0
_LOOK_EVERY_S = 0.05
_QUIET_TRIES = 2
_LOG_PAGE_EVENTS = 2000
_SILENCE_MS = 1500


class LogFilter(TypedDict, total=False):
    type: Texts
    author: str | None
    entity: str | None
    after: str | None
    before: str | None


class UpdateOptions(TypedDict, total=False):
    full: bool
    dry_run: bool
    workflow: str | None
    parameters: Mapping[str, Mapping[str, Any]] | None
    """By the name of a step."""
    resume: str | None
    """A run that was cancelled or cut off."""


class OrgLogin(TypedDict, total=False):
    user: str | None
    password: str | None
    creds: str | None
    nkey: str | None
    ca: str | None
    cert: str | None
    key: str | None
    inbox: str | None


class Client:
    """Talks to the daemon of the repository at `path`, and starts it when there is none.

    `timeout` is how long the daemon may stay silent, in seconds; long work may take longer, and
    reports to `on_progress`. Every failure is a `LoregraphError`.

    `patience` is how long each query may wait for indexing that is under way, in seconds. By
    default it waits only if it started the daemon, or has no answer at all yet.
    """

    def __init__(
        self,
        path: PathLike = ".",
        *,
        timeout: float = DEFAULT_TIMEOUT_S,
        on_progress: OnProgress | None = None,
        patience: float | None = None,
    ) -> None:
        self.cwd = Path(os.path.realpath(path))
        self.project = find_project(self.cwd)
        self._connection = Connection(self.project, self.cwd, timeout)
        self._on_progress = on_progress
        self._timeout_s, self._patience_s = timeout, patience

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leaves the daemon running."""
        self._connection.close()

    @overload
    def init(
        self, *, track_export: bool = False, agent: Texts = (), undo: Literal[False] = False
    ) -> replies.Updated: ...

    @overload
    def init(self, *, agent: Texts = (), undo: Literal[True]) -> replies.DaemonState: ...

    def init(
        self, *, track_export: bool = False, agent: Texts = (), undo: bool = False
    ) -> replies.Updated | replies.DaemonState:
        """`undo` starts nothing and deletes no knowledge; with no `agent` it stops the daemon."""
        if undo and track_export:
            raise bad_request("Give --undo or --track-export, and not both.")
        if undo:
            return self._undo_init(_texts(agent))
        notes = []
        if agent:
            from loregraph.clients.setup.agents.adding import add_server

            notes = add_server(self.project, agents_named(_texts(agent)))
        updated = self._call(Init(track_export=track_export), replies.Updated)
        updated.notes += notes
        return updated

    def update(self, **options: Unpack[UpdateOptions]) -> replies.Updated:
        """A run that fails raises nothing: see the reply's `run.state`. Ctrl-C cancels it."""
        request, jobs = _update_request(**options), set[str]()
        try:
            return self._connection.call(request, replies.Updated, self._on_progress, jobs.add)
        except KeyboardInterrupt:
            if jobs:
                with contextlib.suppress(LoregraphError):
                    self.cancel(jobs.pop())
            raise

    def start_update(self, **options: Unpack[UpdateOptions]) -> replies.Updated | replies.Running:
        """As `update`, but returns at once. `follow` and `cancel` take the reply's `job`."""
        if self._on_progress:
            self._on_progress({})
        return self._look_at_update(_update_request(**options))

    def follow(self, job: str) -> replies.Updated | replies.Running:
        """An update's reply if it ends within a moment, and else its progress."""
        return self._look_at_update(FollowJob(job=job))

    def runs(self, run: str | None = None, *, limit: int = 10) -> run_replies.Runs:
        """The latest runs, or the one whose id begins with `run`."""
        return self._call(GetRuns(run=run, limit=limit), run_replies.Runs)

    def cancel(self, run: str | None = None) -> run_replies.Runs:
        """By default, the run that is under way."""
        return self._call(CancelRun(run=run), run_replies.Runs)

    def workflows(self) -> run_replies.Workflows:
        return self._call(GetWorkflows(), run_replies.Workflows)

    def ask(
        self, question: str, *, limit: int = 10, as_of: str | None = None, at: Moment | None = None
    ) -> replies.Results:
        """About the code's structure, in plain words: "who calls X?"."""
        request = Ask(question=question, limit=limit, as_of=as_of, at=at)
        return self._ask(request, replies.Results)

    def view(self, *, port: int | None = None) -> "Viewer":
        """Serve the viewer on a thread until its `close`. By default on 8080, or a free port."""
        from loregraph.clients.viewer.server import Viewer, listen

        listener = listen(VIEWER_PORT if port is None else port, or_any=port is None)
        return Viewer(self.project, listener, max(self._timeout_s, _VIEWER_TIMEOUT_S))

    def status(self) -> replies.Status:
        return self._call(GetStatus(), replies.Status)

    def search(
        self,
        query: str,
        *,
        kind: Kind | Sequence[Kind] = (),
        branch: str | None = None,
        file: Texts = (),
        since: str | None = None,
        limit: int = 10,
        as_of: str | None = None,
        at: Moment | None = None,
        org: bool = False,
        repo: Paths = (),
    ) -> replies.Found:
        """`org` also asks the organisation's repositories, and `repo` these local ones."""
        request = Search(
            query=query,
            kind=kind if isinstance(kind, str) else tuple(kind),
            branch=branch,
            file=_texts(file),
            since=since,
            limit=limit,
            as_of=as_of,
            at=at,
            org=org,
        )
        return self._find(request, repo)

    def recall(
        self,
        text: str,
        *,
        branch: str | None = None,
        file: Texts = (),
        since: str | None = None,
        limit: int = 10,
        as_of: str | None = None,
        at: Moment | None = None,
        org: bool = False,
        repo: Paths = (),
    ) -> replies.Found:
        """`text` is a question, an error or a whole log."""
        request = Recall(
            text=text,
            branch=branch,
            file=_texts(file),
            since=since,
            limit=limit,
            as_of=as_of,
            at=at,
            org=org,
        )
        return self._find(request, repo)

    def brief(
        self, *, limit: int = 10, as_of: str | None = None, at: Moment | None = None
    ) -> replies.Results:
        return self._ask(Brief(limit=limit, as_of=as_of, at=at), replies.Results)

    def patterns(
        self, *, limit: int = 10, as_of: str | None = None, at: Moment | None = None
    ) -> replies.Results:
        return self._ask(GetPatterns(limit=limit, as_of=as_of, at=at), replies.Results)

    def show(
        self, name: str, *, as_of: str | None = None, at: Moment | None = None
    ) -> replies.Shown:
        return self._ask(Show(name=name, as_of=as_of, at=at), replies.Shown)

    def history(
        self,
        name: str,
        *,
        limit: int = limits.RESULTS,
        as_of: str | None = None,
        at: Moment | None = None,
    ) -> replies.History:
        request = GetHistory(name=name, limit=limit, as_of=as_of, at=at)
        return self._ask(request, replies.History)

    def explain(
        self, path: str, *, limit: int = 10, as_of: str | None = None, at: Moment | None = None
    ) -> code_replies.Explained:
        request = Explain(path=path, limit=limit, as_of=as_of, at=at)
        return self._ask(request, code_replies.Explained)

    def impact(
        self,
        paths: Texts = (),
        *,
        staged: bool = False,
        base: str | None = None,
        limit: int = 10,
        as_of: str | None = None,
        at: Moment | None = None,
    ) -> code_replies.Impact:
        """With no paths, of the uncommitted change."""
        request = GetImpact(
            paths=_texts(paths), staged=staged, base=base, limit=limit, as_of=as_of, at=at
        )
        return self._ask(request, code_replies.Impact)

    def why(
        self, target: str, *, limit: int = 10, as_of: str | None = None, at: Moment | None = None
    ) -> replies.Results:
        request = Why(target=target, limit=limit, as_of=as_of, at=at)
        return self._ask(request, replies.Results)

    def locate(
        self, task: str, *, limit: int = 10, as_of: str | None = None, at: Moment | None = None
    ) -> replies.Results:
        request = Locate(task=task, limit=limit, as_of=as_of, at=at)
        return self._ask(request, replies.Results)

    def onboard(
        self, *, limit: int = 10, as_of: str | None = None, at: Moment | None = None
    ) -> code_replies.Onboarding:
        return self._ask(Onboard(limit=limit, as_of=as_of, at=at), code_replies.Onboarding)

    def diff(self, start: Moment, end: Moment, *, limit: int = 100) -> replies.Diff:
        return self._ask(GetDiff(start=start, end=end, limit=limit), replies.Diff)

    def add(
        self,
        name: str,
        *,
        type: str | None = None,
        observation: Texts = (),
        significance: int | None = None,
        tag: Texts | None = None,
        about: Texts | None = None,
        evidence: Texts = (),
        insight: str | None = None,
        private: bool = False,
        author: str | None = None,
    ) -> replies.Edited:
        request = Add(
            name=name,
            type=type,
            observation=_texts(observation),
            significance=significance,
            tag=None if tag is None else _texts(tag),
            about=None if about is None else _texts(about),
            evidence=_texts(evidence),
            insight=insight,
            private=private,
            author=author,
        )
        return self._call(request, replies.Edited)

    def relate(
        self, source: str, type: str, target: str, *, author: str | None = None
    ) -> replies.Edited:
        request = Relate(source=source, type=type, target=target, author=author)
        return self._call(request, replies.Edited)

    def forget(
        self,
        name: str,
        *,
        observation: Texts = (),
        relation: Sequence[tuple[str, str]] = (),
        author: str | None = None,
    ) -> replies.Edited:
        """The whole entity, or only these observations and relations (each a type and a target)."""
        request = Forget(
            name=name, observation=_texts(observation), relation=tuple(relation), author=author
        )
        return self._call(request, replies.Edited)

    def share(self, name: str, *, author: str | None = None) -> replies.Edited:
        return self._call(Share(name=name, author=author), replies.Edited)

    def capture(
        self,
        path: PathLike | None = None,
        *,
        text: str | None = None,
        task: str | None = None,
        private: bool = False,
        author: str | None = None,
    ) -> replies.Edited:
        """A session record, a JUnit report or a TaskMaster file: by its `path`, or as `text`."""
        request = Capture(path=_text(path), text=text, task=task, private=private, author=author)
        return self._call(request, replies.Edited)

    def prune(self, *, dry_run: bool = False) -> replies.Results:
        return self._call(Prune(dry_run=dry_run), replies.Results)

    def import_(self, path: PathLike) -> replies.Imported:
        return self._call(Import(path=os.fspath(path)), replies.Imported)

    def erase(self, text: str, *, yes: bool = False, author: str | None = None) -> replies.Erased:
        return self._call(Erase(text=text, yes=yes, author=author), replies.Erased)

    def log(
        self, *, since: int = 0, limit: int | None = None, **only: Unpack[LogFilter]
    ) -> replies.Events:
        """The events after position `since`: all of them, or the first `limit`."""
        pages = list(self.log_pages(since=since, limit=limit, **only))
        return msgspec.structs.replace(pages[-1], events=[e for page in pages for e in page.events])

    def log_pages(
        self, *, since: int = 0, limit: int | None = None, **only: Unpack[LogFilter]
    ) -> Iterator[replies.Events]:
        """As `log`, without holding it all in memory."""
        given: dict[str, Any] = {**only, "type": _texts(only.get("type", ()))}
        while True:
            most = _LOG_PAGE_EVENTS if limit is None else min(limit, _LOG_PAGE_EVENTS)
            page = self._call(ReadLog(since=since, limit=most, **given), replies.Events)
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
            announcements.linger = 0
            announcements.conflate = True
            announcements.subscribe(b"")
            announcements.connect(self._connection.daemon().announce)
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
                    if not announcements.poll(_SILENCE_MS):
                        break
                    if announcements.recv_json() != {"position": since}:
                        break

    def verify(self, *, log: PathLike | None = None, expect: str | None = None) -> replies.Verified:
        if log is None:
            try:
                return self._call(Verify(expect=expect), replies.Verified)
            except LoregraphError as error:
                # A daemon does not start on a damaged log, which is when this is needed most.
                if error.code != "log_damaged":
                    raise
                refusal = error
        from loregraph.clients import offline

        path = self.cwd / (log or self.project.store.log)
        if log is None and not path.exists():
            raise refusal
        verified = offline.verify(path, expect, self._on_progress)
        if log is None and verified.ok:
            # A log that was cut short has a sound chain. Only the daemon knows how long it was.
            verified.ok, verified.message = False, refusal.message
            verified.position += 1
        return verified

    def replay(
        self, *, log: PathLike | None = None, at: Moment | None = None, out: PathLike | None = None
    ) -> replies.Replayed:
        if log is None:
            return self._call(Replay(at=at, out=_text(out)), replies.Replayed)
        from loregraph.clients import offline

        folder = None if out is None else self.cwd / out
        return offline.replay(self.cwd / log, at, folder, self._on_progress)

    def export(
        self, *, format: ExportFormat = "ukb", out: PathLike | None = None
    ) -> replies.Exported:
        return self._call(Export(format=format, out=_text(out)), replies.Exported)

    def doctor(self, *, repair: bool = False) -> replies.Diagnosis:
        """`repair` first sets a damaged log aside, and saves what can be read of it."""
        from loregraph.clients.client.launcher import run_repair
        from loregraph.clients.setup.doctor import diagnose

        repaired = run_repair(self.project, lambda: self.daemon("stop")) if repair else None
        if repaired:
            # If the daemon fails, the checks say so; what was lost must still be told.
            with contextlib.suppress(LoregraphError):
                self._await_long_work(math.inf)
        diagnosis = diagnose(self.project, self.status, self.verify)
        diagnosis.repair = repaired
        return diagnosis

    def daemon(self, action: DaemonAction = "status") -> replies.DaemonState:
        """`status` and `stop` start nothing."""
        if action == "start":
            # It is asked, as a killed daemon's child can hold its lock for a moment longer.
            pid = self._call(GetStatus(), replies.Status).daemon.pid
            return replies.DaemonState(running=True, pid=pid)
        if action in ("install", "uninstall"):
            from loregraph.clients.setup import systemd

            change = systemd.install if action == "install" else systemd.uninstall
            unit, notes = change(self.project)
            state = self.daemon("status")
            state.unit, state.notes = str(unit), notes
            return state
        if action not in ("status", "stop"):
            raise bad_request(f"There is no daemon action {action!r}.")
        presence = self._connection.running_daemon()
        if presence and action == "stop":
            self._connection.stop(presence)
            presence = None
        return replies.DaemonState(running=bool(presence), pid=presence.pid if presence else None)

    def org(
        self,
        action: "OrgAction" = "status",
        *targets: PathLike,
        share: Texts = (),
        **login: Unpack[OrgLogin],
    ) -> replies.OrgStatus:
        """`targets` are URLs to `join`, files to `withdraw`, or folders to `serve` until Ctrl-C."""
        from loregraph.clients import org

        if action == "serve":
            return org.serve([self.cwd / target for target in targets])
        if action == "withdraw":
            return self._call(Withdraw(files=tuple(map(str, targets))), replies.OrgStatus)
        if action == "join":
            urls = tuple(map(str, targets))
            given = Joining(urls=urls, repositories=_texts(share), **login)
            org.join(given, self.cwd, self.project.root)
        elif action == "leave":
            org.leave()
        elif action != "status":
            raise bad_request(f"There is no org action {action!r}.")
        return self._call(GetOrg(), replies.OrgStatus)

    def mcp(self) -> None:
        """Take over this process's standard input and output, and serve MCP until input ends."""
        from loregraph.clients.mcp.serving import serve

        serve(self.cwd, self._timeout_s)

    def _undo_init(self, names: Sequence[str]) -> replies.DaemonState:
        from loregraph.clients.setup.agents.ignore_rules import remove_rules
        from loregraph.clients.setup.agents.removing import remove_server

        notes = remove_server(self.project, agents_named(names or AGENTS))
        state = self.daemon("status" if names else "stop")
        if not names:
            notes += remove_rules(self.project)
            if self.project.store.log.exists():
                notes.append(f"All knowledge is kept, in .data and {self.project.store.path}.")
        state.notes = notes
        return state

    def _call(self, request: Request, reply_type: type[ReplyT]) -> ReplyT:
        return self._connection.call(request, reply_type, self._on_progress)

    def _find(self, request: Search | Recall, repo: Paths) -> replies.Found:
        paths = [repo] if isinstance(repo, str | os.PathLike) else repo
        if not paths:
            return self._ask(request, replies.Found)
        if request.org or request.at is not None:
            raise bad_request("--repo goes with neither --org nor --at.")
        from loregraph.clients.several import ask_each

        def ask(folder: Path) -> tuple[str, replies.Found]:
            with Client(folder, timeout=self._timeout_s, patience=self._patience_s) as other:
                found = other._ask(request, replies.Found)
                return other._call(GetName(), replies.Named).repository, found

        askings = {self.project.root: functools.partial(ask, self.cwd)}
        for root in (find_project(self.cwd / os.path.expanduser(path)).root for path in paths):
            askings.setdefault(root, functools.partial(ask, root))
        return ask_each(askings, request.limit)

    def _look_at_update(self, request: Request) -> replies.Updated | replies.Running:
        reply = self._connection.begin(request, replies.Updated)
        if self._on_progress:
            if isinstance(reply, replies.Running):
                self._on_progress(reply.progress)
            elif reply.run:
                self._on_progress({"steps": steps_ended(reply.run)})
        return reply

    def _ask(self, request: Request, reply_type: type[AnswerT]) -> AnswerT:
        """A query, asked again while the indexing that holds it back may end in time."""
        deadline = time.monotonic() + (
            _FIRST_INDEX_PATIENCE_S if self._patience_s is None else self._patience_s
        )
        quiet_tries = 0
        try:
            while True:
                is_last = time.monotonic() >= deadline
                try:
                    answer = self._call(request, reply_type)
                except LoregraphError as error:
                    if error.code != "indexing" or is_last:
                        raise
                else:
                    waits = self._patience_s is not None or self._connection.started_daemon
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


def _update_request(
    *, parameters: Mapping[str, Mapping[str, Any]] | None = None, **options: Any
) -> Update:
    if parameters and options.get("resume"):
        raise bad_request("A resumed run keeps its steps' parameters, so give none.")
    by_step = {step: dict(values) for step, values in (parameters or {}).items()}
    return Update(parameters=by_step, **options)


def _texts(given: Texts) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _text(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)
