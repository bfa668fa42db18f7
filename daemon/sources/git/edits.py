"""Which files of each checkout differ from its HEAD. This is never logged."""

import contextlib
import os

from loregraph.daemon.core.bulk_masking import with_masked_keys
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git, GitFailed, decode_name
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.support.files import signature
from loregraph.events.support.paths import UA_FOLDERS, Project
from loregraph.events.types.fields import Mask
from loregraph.projections.search.documents import is_ours

# `git status` only reads the index under GIT_OPTIONAL_LOCKS=0; `git diff` would rewrite it.
_STATUS = "status --porcelain=v1 -z --no-renames --untracked-files=all --ignore-submodules=all"
_OTHER_TOOLS = tuple(f"{folder}/" for folder in UA_FOLDERS)


class Edits(Source):
    name = "edits"
    follows = (Folders,)
    watches = {"git": ("HEAD", "index"), "refs": ("*",), "tree": ("*",)}
    pace = Pace(settle_s=0.05, rest_s=0.5)

    def __init__(self, worktrees: Worktrees) -> None:
        self._worktrees = worktrees
        self.version = 0
        """Rises whenever an edited file may have changed."""
        self.fingerprint = 0
        """Of all that is uncommitted, staged or not. It is 0 while nothing is."""
        self.paths: dict[str, frozenset[str]] = {}
        """By checkout; one that git could not read is absent."""
        self.untracked_since: dict[str, frozenset[str]] = {}
        """Removed from the index and now ignored: on disk, but no longer the project's."""

    def as_stored(self, checkout: str, mask: Mask) -> dict[str, str]:
        """Each edited path as the log spells it, with its spelling on disk."""
        paths = self.paths.get(checkout, frozenset())
        return with_masked_keys({path: path for path in paths}, mask)

    def scan(self) -> None:
        found, removed, marks = {}, {}, list[object]()
        for project in self._worktrees.all():
            # The git source reports a checkout that is broken.
            with contextlib.suppress(GitFailed):
                git = Git(project.root)
                entries = git.entries(_STATUS)
                unedited = _only_filtered(git, project, entries)
                entries = [entry for entry in entries if entry not in unedited]
                # The last entry counts: `??` follows `D ` if the file is there and not ignored.
                states = {decode_name(entry[3:]): entry[:2] for entry in entries}
                found[project.checkout] = frozenset(filter(_is_the_projects, states))
                removed[project.checkout] = frozenset(p for p in states if states[p] == b"D ")
                if edited := sorted(found[project.checkout]):
                    files = (project.git_dir / "index", *(project.root / p for p in edited))
                    marks += (*edited, *map(signature, files))
        former, self.paths, self.untracked_since = self.paths, found, removed
        self.version += former != found or any(former.values())
        self.fingerprint = hash(tuple(marks)) % 2**32 + 1 if marks else 0


def _only_filtered(git: Git, project: Project, entries: list[bytes]) -> set[bytes]:
    """The entries of files that git has only just checked out through a filter, as for LFS.

    It compares a file that is from the same second as the index, and without the filter it differs.
    """
    if not git.filters:
        return set()
    paths = []
    for path in (entry[3:] for entry in entries if entry.startswith(b" M")):
        with contextlib.suppress(OSError):
            indexed = (project.git_dir / "index").stat().st_mtime
            if int(indexed) <= (project.root / os.fsdecode(path)).lstat().st_mtime <= indexed:
                paths.append(path)
    if not paths:
        return set()
    said = git.entries("check-attr -z --stdin filter", stdin=b"\0".join(paths))
    named = zip(said[::3], map(os.fsdecode, said[2::3]), strict=False)
    return {b" M " + path for path, name in named if name in git.filters}


def _is_the_projects(path: str) -> bool:
    """A path that ends in a slash is a repository inside this one."""
    return not (is_ours(path) or path.startswith(_OTHER_TOOLS) or path.endswith("/"))
