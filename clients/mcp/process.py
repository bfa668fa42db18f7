"""The server's process and its descriptors."""

import fcntl
import os
from pathlib import Path

from loregraph.clients.mcp.channel import Channel
from loregraph.events.requests.verb import ToolSet


def serve(folder: Path, timeout_s: float, tool_set: ToolSet) -> None:
    """Returns when the client closes our input, as it does by dying."""
    channel = Channel(*_take_pipes())
    # Imported only now, so that nothing can print into the protocol while it loads.
    from loregraph.clients.mcp.server import Server

    Server(channel, folder, timeout_s, tool_set).run()


def _take_pipes() -> tuple[int, int]:
    """Move the protocol to descriptors that no library prints to and no child inherits."""
    requests, replies = (fcntl.fcntl(standard, fcntl.F_DUPFD_CLOEXEC, 3) for standard in (0, 1))
    # If standard error was closed, this takes its number and so stands in for it.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if nothing > 2:
        os.close(nothing)
    return requests, replies
