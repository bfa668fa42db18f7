"""What becomes of a chat in a checkout when its file goes, or git puts an older version there.

A memory outlasts its source, so it stays unless the user deleted that very file. One that only a
branch brought stays as long as a local branch or the default branch holds it.
"""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from loregraph.daemon.git.blobs import files_at
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.git.tips import tips_below
from loregraph.daemon.git.working_tree import is_ignored, stash_commits, tracked_in
from loregraph.daemon.settings import TeamSettings
from loregraph.events.support.paths import Project
from loregraph.events.types.observed import Cause

Fate = Literal["kept", "by_branch"] | Cause
_MOST_FORMER_TIPS = 100


class Loss(msgspec.Struct, frozen=True):
    """Files of one `.specstory/history` folder that went together."""

    folder: str
    paths: list[str]
    was_tracked: set[str]
    """Those that this checkout's HEAD ever had."""
    left: set[str]
    """The chats that were there with them, and still are."""
    read_ms: int
    """When the last of them was read."""
    took_all: bool | None = None
    """Of a loss long past, whether the log shows that no chat of the folder was left."""


def folder_of(path: str) -> str:
    return f"{path.partition('.specstory/history/')[0]}.specstory/history"


class Branches:
    """What git holds now. It remembers the branches' tips, so make one for each scan."""

    def __init__(self, git: Git, team: TeamSettings, as_stored: Callable[[str], str]) -> None:
        self._git, self._team, self._as_stored = git, team, as_stored

    def spelling(self, path: str) -> str:
        """As git has a path of which the log masks a part."""
        return self._masked.get(path, path) if "[" in path else path

    @functools.cached_property
    def _masked(self) -> dict[str, str]:
        chats = ":(glob)**/.specstory/history/**"
        paths = _paths_in_log(self._git, "--all", "--reflog", "--", chats)
        return {self._as_stored(path): path for path in paths}

    def holding(self, sizes: dict[str, int]) -> set[str]:
        """The paths that a local branch or the default branch has, at more than that size."""
        return _larger(self._git, self._local, sizes)

    def others_hold(self, sizes: dict[str, int]) -> set[str]:
        return _larger(self._git, self._remote, sizes)

    def stashed(self, sizes: dict[str, int]) -> set[str]:
        """As files that were not committed."""
        found: set[str] = set()
        for stash, head, *rest in stash_commits(self._git):
            found |= _larger(self._git, [stash, *rest], sizes) - _larger(self._git, [head], sizes)
        return found

    @functools.cached_property
    def _local(self) -> list[str]:
        return sorted({*tips_below(self._git, "refs/heads"), *self._team.default_tips(self._git)})

    @functools.cached_property
    def _remote(self) -> list[str]:
        return tips_below(self._git, "refs/remotes")


def fates_without_checkout(loss: Loss, branches: Branches) -> dict[str, Fate]:
    """A worktree that was made to look at somebody's branch leaves nothing behind."""
    if loss.took_all is False:
        return dict.fromkeys(loss.paths, "deleted")
    theirs = branches.others_hold(dict.fromkeys(loss.was_tracked, -1))
    held = branches.holding(dict.fromkeys(theirs, -1))
    return {
        path: "by_branch" if path in held else "dropped" if path in theirs else "kept"
        for path in loss.paths
    }


def fates_in(project: Project, loss: Loss, branches: Branches) -> dict[str, Fate]:
    git, folder, sizes = Git(project.root), loss.folder, dict.fromkeys(loss.paths, -1)
    listed = {f"{folder}/{name}" for name in tracked_in(project, folder)}
    ever = _paths_in_log(git, "--ignore-missing", "HEAD", "--", f":(literal){folder}/")
    is_whole = _went_whole(project.root / folder, loss)
    # `git rm` takes the folder with its last file.
    is_sweep = is_whole and (len(loss.paths) > 1 or is_ignored(project, loss.paths[0]))
    held, stashed = branches.holding(sizes), branches.stashed(sizes)
    loose = set(loss.paths) - listed - ever - held
    theirs = branches.others_hold(sizes) if loose else set()
    committed = loose & (loss.was_tracked | theirs)
    # Nobody else has what a reset took from the branch.
    undone = _larger(git, _former_tips(git), sizes) - theirs if loose else set()
    # `git clean` leaves a folder that has tracked files. `rm` of its last uncommitted chat looks
    # the same, but only the log has that chat, and `forget` is at hand.
    is_clean = bool(listed) and loss.left <= listed

    def fate(path: str) -> Fate:
        if path in stashed or (path in undone and path in loose):
            return "kept"
        if path in listed:
            return "kept" if is_whole else "deleted"
        if path in ever:
            return "kept" if is_sweep else "deleted"
        if path in held:
            return "by_branch"
        if path in committed:
            return "dropped"
        return "kept" if is_whole or is_clean else "deleted"

    return {path: fate(path) for path in loss.paths}


def fate_of_the_end(project: Project, path: str, size: int, branches: Branches) -> Fate:
    """Of the turns that a file, now of that size, has lost."""
    git, literal = Git(project.root), f":(literal){path}"
    is_gits = files_at(git, ["HEAD"], [path]) and not git.run("status -z", "--", literal)
    if not is_gits:
        return "deleted"
    change = git.run("log -1 --numstat --format= --no-textconv HEAD", "--", literal)
    added, removed, *_ = [*change.split(), b"", b""]
    if added.isdigit() and int(removed) > int(added):
        return "deleted"
    if branches.holding({path: size}):
        return "by_branch"
    return "dropped" if branches.others_hold({path: size}) else "kept"


def _went_whole(folder: Path, loss: Loss) -> bool:
    """Also if it has been made again since, as the next chat does."""
    if loss.took_all is False or (loss.took_all and len(loss.paths) > 1):
        return loss.took_all
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        made_ns = folder.parent.stat().st_mtime_ns
        is_all_new = all(entry.stat().st_ctime_ns >= made_ns for entry in entries)
        return made_ns // 1_000_000 > loss.read_ms and is_all_new
    return True


def _former_tips(git: Git) -> list[str]:
    """Of the local branches."""
    listed = git.text(f"rev-list --walk-reflogs --branches --max-count={_MOST_FORMER_TIPS}")
    return sorted(set(listed.split()))


def _larger(git: Git, commits: Sequence[str], sizes: dict[str, int]) -> set[str]:
    return {
        path for (_, path), file in files_at(git, commits, sizes).items() if file.size > sizes[path]
    }


def _paths_in_log(git: Git, *arguments: str) -> set[str]:
    names = git.entries(
        "log -z --format= --name-only --no-renames --full-history --root", *arguments
    )
    return {decode_name(name.lstrip(b"\n")) for name in names if name}
