"""The daemon at rest. It keeps the sockets and the watches, and waits for a reason to wake."""

import contextlib
import errno
import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future

from loregraph.daemon.core.server import Respond
from loregraph.daemon.core.worker import Pace, Stopping, Worker, rescan_delay_s
from loregraph.daemon.post import Post
from loregraph.daemon.rest.handover import Handover
from loregraph.daemon.rest.marks import CHATS, SETTINGS, Marks
from loregraph.daemon.sources.watch.backends import Backend
from loregraph.daemon.sources.watch.opening import open_backend
from loregraph.events.replies import DaemonState
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.wire import frames

# Long enough for a repository that is being deleted to lose its store first.
_SETTLE_S = 0.2
# Other repositories' chats may change all day, which must cost only this share of a core.
_CHATS_COST_RATIO = 200
_CHATS_SOONEST_S = 0.5


class Watcher:
    def __init__(self, post: Post, handover: Handover) -> None:
        self.awake: Future[Respond | None] = Future()
        """The requests that came wait for this. None: they are to be sent again."""
        self._post, self._handover = post, handover
        self._marks, self._is_polling = Marks(handover.outlook), handover.is_polling
        self._backend: Backend | None = None
        self._began, self._program = time.monotonic(), _loaded_files()
        self._hinted, self._hinting = set[str](), threading.Lock()
        self._chats_delay_s = _CHATS_SOONEST_S
        self._timer, self._hints, self._chats = (
            Worker(name, Pace(_SETTLE_S)) for name in ("rescan", "hints", "chats")
        )
        self._looks = {
            self._timer: self._rescan,
            self._hints: self._follow_hints,
            self._chats: self._look_at_chats,
        }

    @property
    def is_outdated(self) -> bool:
        """The installation has changed, so what is loaded now might not fit what was before."""
        return any(signature(file) != mark for file, mark in self._program.items())

    def wait(self) -> bool:
        """False if the daemon is to end."""
        server = self._post.open(resting=True)
        self._watch(self._handover.outlook.folders)
        for worker, look in self._looks.items():
            worker.run_within(0)
            worker.start(functools.partial(self._wake_unless, look), self._timer_s)
        try:
            server.serve(self.respond, lambda: self._handover.announcement, self._is_needed)
        finally:
            for worker in self._looks:
                worker.stop()
            # Closing inotify waits for the kernel, and so would the request that woke us.
            threading.Thread(target=self._stop_watching, daemon=True).start()
        if not self._post.is_needed():
            server.stop()
        return not server.is_stopping

    def respond(self, frame: bytes) -> bytes:
        msgpack, pid = frames.is_msgpack(frame), os.getpid()
        with contextlib.suppress(LoregraphError):
            envelope = frames.decode_request(frame)
            if envelope.op == "shutdown" and envelope.args in ({}, {"pid": pid}):
                self._post.stop()
                return frames.encode_reply(DaemonState(running=False, pid=pid), msgpack=msgpack)
        self._post.server.interrupt()
        respond = self.awake.result()
        return respond(frame) if respond else frames.encode_reply(Stopping(), msgpack=msgpack)

    def _is_needed(self) -> bool:
        # Those of the daemon that this process was.
        with contextlib.suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
        is_over = time.monotonic() - self._began > self._handover.exit_in_s
        return self._post.is_needed() and not (is_over and self._post.may_exit())

    def _timer_s(self, cost_s: float) -> float:
        return rescan_delay_s(cost_s, self._handover.rescan_s, is_polling=self._is_polling)

    def _wake_unless(self, is_unchanged: Callable[[], bool]) -> None:
        """What cannot be looked at here is left to the sources, which say what is wrong."""
        with contextlib.suppress(Exception):
            if is_unchanged():
                return
        self._post.server.interrupt()

    def _are_unchanged(self, names: Iterable[str]) -> bool:
        return all(self._marks.of(name) == self._handover.marks[name] for name in names)

    def _rescan(self) -> bool:
        return self._are_unchanged([*self._handover.outlook.folders, SETTINGS])

    def _follow_hints(self) -> bool:
        with self._hinting:
            hinted, self._hinted = self._hinted, set()
        return self._are_unchanged(hinted)

    def _look_at_chats(self) -> bool:
        began_s = time.thread_time()
        self._watch(self._marks.chat_folders())
        is_unchanged = self._are_unchanged([CHATS])
        cost_s = time.thread_time() - began_s
        self._chats_delay_s = max(_CHATS_COST_RATIO * cost_s, _CHATS_SOONEST_S)
        return is_unchanged

    def _on_change(self, folder: str | None, name: str, is_folder: bool) -> None:
        if folder is None:
            self._timer.request()
        if folder is None or folder not in self._handover.outlook.folders:
            self._chats.run_within(self._chats_delay_s)
        elif self._marks.counts(folder, name + "/" * is_folder):
            with self._hinting:
                self._hinted.add(folder)
            self._hints.request()

    def _watch(self, folders: Iterable[str]) -> None:
        for folder in filter(os.path.isdir, () if self._is_polling else folders):
            try:
                self._backend = self._backend or open_backend(self._on_change, self._post.lock_file)
                self._backend.watch(folder)
            except OSError as error:
                if not self._backend or error.errno in (errno.ENOSPC, errno.EMFILE, errno.ENOMEM):
                    self._is_polling = True
                    self._timer.request()
                    return

    def _stop_watching(self) -> None:
        with self._chats.running:
            if self._backend:
                self._backend.close()


def _loaded_files() -> dict[str, object]:
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return {file: signature(file) for file in files if file}
