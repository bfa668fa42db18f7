"""Chooses the source of file events."""

import sys
from pathlib import Path

from loregraph.daemon.sources.watch.backends import Backend, OnChange, RecursiveBackend


def open_backend(on_change: OnChange, scratch: Path) -> Backend:
    """`scratch` is a file of ours that may be touched."""
    if sys.platform == "linux":
        from loregraph.daemon.sources.watch.inotify import InotifyBackend

        return InotifyBackend(on_change, scratch)
    return RecursiveBackend(on_change)
