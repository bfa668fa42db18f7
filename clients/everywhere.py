"""`daemon status --all` and `daemon stop --all`, which need no repository."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from loregraph.clients.client.connection import Connection
from loregraph.events.replies import Daemons, ListedDaemon
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project
from loregraph.events.wire import roster
from loregraph.events.wire.model_line import Line, Order, Outcome, model_sockets

_AT_ONCE = 16


def all_daemons(timeout_s: float, *, stop: bool) -> Daemons:
    """Those that were started with this home. One that is stuck holds up no other."""

    def visit(project: Project, pid: int) -> ListedDaemon | None:
        # The checkout that it started in may have gone.
        with contextlib.closing(Connection(project, None, timeout_s)) as connection:
            try:
                if (found := connection.running_daemon()) is None or found.pid != pid:
                    return None
                if stop:
                    connection.stop(found)
            except LoregraphError as error:
                return ListedDaemon(_shown(project.root), pid, "stuck", error.message)
        state = "stopped" if stop else "resting" if found.resting else "awake"
        return ListedDaemon(_shown(project.root), pid, state)

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        visits = [threads.submit(visit, *entry) for entry in roster.listed()]
    daemons = sorted(filter(None, (one.result() for one in visits)), key=lambda one: one.root)
    models = [pid for path in model_sockets() if (pid := _model_process(path, timeout_s, stop))]
    is_ok = all(one.state != "stuck" for one in daemons)
    return Daemons(is_ok, any(one.state != "stopped" for one in daemons), daemons, models)


def _model_process(path: Path, timeout_s: float, stop: bool) -> int | None:
    pid = None
    with contextlib.suppress(OSError), contextlib.closing(Line.to(path, timeout_s)) as line:
        line.send(Order("pid"))
        pid = line.receive(Outcome, timeout_s).pid
        if stop:
            line.send(Order("stop"))
            line.receive(Outcome, timeout_s)  # It hangs up as it ends.
    return pid


def _shown(root: Path) -> str:
    return str(root).encode(errors="replace").decode()
