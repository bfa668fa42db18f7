"""From taking the writer lock to letting it go."""

import ctypes
import functools
import gc
import logging
import os
import signal
import sys

from loregraph import __version__
from loregraph.daemon.core.jobs import Jobs
from loregraph.daemon.core.logs import mask_logs_with, start_logging
from loregraph.daemon.core.notify import Notifier
from loregraph.daemon.core.server import Server
from loregraph.daemon.core.sockets import make_private, socket_stem
from loregraph.daemon.engine import Engine
from loregraph.daemon.git.runner import forget_git_environment
from loregraph.daemon.handlers.call import Services
from loregraph.daemon.handlers.table import respond
from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import Presence, WriterLock

logger = logging.getLogger(__name__)

_JOB_PATIENCE_S = 5.0
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def run(project: Project, lock: WriterLock, *, detached: bool, is_served: bool) -> None:
    """Serve until stopped. The lock goes with the process."""
    notifier = Notifier()
    forget_git_environment()
    _tune_interpreter()
    start_logging(project.store, also_stderr=not detached)
    engine = Engine(project)
    mask_logs_with(engine.ledger.as_stored)
    stem = socket_stem(project.store)
    server = Server(stem)
    presence = Presence(os.getpid(), __version__, server.endpoint, server.announce)
    jobs = Jobs(engine.progress)
    answer = functools.partial(respond, Services(engine, jobs, presence, server.stop))

    def is_needed() -> bool:
        if not (lock.is_in_place() and engine.ledger.is_in_place()):
            return False
        if not server.is_reachable():
            if not make_private(stem.parent):
                return False
            server.rebind()
        return True

    engine.ledger.on_append.append(server.wake)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: server.stop())
    try:
        lock.publish(presence)
        if detached:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        notifier.send("READY=1")
        logger.info("loregraph %s serves %s at %s", __version__, project.root, server.endpoint)
        if is_served:
            from loregraph.daemon.org.served import begin_serving

            begin_serving(engine, answer, server.stop)
        engine.start()
        server.serve(answer, lambda: engine.ledger.state.position, is_needed)
    finally:
        notifier.send("STOPPING=1")
        lock.withdraw()
        engine.interrupt()
        server.drain(answer)
        server.close()
        jobs.cancel_all(_JOB_PATIENCE_S)
        if lock.is_in_place() and engine.ledger.is_in_place():
            engine.close()
            logger.info("Stopped")


def _tune_interpreter() -> None:
    # A query waits this long for the GIL, several times over, while a source is at work.
    sys.setswitchinterval(0.0002)
    # Else numpy, which sqlite-utils loads too, starts threads that only spin.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Folds make many objects and no cycles; the default would scan them all again and again.
    gc.set_threshold(50_000, 20, 100)
    # Left alone, glibc keeps a heap for each thread, and the large buffers that each once needed.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 2)
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)
