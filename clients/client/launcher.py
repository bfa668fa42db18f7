"""Starts the processes that write to a store: a daemon, or a repair."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable

import msgspec

from loregraph.clients.client.sandbox import check_start
from loregraph.events.replies import Repair
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import ALREADY_RUNNING_STATUS, Presence, look_for_daemon

_LOOK_EVERY_S = 0.002
# Without a snapshot, a start replays the whole log.
_START_PATIENCE_S = 300
_REPAIR_ATTEMPTS = 5


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a repository's own `loregraph` or `zmq` folder off the module path.
    return [sys.executable, "-P", "-m", module, *arguments]


def daemon_command(project: Project) -> list[str]:
    return module_command("loregraph.daemon", str(project.root))


def start_daemon(project: Project, *, is_kept: bool = False) -> Presence | None:
    """Where the new daemon listens; None if another one got there first."""
    check_start(project.store)
    with tempfile.TemporaryFile() as complaints:
        process = subprocess.Popen(
            [*daemon_command(project), "--detached", *["--kept"] * is_kept],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=complaints,
            start_new_session=True,
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
        )
        # Reaped whenever it ends, or a long-lived client would keep a zombie.
        reaper = threading.Thread(target=process.wait, daemon=True)
        reaper.start()
        deadline = time.monotonic() + _START_PATIENCE_S
        while reaper.is_alive():
            if (presence := look_for_daemon(project.store)[1]) and presence.pid == process.pid:
                return presence
            if time.monotonic() > deadline:
                raise LoregraphError(
                    "timeout", f"The daemon is still starting; see {project.store.daemon_log}."
                )
            reaper.join(_LOOK_EVERY_S)
        if process.returncode in (0, ALREADY_RUNNING_STATUS):
            return None
        complaints.seek(0)
        ending = f"The daemon ended at its start, with status {process.returncode}."
        raise failure_in(complaints.read(), ending)


def run_repair(project: Project, stop_daemon: Callable[[], object]) -> Repair | None:
    """None if the log is sound. The daemon is stopped only if it is not."""
    command = module_command("loregraph.daemon.repair", str(project.root))
    # Another client may start a daemon again before the repair has the lock.
    for _ in range(_REPAIR_ATTEMPTS):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode == 0:
            repair: Repair | None = msgspec.json.decode(done.stdout, type=Repair | None)
            return repair
        if done.returncode != ALREADY_RUNNING_STATUS:
            ending = f"The repair ended with status {done.returncode}. It is safe to run again."
            raise failure_in(done.stderr, ending)
        stop_daemon()
    raise LoregraphError(
        "busy", "A daemon keeps starting. Close the agents and viewers that use it, and try again."
    )


def failure_in(complaints: bytes, ending: str) -> LoregraphError:
    last_line = complaints.decode(errors="replace").strip().rpartition("\n")[2]
    code, _, message = last_line.partition(": ")
    if message and code.isidentifier() and code.islower():
        return LoregraphError(code, message)
    return LoregraphError("no_daemon", f"{ending} {last_line}".strip())
