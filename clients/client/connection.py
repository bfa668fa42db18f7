"""Finds or starts the daemon, and carries requests to it."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import zmq

from loregraph import __version__
from loregraph.events.replies import DaemonState, Progress, Running
from loregraph.events.requests.base import Request
from loregraph.events.requests.daemon import FollowJob, Shutdown
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import Project
from loregraph.events.support.spelling import numbers_in
from loregraph.events.wire import environment, frames
from loregraph.events.wire.daemon_lock import Presence, look_for_daemon

ReplyT = TypeVar("ReplyT")
OnProgress = Callable[[dict[str, Progress]], None]

SILENCE_MS = 1500
"""A daemon that announces nothing for this long may have gone."""
_LOOK_EVERY_S = 0.01
_ALIVE_CHECK_MS = 200
_ATTEMPTS = 3
# By then a daemon has made anew a socket that a cleaner of /tmp removed.
_REBIND_S = 3.0


class DaemonGone(LoregraphError):
    def __init__(self) -> None:
        super().__init__(
            "stopping", "The daemon stopped before it answered. Run the command again."
        )


class _MaybeRunning(msgspec.Struct):
    job: str | None = None


class Connection:
    def __init__(self, project: Project, cwd: Path | None, timeout_s: float) -> None:
        self.project = project
        self.started_daemon = False
        self.keeps_daemon = False
        """One that it starts is to stay, however long it is idle."""
        self._cwd = cwd
        self._timeout_s = timeout_s
        self._lock, self._process = threading.RLock(), os.getpid()
        self._socket: zmq.Socket[bytes] | None = None
        self._peer: Presence | None = None

    def close(self) -> None:
        with self._turn():
            if self._socket is not None:
                self._socket.close()
            self._socket = self._peer = None

    def _turn(self) -> "threading.RLock":
        """A socket is for one thread at a time, and only in the process that made it."""
        if self._process != os.getpid():
            self._lock, self._process = threading.RLock(), os.getpid()
            self._socket = self._peer = None
        return self._lock

    def running_daemon(self) -> Presence | None:
        """Starts nothing, but waits for a daemon that is starting or stopping."""
        deadline = time.monotonic() + self._timeout_s
        while True:
            alive, presence = look_for_daemon(self.project.store)
            if presence or not alive:
                return presence
            if time.monotonic() > deadline:
                raise LoregraphError(
                    "timeout",
                    f"The daemon has been starting or stopping for {self._timeout_s:g} s. "
                    f"Try again, or see {self.project.store.daemon_log}.",
                )
            time.sleep(_LOOK_EVERY_S)

    def daemon(self) -> Presence:
        """A daemon at least as new as this client, started or replaced if need be."""
        for _ in range(2 * _ATTEMPTS):
            presence = self.running_daemon()
            if presence is None:
                # Imported here because most calls find a daemon, and `subprocess` is slow to load.
                from loregraph.clients.client.launcher import start_daemon

                self.started_daemon = True
                if presence := start_daemon(self.project, is_kept=self.keeps_daemon):
                    return presence
            elif numbers_in(presence.version) < numbers_in(__version__):
                self.stop(presence)
            else:
                return presence
        raise LoregraphError(
            "no_daemon", f"The daemon does not stay up; see {self.project.store.daemon_log}."
        )

    def stop(self, presence: Presence) -> None:
        """Ask over the socket and never by signal, as a pid can belong to anyone."""
        try:
            reply = self._exchange(presence, self._frame(Shutdown(pid=presence.pid)))
            _decode(reply, DaemonState)
        except DaemonGone:
            now = self.running_daemon()
            if now and now.pid == presence.pid and now.opened_ns != presence.opened_ns:
                self.stop(now)
        self._await_end(presence)

    def _await_end(self, presence: Presence) -> None:
        deadline = time.monotonic() + self._timeout_s
        while (now := self.running_daemon()) and now.pid == presence.pid:
            if time.monotonic() > deadline:
                raise self._timeout(presence)
            time.sleep(_LOOK_EVERY_S)

    def call(
        self,
        request: Request,
        reply_type: type[ReplyT],
        on_progress: OnProgress | None = None,
        on_job: Callable[[str], None] = lambda _: None,
        request_id: str | None = None,
    ) -> ReplyT:
        """Send a request and, if it is long work, follow it to its end."""
        presence, result = self._deliver(self._frame(request, request_id))
        while running := _running(result):
            on_job(running.job)
            if on_progress:
                on_progress(running.progress)
            result = self._exchange(presence, self._frame(FollowJob(running.job)))
        return _decode(result, reply_type)

    def begin(self, request: Request, reply_type: type[ReplyT]) -> ReplyT | Running:
        """As `call`, but long work is left to go on."""
        result = self._deliver(self._frame(request))[1]
        return _running(result) or _decode(result, reply_type)

    def _deliver(self, frame: bytes) -> tuple[Presence, msgspec.Raw]:
        # The frame keeps its request id, so a write that is sent again counts once.
        for _ in range(_ATTEMPTS):
            presence = self.daemon()
            try:
                return presence, self._exchange(presence, frame)
            except DaemonGone:
                continue
            except LoregraphError as error:
                if error.code != "wrong_repository":
                    raise
                # The repository was moved with its store, and that daemon is about to notice.
                self._await_end(presence)
        raise DaemonGone

    def _frame(self, request: Request, request_id: str | None = None) -> bytes:
        request_id = request_id or os.urandom(16).hex()
        try:
            # None is an argument that was left out.
            given, sent = msgspec.to_builtins(request, enc_hook=_builtin), request.wire_fields()
            arguments = {name: given[name] for name in sent if given.get(name) is not None}
            lent = environment.to_lend() if request.is_job else {}
            cwd = None if self._cwd is None else str(self._cwd)
            envelope = frames.Envelope(
                frames.WIRE_VERSION, request.op, arguments, cwd, request_id, lent
            )
            frame = msgspec.json.encode(envelope)
        except UnicodeEncodeError as error:
            raise bad_request("An argument, or this folder's path, is not valid UTF-8.") from error
        except RecursionError as error:
            raise frames.too_deep() from error
        if len(frame) > limits.REQUEST_BYTES:
            raise frames.too_large_request()
        return frame

    def _exchange(self, presence: Presence, frame: bytes) -> msgspec.Raw:
        with self._turn():
            try:
                raw = self._round_trip(presence, frame)
            except BaseException:
                # A late reply must never be taken for the next request's.
                self.close()
                raise
        reply = _decode(raw, frames.Reply)
        if reply.error is None:
            return reply.result
        if reply.error.code == "stopping":
            raise DaemonGone
        raise LoregraphError(reply.error.code, reply.error.message)

    def _round_trip(self, presence: Presence, frame: bytes) -> bytes:
        if self._socket is None or self._peer != presence:
            self.close()
            self._socket, self._peer = zmq.Context.instance().socket(zmq.REQ), presence
            self._socket.setsockopt(zmq.LINGER, 0)
            self._socket.setsockopt(zmq.RECONNECT_IVL, 10)
            self._socket.connect(presence.endpoint)
        self._socket.send(frame)
        sent, is_reached = time.monotonic(), False
        while not self._socket.poll(_ALIVE_CHECK_MS):
            alive, now = look_for_daemon(self.project.store)
            if not alive or (
                now and (now.pid, now.opened_ns) != (presence.pid, presence.opened_ns)
            ):
                if self._socket.poll(0):
                    break
                raise DaemonGone
            waited_s = time.monotonic() - sent
            if not is_reached:
                from loregraph.clients.client.sandbox import check_socket

                is_overdue = now is not None and waited_s > _REBIND_S
                is_reached = check_socket(presence.endpoint, must_exist=is_overdue)
            if waited_s > self._timeout_s:
                raise self._timeout(presence)
        return self._socket.recv()

    def _timeout(self, presence: Presence) -> LoregraphError:
        return LoregraphError(
            "timeout",
            f"The daemon (pid {presence.pid}) did not answer in {self._timeout_s:g} s. It may be "
            f"paused or stuck: see {self.project.store.daemon_log}, or allow more with --timeout.",
        )


def listen_to(daemon: Presence, announcements: "zmq.Socket[Any]") -> None:
    """Each announcement is the log's newest position, so only the latest is kept."""
    announcements.linger, announcements.conflate = 0, True
    announcements.subscribe(b"")
    announcements.connect(daemon.announce)


def _decode(raw: bytes | msgspec.Raw, kind: type[ReplyT]) -> ReplyT:
    try:
        return msgspec.json.decode(raw, type=kind)
    except msgspec.DecodeError as error:
        raise LoregraphError(
            "bad_reply", f"This loregraph cannot read the daemon's reply ({error}). Upgrade it."
        ) from error


def _running(result: msgspec.Raw) -> Running | None:
    return None if _decode(result, _MaybeRunning).job is None else _decode(result, Running)


def _builtin(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else list(value)
