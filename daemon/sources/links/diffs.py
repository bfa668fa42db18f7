"""The lines that commits add and remove. What a partial clone lacks stays unknown."""

from collections.abc import Iterable

from msgspec.structs import replace

from loregraph.daemon.analysers.links import CandidateCommit, Change
from loregraph.daemon.git.patches import patches_of
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.projections.chats.edits import bare
from loregraph.projections.code.patches import Patch
from loregraph.projections.support.recent import Recent

Diff = dict[str, Change]

_MERGED = "diff-tree -c -r -z --name-only --no-commit-id --no-renames"
_BATCH = 20
_MOST_CHARS_KEPT = 32_000_000


class Diffs:
    """Keeps the last few, as chats of the same days ask for the same commits."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._kept = Recent[str, Diff](_MOST_CHARS_KEPT, _size)
        self._merged: dict[str, tuple[str, ...]] = {}

    def with_paths(self, commit: CandidateCommit) -> CandidateCommit:
        """Those of a merge are the files that differ from each parent. This needs no blob."""
        if commit.is_local_merge and commit.sha not in self._merged:
            names = self._git.entries(_MERGED, commit.sha, fine=(0, 128))
            self._merged[commit.sha] = tuple(map(decode_name, names))
        return replace(commit, paths=self._merged.get(commit.sha, commit.paths))

    def change(
        self, among: list[CandidateCommit], commit: CandidateCommit, path: str
    ) -> Change | None:
        upcoming = (other.sha for other in among if other.authored_ms >= commit.authored_ms)
        return self._diff(commit.sha, upcoming).get(path)

    def _diff(self, sha: str, upcoming: Iterable[str]) -> Diff:
        """Empty if git cannot show it. Some of the `upcoming` commits are read in the same run."""
        if (known := self._kept.get(sha)) is not None:
            return known
        others = [other for other in upcoming if other not in self._kept and other != sha]
        patches = patches_of(self._git, read := [*others[: _BATCH - 1], sha])
        diffs = ({path: _net(patch) for path, patch in patches[one].items()} for one in read)
        return list(map(self._kept.put, read, diffs))[-1]


def _size(diff: Diff) -> int:
    return 100 + sum(len(path) + len(one.added) + len(one.removed) for path, one in diff.items())


def _net(patch: Patch) -> Change:
    """A line that was only moved or indented is not new."""
    new, old = (list(map(bare, side)) for side in (patch.added, patch.removed))
    kept = {"", *set(new).intersection(old)}
    return Change(*("\n".join(x for x in side if x not in kept) for side in (new, old)))
