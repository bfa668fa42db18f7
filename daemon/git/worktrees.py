"""The checkouts of one repository."""

import contextlib
from pathlib import Path

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project, find_project, follow_pointer, project_at


class Worktrees:
    def __init__(self, first: Project) -> None:
        self.common_dir = first.common_dir
        self._first = first
        # A submodule's git directory is not inside its checkout, which we learn when it asks.
        self._main_root = self.common_dir.parent if first.checkout else first.root

    def recorded(self) -> list[Path]:
        """The roots that git knows of, though they may have been deleted. The main one first."""
        roots = [self._main_root]
        for pointer in sorted(self.common_dir.glob("worktrees/*/gitdir")):
            with contextlib.suppress(OSError, ValueError):
                roots.append(follow_pointer(pointer).parent)
        return list(dict.fromkeys(roots))

    def all(self) -> list[Project]:
        """The checkouts that are on disk, the main one first."""
        found = map(project_at, self.recorded())
        return [project for project in found if project and project.common_dir == self.common_dir]

    def main(self) -> Project:
        """Or else any that is left."""
        return next(iter(self.all()), self._first)

    def asking(self, cwd: str | None) -> Project:
        """The checkout that a request came from."""
        if cwd is None:
            return self.main()
        if "\0" in cwd or not Path(cwd).is_absolute():
            raise LoregraphError("bad_request", "`cwd` must be an absolute path.")
        project = find_project(cwd)
        if project.common_dir != self.common_dir:
            raise LoregraphError(
                "wrong_repository", f"{cwd} is not in this daemon's repository, {self.common_dir}."
            )
        if not project.checkout:
            self._main_root = project.root
        return project
