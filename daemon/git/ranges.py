"""What git says lies between two commits. None stands for the time before the first."""

import functools
from pathlib import Path

from loregraph.daemon.git.commits import RAW_DIFF
from loregraph.daemon.git.runner import Git, GitFailed, decode_name
from loregraph.events.types.observed import PathChange

# Commits never change, and an open page asks again whenever the log grows.
_REMEMBERED = 4


@functools.lru_cache(2 * _REMEMBERED)
def commits_between(root: Path, old: str | None, new: str | None) -> list[str]:
    """As `git log OLD..NEW` lists them."""
    if new is None:
        return []
    return Git(root).text("rev-list", new, *([f"^{old}"] if old else []), "--").split()


@functools.lru_cache(_REMEMBERED)
def files_between(root: Path, old: str | None, new: str | None) -> list[PathChange]:
    """As `git diff --name-status OLD NEW` lists them."""
    git = Git(root)
    trees = [sha or git.empty_tree for sha in (old, new)]
    command = f"diff-tree -r -z -l1000 {RAW_DIFF}"
    try:
        tokens = iter(git.entries(f"{command} -M", *trees))
    except GitFailed:
        # A partial clone lacks the blobs by which to tell a rename with edits.
        tokens = iter(git.entries(f"{command} -M100%", *trees))
    changes = []
    for about in tokens:
        status, path = about.rpartition(b" ")[2][:1].decode(), decode_name(next(tokens))
        paths = (decode_name(next(tokens)), path) if status == "R" else (path, None)
        changes.append(PathChange(status, *paths))
    return changes
