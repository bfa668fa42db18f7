"""From taking the writer lock to letting it go."""

import contextlib
import ctypes
import functools
import gc
import importlib
import logging
import os
import signal
import socket
import sys
from typing import Any

from loregraph import __version__
from loregraph.daemon import assembly
from loregraph.daemon.core.diagnostics import mask_logs_with, start_logging
from loregraph.daemon.core.jobs import Jobs
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.server import Server
from loregraph.daemon.core.sockets import make_private, socket_stem
from loregraph.daemon.git.runner import forget_git_environment
from loregraph.daemon.handlers.dispatch import respond
from loregraph.daemon.org.member import Member
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import Presence, WriterLock
from loregraph.events.wire.environment import fingerprint

logger = logging.getLogger(__name__)

_JOB_PATIENCE_S = 5.0
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def run(project: Project, lock: WriterLock, *, detached: bool, is_served: bool) -> None:
    """Serve until stopped. The lock goes with the process."""
    notifier = _Notifier()
    forget_git_environment()
    _tune_interpreter()
    start_logging(project.store, also_stderr=not detached)
    if not project.store.log.exists():
        _load_sqlite_utils()
    parts = assembly.assemble(project, is_served=is_served)
    ledger, scheduler, edits = parts.get(Ledger), parts.get(Scheduler), parts.get(Edits)
    mask_logs_with(ledger.as_stored)
    stem = socket_stem(project.store)
    server = Server(stem)
    presence = Presence(
        os.getpid(), __version__, server.endpoint, server.announce, environment=fingerprint()
    )
    parts.add(server, presence)
    answer = functools.partial(respond, parts)

    def is_needed() -> bool:
        if not (lock.is_in_place() and ledger.is_in_place()):
            return False
        if not server.is_reachable():
            if not make_private(stem.parent):
                return False
            server.rebind()
        return True

    def announcement() -> dict[str, int]:
        uncommitted = {"edits": edits.fingerprint} if edits.fingerprint else {}
        return {"position": ledger.position, **uncommitted}

    ledger.on_append.append(server.wake)
    scheduler.on_scan.append(server.wake)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: server.stop())
    try:
        lock.publish(presence)
        if detached:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        notifier.send("READY=1")
        logger.info("loregraph %s serves %s at %s", __version__, project.root, server.endpoint)
        assembly.start(parts)
        if is_served:
            from loregraph.daemon.org.served import begin_serving

            def catch_up() -> None:
                scheduler.catch_up()
                parts.get(Embedder).fetch_model(again=True)

            begin_serving(parts.get(Member), catch_up, answer, server.stop)
        server.serve(answer, announcement, is_needed)
    finally:
        notifier.send("STOPPING=1")
        lock.withdraw()
        scheduler.interrupt()
        server.drain(answer)
        server.close()
        parts.get(Jobs).cancel_all(_JOB_PATIENCE_S)
        if lock.is_in_place() and ledger.is_in_place():
            assembly.close(parts)
            logger.info("Stopped")


def _tune_interpreter() -> None:
    # A query waits this long for the GIL, several times over, while a source is at work.
    sys.setswitchinterval(0.0002)
    # Else numpy starts threads that only spin.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Folds make many objects and no cycles; the default would scan them all again and again.
    gc.set_threshold(50_000, 20, 100)
    # Left alone, glibc keeps a heap for each thread, and the large buffers that each once needed.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 2)
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)


def _load_sqlite_utils() -> None:
    """Without two slow libraries that it loads only to know their types. No thread runs yet."""
    hidden: dict[str, Any] = dict.fromkeys({"numpy", "pandas"} - sys.modules.keys())
    sys.modules.update(hidden)
    try:
        importlib.import_module("sqlite_utils")
    finally:
        for name in hidden:
            del sys.modules[name]


class _Notifier:
    """Tells systemd how the daemon is (sd_notify(3))."""

    def __init__(self) -> None:
        # Taken out of the environment, or our children could speak for us.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")

    def send(self, state: str) -> None:
        if not self._address:
            return
        address = "\0" + self._address[1:] if self._address[0] == "@" else self._address
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to:
            to.sendto(state.encode(), address)
