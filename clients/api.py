"""The Python API: a daemon's client, and the verbs that do work on this side."""

import contextlib
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack, overload

from loregraph.clients.client.client import DEFAULT_TIMEOUT_S, DaemonClient
from loregraph.events import replies
from loregraph.events.requests.audit import Replay, Verify
from loregraph.events.requests.base import Moment, Texts, several
from loregraph.events.requests.methods import FilePath, as_text
from loregraph.events.requests.org import GetOrg, Joining, Withdraw
from loregraph.events.requests.verb import ToolSet
from loregraph.events.requests.workflows import Init
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.wire import environment

if TYPE_CHECKING:
    from loregraph.clients.viewer.server import Viewer

DaemonAction = Literal["start", "stop", "status", "install", "uninstall"]
OrgAction = Literal["join", "leave", "status", "withdraw", "serve"]


class OrgLogin(TypedDict, total=False):
    user: str | None
    password: str | None
    creds: str | None
    nkey: str | None
    ca: str | None
    cert: str | None
    key: str | None
    inbox: str | None


class Client(DaemonClient):
    """One method for each verb. Each imports what it needs late, so that queries start fast."""

    @overload
    def init(
        self,
        *,
        track_export: bool = False,
        agent: Texts = (),
        tools: ToolSet | None = None,
        undo: Literal[False] = False,
    ) -> replies.Updated: ...

    @overload
    def init(
        self, *, agent: Texts = (), undo: Literal[True], purge: bool = False, yes: bool = False
    ) -> replies.DaemonState: ...

    def init(
        self,
        *,
        track_export: bool = False,
        agent: Texts = (),
        tools: ToolSet | None = None,
        undo: bool = False,
        purge: bool = False,
        yes: bool = False,
    ) -> replies.Updated | replies.DaemonState:
        """`undo` starts nothing; with no `agent` it stops the daemon. Only `purge` deletes."""
        if undo and track_export:
            raise bad_request("Give --undo or --track-export, and not both.")
        if tools and (undo or not agent):
            raise bad_request("--tools goes with --agent, and not with --undo.")
        if purge and (agent or not undo):
            raise bad_request("--purge goes with --undo, and not with --agent.")
        if purge and not yes:
            raise bad_request(
                "--purge deletes for good the log, private knowledge, chats that their agents no "
                "longer keep, and knowledge that is not committed. Add --yes to do it."
            )
        if undo:
            return self._undo_init(several(agent), purge=purge)
        from loregraph.clients.setup.agents.add import set_up, suggestions
        from loregraph.clients.setup.agents.known import agents_named

        agents = agents_named(several(agent))
        notes = set_up(self.project, agents, tools) if agents else suggestions(self.project)
        self._hand_over_environment()
        updated = self.call(Init(track_export))
        updated.notes += notes
        return updated

    def _hand_over_environment(self) -> None:
        """To the daemon that runs, and to those that an agent or systemd starts later."""
        with contextlib.suppress(OSError):
            self.project.store.path.mkdir(mode=0o700)
        environment.remember(self.project.store, is_set_up=True)
        presence = self._connection.running_daemon()
        if presence and presence.environment != environment.fingerprint():
            self._connection.stop(presence)

    def _undo_init(self, names: Sequence[str], *, purge: bool) -> replies.DaemonState:
        from loregraph.clients.setup.agents.ignore_rules import remove_rules
        from loregraph.clients.setup.agents.known import AGENTS, agents_named
        from loregraph.clients.setup.agents.undo import take_out
        from loregraph.clients.setup.purge import purge_all

        notes = take_out(self.project, agents_named(names or AGENTS))
        state = self.daemon("status" if names else "stop")
        if purge:
            notes += purge_all(self.project)
        elif not names:
            environment.remember(self.project.store, is_set_up=False)
            notes += remove_rules(self.project)
            if self.project.store.log.exists():
                notes.append(f"All knowledge is kept, in .data and {self.project.store.path}.")
        state.notes = notes
        return state

    def view(self, *, port: int | None = None) -> "Viewer":
        """Serve the viewer on a thread until its `close`. By default on 8080, or a free port."""
        from loregraph.clients.viewer.server import Viewer

        return Viewer(self.project, port, self.timeout_s)

    def verify(self, *, log: FilePath | None = None, expect: str | None = None) -> replies.Verified:
        if log is None:
            try:
                return self.call(Verify(expect))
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
        self, *, log: FilePath | None = None, at: Moment | None = None, out: FilePath | None = None
    ) -> replies.Replayed:
        if log is None:
            return self.call(Replay(at, as_text(out)))
        from loregraph.clients import offline

        folder = None if out is None else self.cwd / out
        return offline.replay(self.cwd / log, at, folder, self._on_progress)

    def doctor(self, *, repair: bool = False) -> replies.Diagnosis:
        """`repair` first sets a damaged log aside, and saves what can be read of it."""
        from loregraph.clients.client.launcher import run_repair
        from loregraph.clients.setup.doctor import diagnose

        repaired = run_repair(self.project, self.stop_daemon) if repair else None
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
            self._connection.keeps_daemon = True
            # It is asked, as a killed daemon's child can hold its lock for a moment longer.
            return replies.DaemonState(running=True, pid=self.status().daemon.pid)
        if action in ("install", "uninstall"):
            from loregraph.clients.setup import systemd

            if action == "install":
                self._hand_over_environment()
            change = systemd.install if action == "install" else systemd.uninstall
            unit, notes = change(self.project)
            state = self.daemon("status")
            state.unit, state.notes = str(unit), notes
            return state
        if action not in ("status", "stop"):
            raise bad_request(f"There is no daemon action {action!r}.")
        if action == "stop":
            # This is how a user has the next daemon take up a change.
            environment.remember(self.project.store)
            self.stop_daemon()
            return replies.DaemonState(running=False, pid=None)
        presence = self._connection.running_daemon()
        if presence is None:
            return replies.DaemonState(running=False)
        return replies.DaemonState(running=True, pid=presence.pid, resting=presence.resting)

    @staticmethod
    def all_daemons(
        action: Literal["status", "stop"] = "status", *, timeout: float = DEFAULT_TIMEOUT_S
    ) -> replies.Daemons:
        """Those of every repository, and the model process. It starts and wakes none."""
        from loregraph.clients.everywhere import all_daemons

        if action not in ("status", "stop"):
            raise bad_request("--all goes with `status` and `stop`.")
        return all_daemons(timeout, stop=action == "stop")

    def stop_daemon(self) -> None:
        """For a program whose environment may not be the user's."""
        if presence := self._connection.running_daemon():
            self._connection.stop(presence)

    def org(
        self,
        action: OrgAction = "status",
        *targets: FilePath,
        share: Texts = (),
        **login: Unpack[OrgLogin],
    ) -> replies.OrgStatus:
        """`targets` are URLs to `join`, files to `withdraw`, or folders to `serve` until Ctrl-C."""
        from loregraph.clients import org

        if action == "serve":
            return org.serve([self.cwd / target for target in targets])
        if action == "withdraw":
            return self.call(Withdraw(tuple(map(str, targets))))
        if action == "join":
            urls = tuple(map(str, targets))
            given = Joining(urls=urls, repositories=several(share), **login)
            org.join(given, self.cwd, self.project.root)
        elif action == "leave":
            org.leave()
        elif action != "status":
            raise bad_request(f"There is no org action {action!r}.")
        return self.call(GetOrg())

    def mcp(self, *, tools: ToolSet = "all") -> None:
        """Take over this process's standard input and output, and serve MCP until input ends."""
        from loregraph.clients.mcp.process import serve

        serve(self.cwd, self.timeout_s, tools)
