"""The user's daemons, of whichever repository. An entry proves nothing: only the lock does."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import look_for_daemon
from loregraph.events.wire.sockets import short_name, users_file, users_files


class _Written(msgspec.Struct):
    pid: int
    root: bytes
    git_dir: bytes
    common_dir: bytes


class Entry:
    def __init__(self, project: Project) -> None:
        folders = map(os.fsencode, (project.root, project.git_dir, project.common_dir))
        self._content = msgspec.msgpack.encode(_Written(os.getpid(), *folders))
        self._path = users_file(f"{short_name(project.store.path)}.daemon")

    def keep(self) -> None:
        if not self._is_ours():
            with contextlib.suppress(OSError):
                self._path.write_bytes(self._content)

    def remove(self) -> None:
        if self._is_ours():
            self._path.unlink(missing_ok=True)

    def _is_ours(self) -> bool:
        with contextlib.suppress(OSError):
            return self._path.read_bytes() == self._content
        return False


def listed() -> Iterator[tuple[Project, int]]:
    """With each one's pid. It drops the entries of those that were killed."""
    for path in users_files("*.daemon"):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            entry = msgspec.msgpack.decode(path.read_bytes(), type=_Written)
            folders = (entry.root, entry.git_dir, entry.common_dir)
            project = Project(*(Path(os.fsdecode(folder)) for folder in folders))
            if look_for_daemon(project.store)[0]:
                yield project, entry.pid
            else:
                path.unlink()
