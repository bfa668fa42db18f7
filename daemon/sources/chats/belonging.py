"""Whether the folder in which a chat began is this repository's, and of which checkout.

Lying below a checkout is not enough: it may be another project's clone, or have been one.
"""

import os
import re
from pathlib import Path

from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project, is_in

# As in `.claude/worktrees/NAME` and `.worktrees/NAME`. git keeps no trace of one that is removed.
_WORKTREES = re.compile(r"/(?:\.[^/]+/|\.)?worktrees/")
_GLOB_MARK = re.compile(r"[*?\[\\]")
_SUBMODULE = b"160000 "


class Belonging:
    def __init__(self, worktrees: Worktrees) -> None:
        self._worktrees = worktrees
        self._in_history: dict[str, bool] = {}

    def checkout_of(self, folder: str, checkouts: list[Project]) -> str | None:
        """None unless it can be shown to be ours."""
        around = [project for project in checkouts if is_in(folder, [project.root])]
        # A worktree may lie inside another checkout.
        project = max(around, key=lambda one: one.root, default=None)
        try:
            return project.checkout if project and self._is_of(project.root, folder) else None
        except (OSError, LoregraphError):
            return None

    def _is_of(self, root: Path, folder: str) -> bool:
        below = [one for one in (Path(folder), *Path(folder).parents) if root in one.parents]
        if not below:
            return True
        if any(os.path.lexists(one / ".git") for one in below):
            return False
        if os.path.isdir(folder):
            return bool(os.listdir(folder)) or not _is_submodule(root, folder)
        if is_in(folder, [one for one in self._worktrees.recorded() if one in below]):
            return True
        if place := _WORKTREES.search(folder, len(str(root))):
            return self._is_of(root, folder[: place.start()])
        if folder not in self._in_history:
            self._in_history[folder] = _had_files(root, folder)
        return self._in_history[folder]


def _is_submodule(root: Path, folder: str) -> bool:
    """One that is not checked out is an empty folder."""
    path = os.path.relpath(folder, root)
    entries = Git(root).entries("ls-files -z --stage", "--", f":(literal){path}")
    return any(e.startswith(_SUBMODULE) and e.endswith(os.fsencode(f"\t{path}")) for e in entries)


def _had_files(root: Path, folder: str) -> bool:
    # A literal path would also match a submodule of that name.
    path = _GLOB_MARK.sub(r"\\\g<0>", os.path.relpath(folder, root))
    command = "rev-list -1 --full-history --ignore-missing --branches HEAD"
    return bool(Git(root).run(command, "--", f":(glob){path}/**"))
