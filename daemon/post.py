"""What a daemon holds both awake and at rest: its lock, its sockets and its place on the roster."""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from loregraph import __version__
from loregraph.daemon.core.server import Server
from loregraph.events.support.paths import Project
from loregraph.events.wire import environment
from loregraph.events.wire.daemon_lock import RESUME, Presence, WriterLock
from loregraph.events.wire.roster import Entry
from loregraph.events.wire.sockets import make_private, socket_stem

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Options(NamedTuple):
    detached: bool
    served: bool
    """By `org serve`."""
    kept: bool
    """The user asked for a daemon, and not just for an answer."""

    @classmethod
    def among(cls, arguments: list[str]) -> "Options":
        return cls(*(f"--{name}" in arguments for name in cls._fields))

    def arguments(self) -> list[str]:
        return [f"--{name}" for name, is_set in self._asdict().items() if is_set]


class Post:
    server: Server
    presence: Presence
    """Both are there once it is open."""

    def __init__(self, project: Project, lock: WriterLock, options: Options) -> None:
        self.project, self.options, self.lock_file = project, options, project.store.lock
        self._lock, self._stem = lock, socket_stem(project.store)
        self._is_open, self._opened_ns, self._publishing = False, 0, threading.Lock()
        self.has_log: Callable[[], bool] = project.store.log.exists
        """Whoever opens the log knows better."""
        self._environment = environment.fingerprint()
        # Taken out of the environment, or our children could speak for us.
        self._systemd = os.environ.pop("NOTIFY_SOCKET", "")
        self._entry = Entry(project)
        self._enrol()

    def open(self, *, resting: bool) -> Server:
        if not self._is_open:
            self.server, self._opened_ns = Server(self._stem), time.time_ns()
            self._is_open = True
            for number in _SIGNALS:
                signal.signal(number, lambda *_: self.stop())
        self.publish(resting=resting)
        if self.options.detached:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), sys.stderr.fileno())
        self._notify("READY=1")
        return self.server

    def publish(self, *, resting: bool) -> None:
        with self._publishing:
            self.presence = Presence(
                os.getpid(),
                __version__,
                self.server.endpoint,
                self.server.announce,
                environment=self._environment,
                opened_ns=self._opened_ns,
                resting=resting,
            )
            if self._is_open:
                self._lock.publish(self.presence)

    def stop(self) -> None:
        self.server.stop()

    def is_in_place(self) -> bool:
        """False once the store or its log was deleted, moved or replaced."""
        return self._lock.is_in_place() and self.has_log()

    def is_needed(self) -> bool:
        """It also puts back what a cleaner of /tmp has removed."""
        if not self.is_in_place():
            return False
        if not self.server.is_reachable():
            if not make_private(self._stem.parent):
                return False
            self.server.rebind()
        self._enrol()
        return True

    def may_exit(self) -> bool:
        """Whether it was only a passing query that wanted a daemon here."""
        is_passing = self.options.detached and not self.options.kept
        is_used = self.server.has_subscribers or environment.had_init(self.project.store)
        return is_passing and not is_used

    def withdraw(self) -> None:
        """From now on, clients wait for the lock to be free or for a new presence."""
        with self._publishing:
            self._is_open = False
            self._lock.withdraw()

    def announce_end(self) -> None:
        self._notify("STOPPING=1")

    def leave(self) -> None:
        self._entry.remove()

    def start_anew(self, root: os.PathLike[str], handover: int | None) -> None:
        """The same process goes on, and never lets go of the lock. Returns if it is to stop."""
        # All is saved, so from here on a signal may end it on the spot.
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        if self.server.is_stopping or not self.is_in_place():
            return
        descriptors = [self._lock.descriptor, *([] if handover is None else [handover])]
        for descriptor in descriptors:
            os.set_inheritable(descriptor, True)
        command = [sys.executable, "-P", "-m", "loregraph.daemon", os.fspath(root)]
        command += [*self.options.arguments(), RESUME, *map(str, descriptors)]
        systemd = {"NOTIFY_SOCKET": self._systemd} if self._systemd else {}
        os.execve(sys.executable, command, {**os.environ, **systemd})

    def _enrol(self) -> None:
        # `org serve` looks after its own.
        if not self.options.served:
            self._entry.keep()

    def _notify(self, state: str) -> None:
        """See sd_notify(3)."""
        if not self._systemd:
            return
        address = "\0" + self._systemd[1:] if self._systemd[0] == "@" else self._systemd
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to:
            to.sendto(state.encode(), address)
