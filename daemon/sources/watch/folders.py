"""Walks the checkouts to place watches and find chat folders, never entering an ignored one."""

import contextlib
import errno
import logging
import os
from collections.abc import Iterable
from pathlib import Path

from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.source import Source, Zone
from loregraph.daemon.core.startup import Startup
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.watch.backends import PASSING, Backend
from loregraph.daemon.sources.watch.opening import open_backend
from loregraph.events.replies import Problem
from loregraph.events.support.paths import (
    CCKMS_FOLDER,
    CCKMS_PARTS,
    CHANGES_FOLDER,
    EXPORT_FOLDER,
    UA_FOLDERS,
    Project,
    Store,
    real_path,
    stays_inside,
)

logger = logging.getLogger(__name__)


class Folders(Source):
    name = "folders"
    watches = {
        "git": ("*/", "gitdir", "commondir"),
        "refs": ("*/",),
        "tree": ("*/", ".gitignore", ".data", ".specstory", ".git"),
        "chats": ("*/",),
        "data": ("*/",),
    }
    pace = Pace(settle_s=0.03, rest_s=0.2)
    scans_at_start = True

    def __init__(
        self, worktrees: Worktrees, scheduler: Scheduler, store: Store, startup: Startup
    ) -> None:
        self.histories: list[tuple[Project, str]] | None = None
        self._worktrees, self._scheduler = worktrees, scheduler
        self._scratch = store.lock
        self._is_served = startup.is_served
        self._fault: str | None = None
        self._backend: Backend | None = None
        self._zones: dict[str, Zone] = {}
        self._walked: set[str] = set()
        self._inside: dict[str, Zone] = {}

    @property
    def mode(self) -> str:
        if self._scheduler.is_polling:
            return "polling"
        return "starting" if self.histories is None else "events"

    def of_the_repository(self) -> dict[str, Zone]:
        """Those of git and the checkouts, as of the last scan."""
        return self._inside

    def look(self, project: Project) -> None:
        # Only commits change a served mirror, and the look at HEAD finds those.
        if (backend := self._backend) and not self._is_served:
            backend.flush()

    def problems(self, checkout: str) -> Iterable[Problem]:
        advice = "Raise the fs.inotify limits with sysctl, then restart the daemon."
        message = f"Polling for changes: {self._fault}. {advice}"
        return [Problem(str(self._worktrees.common_dir), message)] if self._fault else []

    def close(self) -> None:
        backend, self._backend = self._backend, None
        if backend:
            backend.close()

    def scan(self) -> None:
        former, self._walked = self._walked, set()
        self._walk_git_dirs()
        histories = [
            (project, history)
            for project in self._worktrees.all()
            for history in self._walk_checkout(project)
        ]
        self._inside = {folder: self._zones[folder] for folder in self._walked}
        for folder in self._scheduler.outside_folders():
            self._enter(folder, "chats")
        self._zones = {folder: self._zones[folder] for folder in self._walked}
        if self._backend:
            self._backend.keep_only(self._walked)
        changed, self.histories = histories != self.histories, histories
        # A folder may have been written to before its watch was there.
        if changed or former != self._walked:
            self._scheduler.files_may_have_changed(but=self)

    def _on_change(self, folder: str | None, name: str, is_folder: bool) -> None:
        name += "/" * is_folder
        if folder is None:
            self._scheduler.files_may_have_changed()
        elif (zone := self._zones.get(folder)) and not name.endswith(PASSING.get(zone, ())):
            self._scheduler.file_changed(zone, name)

    def _walk_git_dirs(self) -> None:
        common = str(self._worktrees.common_dir)
        self._enter(common, "git")
        for git_dir in (common, *self._enter(f"{common}/worktrees", "git")):
            self._enter(git_dir, "git")
            self._walk_all(f"{git_dir}/reftable", "refs")
        self._enter(f"{common}/refs", "refs")
        for kind in ("heads", "remotes", "tags", "notes", "entire"):
            self._walk_all(f"{common}/refs/{kind}", "refs")

    def _walk_checkout(self, project: Project) -> list[str]:
        histories = []
        level = [str(project.root)]
        while level:
            below = []
            for folder in level:
                below += self._enter(folder, "tree")
                if os.path.isdir(specstory := f"{folder}/.specstory"):
                    histories.append(f"{specstory}/history")
            level = _not_ignored(project, [folder for folder in below if _is_ordinary(folder)])
        # Whether or not git ignores them, and last, as a link may lead to an ordinary folder.
        for history in histories:
            self._watch_real(project, os.path.dirname(history), "chats", deep=False)
            self._watch_real(project, history, "chats", deep=True)
        for path in (".data", EXPORT_FOLDER, CHANGES_FOLDER, *UA_FOLDERS):
            self._watch_real(project, f"{project.root}/{path}", "data", deep=False)
        store = f"{project.root}/{CCKMS_FOLDER}"
        self._watch_real(project, os.path.dirname(store), "tree", deep=False)
        self._watch_real(project, store, "data", deep=False)
        for part in CCKMS_PARTS:
            self._watch_real(project, f"{store}/{part}", "data", deep=True)
        return histories

    def _watch_real(self, project: Project, folder: str, zone: Zone, *, deep: bool) -> None:
        """Watch a folder, or the one that it links to if that is in the checkout."""
        real = real_path(Path(folder))
        if real and real != project.root and stays_inside(project.root, real):
            (self._walk_all if deep else self._enter)(str(real), zone)

    def _walk_all(self, top: str, zone: Zone) -> None:
        stack = [top]
        while stack:
            stack += self._enter(stack.pop(), zone)

    def _enter(self, folder: str, zone: Zone) -> list[str]:
        """Watch a folder and then list its subfolders, in that order so that none is missed."""
        if os.path.islink(folder) or not os.path.isdir(folder):
            return []
        if zone != "tree" or folder not in self._zones:
            self._zones[folder] = zone
        self._walked.add(folder)
        self._watch(folder)
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            return sorted(entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
        return []

    def _watch(self, folder: str) -> None:
        if self._scheduler.is_polling:
            return
        try:
            self._backend = self._backend or open_backend(self._on_change, self._scratch)
            self._backend.watch(folder)
        except OSError as error:
            if self._backend and error.errno not in (errno.ENOSPC, errno.EMFILE, errno.ENOMEM):
                return  # The folder went away, or is not ours to read.
            self._fault, self._scheduler.is_polling = str(error.strerror or error), True
            logger.warning("Polling: %s", self._fault)
            # Give the watches back: other programs have run out too.
            self.close()


def _is_ordinary(folder: str) -> bool:
    """False for git's folder, the chats', and a submodule or other repository inside this one."""
    return not (folder.endswith(("/.git", "/.specstory")) or os.path.lexists(f"{folder}/.git"))


def _not_ignored(project: Project, folders: list[str]) -> list[str]:
    # "./" keeps a name that starts with a colon from being read as pathspec magic.
    start = len(str(project.root))
    names = {os.fsencode(f".{folder[start:]}"): folder for folder in folders}
    if not names:
        return []
    try:
        command, asked = "check-ignore --no-index -z --stdin", b"\0".join(names)
        ignored = set(Git(project.root).entries(command, stdin=asked, fine=(0, 1)))
    except GitFailed:
        # One of them was just replaced by a link, which brings another walk; or git is broken.
        return folders if len(folders) < 1000 else []
    return [folder for name, folder in names.items() if name not in ignored]
