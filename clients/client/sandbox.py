"""Tells a sandbox from a daemon that is slow, as ZeroMQ only goes on trying in silence."""

import os
import socket

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Store

_REMEDY = (
    "Use loregraph's MCP tools, or run the command outside the sandbox: in Codex, ask for "
    "escalated permissions."
)


def check_socket(endpoint: str, *, must_exist: bool) -> bool:
    """Whether it can be reached. Raises if waiting would not help."""
    path = endpoint.removeprefix("ipc://")
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            probe.connect(path)
    except PermissionError as error:
        raise _sandboxed(f"This process may not connect to a socket ({error.strerror})") from error
    except OSError as error:
        if must_exist and isinstance(error, FileNotFoundError):
            raise _sandboxed(f"The daemon runs, but its socket {path} is not here") from error
        return False
    return True


def check_start(store: Store) -> None:
    """Raises if a daemon that this process starts could not serve it."""
    folder = store.path if store.path.is_dir() else store.path.parent
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        raise _sandboxed(f"No daemon runs, and none can start while {folder} is read-only")
    # A sandbox refuses before it looks for the file.
    check_socket(f"{os.devnull}/none", must_exist=False)


def _sandboxed(cause: str) -> LoregraphError:
    return LoregraphError("forbidden", f"{cause}, as happens in an agent's sandbox. {_REMEDY}")
