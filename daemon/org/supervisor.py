"""`org serve`: keeps a mirror of each repository current, and a daemon running on each mirror."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from loregraph.daemon.org.mirror import Mirror
from loregraph.daemon.org.served import SERVING
from loregraph.daemon.settings import load_settings
from loregraph.events.support.errors import bad_request, explain
from loregraph.events.support.paths import find_project

_TICK_S = 0.2
_THOROUGH_EVERY_S = 60.0
_RESTART_AFTER_S = 3.0
_STOP_PATIENCE_S = 30.0


class _Child:
    def __init__(self, mirror: Mirror, say: Callable[[str], None]) -> None:
        self.mirror, self.state = mirror, ""
        self.process: subprocess.Popen[str] | None = None
        self.not_before = 0.0
        self._say, self._fault = say, ""

    @property
    def is_indexing(self) -> bool:
        return self.process is not None and not self.state

    def start(self) -> None:
        command = [sys.executable, "-P", "-m", "loregraph.daemon", str(self.mirror.root)]
        self.state = ""
        self.process = process = subprocess.Popen(
            [*command, "--detached", "--served"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
        )
        threading.Thread(target=self._relay, args=(process,), daemon=True).start()

    def look_after(self, *, is_thorough: bool) -> None:
        """One repository's trouble stops no other."""
        if self.process is not None and (status := self.process.poll()) is not None:
            log = find_project(self.mirror.root).store.daemon_log
            self._tell(f"its daemon ended with status {status}, and starts again; see {log}")
            self.release()
            self.process, self.not_before = None, time.monotonic() + _RESTART_AFTER_S
        if self._fault and not is_thorough:
            return
        try:
            self.mirror.follow(is_thorough=is_thorough)
            self._fault = ""
        except Exception as cause:
            if (fault := explain(cause).message) != self._fault:
                self._fault = fault
                self._tell(fault)

    def release(self) -> None:
        """The daemon stops when its input ends, so also if this process is killed."""
        if self.process is not None and self.process.stdin:
            self.process.stdin.close()

    def _relay(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        with process.stdout as lines:
            for line in lines:
                self._tell(line.strip())
                self.state = line.strip()

    def _tell(self, news: str) -> None:
        self._say(f"{self.mirror.name}: {news}")


def serve(
    folders: Sequence[Path], say: Callable[[str], None], on_ready: Callable[[list[str]], None]
) -> None:
    """Until it is interrupted, or the user leaves the organisation."""
    children = [_Child(mirror, say) for mirror in _mirrors(folders)]
    _allow_many_pipes()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        for child in children:
            child.mirror.create()
        _supervise(children, on_ready)
    except KeyboardInterrupt:
        pass
    finally:
        _stop(children)


def _mirrors(folders: Sequence[Path]) -> list[Mirror]:
    by_name: dict[str, Mirror] = {}
    for mirror in map(Mirror, folders):
        if (first := by_name.setdefault(mirror.name, mirror)).source != mirror.source:
            raise bad_request(
                f"{first.source} and {mirror.source} are both {mirror.name}. Serve one, or tell "
                "them apart with `git config loregraph.name NAME`."
            )
    return list(by_name.values())


def _supervise(children: list[_Child], on_ready: Callable[[list[str]], None]) -> None:
    was_ready, thorough_due = False, time.monotonic() + _THOROUGH_EVERY_S
    while load_settings()[0].org is not None:
        if is_thorough := (now := time.monotonic()) > thorough_due:
            thorough_due = now + _THOROUGH_EVERY_S
        for child in children:
            child.look_after(is_thorough=is_thorough)
        # A first index takes a core or more, so only so many run at once.
        room = (os.cpu_count() or 1) - sum(child.is_indexing for child in children)
        for child in [c for c in children if not c.process and c.not_before <= now][: max(room, 0)]:
            child.start()
        if not was_ready and (was_ready := all(child.state == SERVING for child in children)):
            on_ready([child.mirror.name for child in children])
        time.sleep(5 * _TICK_S if was_ready else _TICK_S)


def _stop(children: list[_Child]) -> None:
    for child in children:
        child.release()
    deadline = time.monotonic() + _STOP_PATIENCE_S
    for process in filter(None, (child.process for child in children)):
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()


def _allow_many_pipes() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and soft < hard:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
