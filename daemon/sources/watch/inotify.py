"""One inotify watch for each chosen folder, all on one descriptor.

watchdog's observers would start a thread for each folder or, if recursive, watch git's objects
and every ignored folder, so this uses the layer beneath them.
"""

import contextlib
import os
import threading
import warnings
from pathlib import Path

from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyConstants,
    InotifyEvent,
    InotifyFD,
    Mask,
    WatchDescriptor,
)

from loregraph.daemon.sources.watch.backends import OnChange

# Reads and attribute changes are left out, so that looking at a file wakes nothing.
_CHANGES = Mask(
    InotifyConstants.IN_CREATE
    | InotifyConstants.IN_DELETE
    | InotifyConstants.IN_MODIFY
    | InotifyConstants.IN_MOVED_FROM
    | InotifyConstants.IN_MOVED_TO
    | InotifyConstants.IN_DONT_FOLLOW
)
_FLUSH_TIMEOUT_S = 0.2

# A renamed folder keeps its watch, and we add our callback to it again under the new name.
warnings.filterwarnings("ignore", "Callback with id", RuntimeWarning)


class InotifyBackend:
    def __init__(self, on_change: OnChange, scratch: Path) -> None:
        self._on_change = on_change
        self._inotify = InotifyFD()
        self._inotify.start()
        self._id = CallbackId(id(self))
        self._folders: dict[WatchDescriptor, str] = {}
        self._watches: dict[str, tuple[WatchDescriptor, int]] = {}
        self._lock = threading.Lock()
        self._flushing = threading.Lock()
        self._flushed = threading.Event()
        self._cookie = scratch
        mask = Mask(InotifyConstants.IN_ATTRIB)
        try:
            self._cookie_watch = self._inotify.add_callback(
                os.fsencode(scratch), mask, self, self._id
            )
        except OSError:
            self.close()
            raise

    def watch(self, folder: str) -> None:
        inode = os.lstat(folder).st_ino
        with self._lock:
            descriptor, watched_inode = self._watches.get(folder, (None, None))
            if watched_inode == inode and descriptor and self._folders.get(descriptor) == folder:
                return
            descriptor = self._inotify.add_callback(os.fsencode(folder), _CHANGES, self, self._id)
            self._folders[descriptor] = folder
            self._watches[folder] = (descriptor, inode)

    def keep_only(self, folders: set[str]) -> None:
        with self._lock:
            self._watches = {f: watch for f, watch in self._watches.items() if f in folders}
            needed = {descriptor for descriptor, _ in self._watches.values()}
            unneeded = self._folders.keys() - needed
            for descriptor in unneeded:
                del self._folders[descriptor]
            self._inotify.remove_callbacks([(descriptor, self._id) for descriptor in unneeded])

    def flush(self) -> None:
        # One descriptor delivers in order: once our own touch is back, so is all before it.
        with self._flushing, contextlib.suppress(OSError):
            self._flushed.clear()
            os.utime(self._cookie)
            self._flushed.wait(_FLUSH_TIMEOUT_S)

    def close(self) -> None:
        self._inotify.stop()

    def on_event(self, event: InotifyEvent) -> None:
        if event.wd == self._cookie_watch:
            self._flushed.set()
            return
        with self._lock:
            folder = self._folders.get(event.wd)
        if folder is not None:
            self._on_change(folder, os.fsdecode(event.name), event.is_directory)

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        with self._lock:
            self._folders.pop(wd, None)

    def on_queue_overflow(self) -> None:
        pass

    def on_events_lost(self) -> None:
        self._on_change(None, "", False)
