"""Somebody waits for an `init` or an `import`, so none of their repositories embeds meanwhile."""

import contextlib
import fcntl
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from loregraph.events.wire.sockets import users_file, users_files


@contextlib.contextmanager
def right_of_way() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            # A file for each taker, so that none waits for another.
            path = users_file(f"{os.getpid()}.{threading.get_ident()}.awaited")
            fcntl.flock(stack.enter_context(open(path, "wb")), fcntl.LOCK_EX)
            stack.callback(path.unlink, missing_ok=True)
        yield


def is_right_of_way_taken(*, anywhere: bool) -> bool:
    return any(map(_is_held, users_files("*.awaited" if anywhere else f"{os.getpid()}.*.awaited")))


def _is_held(path: Path) -> bool:
    """The file of a daemon that was killed is not."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
