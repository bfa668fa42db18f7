"""Sources of file events."""

import os
from collections.abc import Callable
from typing import Protocol

# Called with a folder, the name in it that changed and whether that is a folder; or with
# (None, "", False) when events were lost.
OnChange = Callable[[str | None, str, bool], None]

PASSING = {"git": (".lock", "loregraph/"), "refs": (".lock",), "data": (".tmp",)}
"""By zone, the endings of files on their way to another name, and our own store."""


class Backend(Protocol):
    def watch(self, folder: str) -> None:
        """Report changes to the folder's own entries. Raises OSError at the system's limit."""

    def keep_only(self, folders: set[str]) -> None: ...

    def flush(self) -> None:
        """Return once earlier changes have been reported, where the system can tell."""

    def close(self) -> None: ...


class RecursiveBackend:
    """For FSEvents, where a whole tree costs one watch. Unwatched folders are filtered later."""

    def __init__(self, on_change: OnChange) -> None:
        from watchdog import events, observers
        from watchdog.observers.api import ObservedWatch

        class Handler(events.FileSystemEventHandler):
            def on_any_event(self, event: events.FileSystemEvent) -> None:
                if event.event_type in ("created", "deleted", "moved") or (
                    event.event_type == "modified" and not event.is_directory
                ):
                    for path in filter(None, (event.src_path, event.dest_path)):
                        folder, name = os.path.split(os.fsdecode(path))
                        on_change(folder, name, event.is_directory)

        self._handler = Handler()
        self._roots: dict[str, ObservedWatch] = {}
        self._observer = observers.Observer()
        self._observer.start()

    def watch(self, folder: str) -> None:
        # An emitter stops for good when its root is moved or deleted, though it be made again.
        if (known := self._roots.get(folder)) and not self._is_alive(known):
            self._observer.unschedule(self._roots.pop(folder))
        if not any(f"{folder}/".startswith(f"{root}/") for root in self._roots):
            self._roots[folder] = self._observer.schedule(self._handler, folder, recursive=True)

    def keep_only(self, folders: set[str]) -> None:
        for root in self._roots.keys() - folders:
            self._observer.unschedule(self._roots.pop(root))

    def flush(self) -> None:
        pass

    def close(self) -> None:
        self._observer.stop()

    def _is_alive(self, watch: object) -> bool:
        emitters = self._observer.emitters
        return any(each.watch == watch and each.should_keep_running() for each in emitters)
