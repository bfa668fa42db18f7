"""The server's process: its descriptors, its project and its daemon."""

import contextlib
import fcntl
import os
import signal
import threading
from pathlib import Path

from loregraph.clients.mcp.projects import Projects
from loregraph.events.requests.verb import ToolSet
from loregraph.events.support.errors import LoregraphError


def serve(folder: Path, timeout_s: float, tool_set: ToolSet) -> None:
    """Returns when the client closes our input, as it does by dying."""
    requests, replies = _take_pipes()
    if threading.current_thread() is threading.main_thread():
        # A thread blocked on input would otherwise outlast Ctrl-C.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    projects = Projects(folder, timeout_s)
    threading.Thread(target=_start_daemon, args=[projects], daemon=True).start()
    # The SDK is slow to load, and the first index makes headway meanwhile.
    from loregraph.clients.mcp.server import run

    run(projects, tool_set, requests, replies)


def _take_pipes() -> tuple[int, int]:
    """Move the protocol to descriptors that no library prints to and no child inherits.

    The SDK does this too, but only after its imports and until it stops serving.
    """
    requests, replies = (fcntl.fcntl(standard, fcntl.F_DUPFD_CLOEXEC, 3) for standard in (0, 1))
    # If standard error was closed, this takes its number and so stands in for it.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if nothing > 2:
        os.close(nothing)
    return requests, replies


def _start_daemon(projects: Projects) -> None:
    # Outside a repository there is nothing to start. Any other failure recurs in the first call.
    with contextlib.suppress(LoregraphError, OSError), projects.client(None) as lore:
        lore.status()
