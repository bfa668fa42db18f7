"""From taking the writer lock to letting it go."""

import contextlib
import ctypes
import gc
import importlib
import logging
import os
import sys
from typing import TYPE_CHECKING, Any

from loregraph.daemon.core.diagnostics import start_logging
from loregraph.daemon.post import Options, Post
from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import WriterLock

if TYPE_CHECKING:
    from loregraph.daemon.rest.watcher import Watcher

logger = logging.getLogger(__name__)

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
# About 100 files.
_LARGE_INDEX_BYTES = 10_000


def run(project: Project, lock: WriterLock, options: Options, handover: int | None) -> None:
    """Serve until stopped. The lock goes with the process."""
    _tune_interpreter()
    start_logging(project.store, also_stderr=not options.detached)
    if is_new := not project.store.log.exists():
        _load_sqlite_utils()
    post = Post(project, lock, options)
    try:
        if handover is None:
            if is_new:
                _start_parsers(project)
            _serve(post, None)
        else:
            _rest(post, handover)
    finally:
        post.leave()


def _serve(post: Post, watcher: "Watcher | None") -> None:
    from loregraph.projections.snapshot_file import SNAPSHOT_NAME, read_ahead

    read_ahead(post.project.store.cache / SNAPSHOT_NAME)
    # A start makes no garbage. It is switched on again once the state is loaded.
    gc.disable()
    from loregraph.daemon.serving import serve

    serve(post, watcher.awake.set_result if watcher else None)


def _rest(post: Post, descriptor: int) -> None:
    from loregraph.daemon.rest.handover import take
    from loregraph.daemon.rest.watcher import Watcher

    if (handover := take(descriptor)) is None:
        _serve(post, None)
        return
    # Our own modules take little memory, and a fifth of the time that waking may.
    importlib.import_module("loregraph.daemon.serving")
    watcher = Watcher(post, handover)
    try:
        if watcher.wait() and not watcher.is_outdated:
            if handover.uses_models:
                from loregraph.daemon.services.embedding.shared import start_early

                start_early()
            # In this same interpreter, so that no connection is broken.
            _serve(post, watcher)
            return
    finally:
        if not watcher.awake.done():
            post.withdraw()
            watcher.awake.set_result(None)
            post.server.drain(watcher.respond)
            post.server.close()
    post.start_anew(post.project.root, None)
    post.announce_end()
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


def _start_parsers(project: Project) -> None:
    """If there are many files. The other cores have nothing to do while this process loads."""
    with contextlib.suppress(OSError):
        if (project.git_dir / "index").stat().st_size > _LARGE_INDEX_BYTES:
            from loregraph.daemon.core.pool import shared_pool

            shared_pool.start_with("loregraph.daemon.analysers.code.reader")


def _load_sqlite_utils() -> None:
    """Without two slow libraries that it loads only to know their types. No thread runs yet."""
    hidden: dict[str, Any] = dict.fromkeys({"numpy", "pandas"} - sys.modules.keys())
    sys.modules.update(hidden)
    try:
        importlib.import_module("sqlite_utils")
    finally:
        for name in hidden:
            del sys.modules[name]
