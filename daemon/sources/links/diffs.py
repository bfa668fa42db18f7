"""The lines that commits add and remove. What a partial clone lacks stays unknown."""

import contextlib
import os
from collections import OrderedDict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from loregraph.daemon.analysers.links import CandidateCommit, Change
from loregraph.daemon.git.blame import unquoted
from loregraph.daemon.git.runner import Git, GitFailed, decode_name, split_stream
from loregraph.projections.chats.edits import bare

Diff = dict[str, Change]

_DIFF = (
    "-c core.bigFileThreshold=1m diff-tree --stdin --always --root -r -p -c -U0 -M -l1000"
    " --no-prefix --no-ext-diff --no-textconv --no-color --diff-algorithm=myers"
    f" --ignore-submodules -O{os.devnull} -- :(top,glob,exclude)**/.specstory/**"
)
_MERGED = "diff-tree -c -r -z --name-only --no-commit-id --no-renames"
_BATCH = 20
_MOST_CHARS_KEPT = 32_000_000
_MOST_CHARS_A_COMMIT = 4_000_000


class Diffs:
    """Keeps the last few, as chats of the same days ask for the same commits."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._kept: OrderedDict[str, Diff] = OrderedDict()
        self._chars = 0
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

    def of(self, sha: str, upcoming: Iterable[str]) -> dict[str, str]:
        """The lines that it added to each file."""
        return {path: change.added for path, change in self._diff(sha, upcoming).items()}

    def _diff(self, sha: str, upcoming: Iterable[str]) -> Diff:
        """Empty if git cannot show it. Some of the `upcoming` commits are read in the same run."""
        if sha not in self._kept:
            others = [other for other in upcoming if other not in self._kept and other != sha]
            self._read([*others[: _BATCH - 1], sha])
        self._kept.move_to_end(sha)
        while self._chars > _MOST_CHARS_KEPT and len(self._kept) > 1:
            self._chars -= _size(self._kept.popitem(last=False)[1])
        return self._kept[sha]

    def _read(self, shas: list[str]) -> None:
        found: dict[str, Diff] = {}
        with contextlib.suppress(GitFailed):
            output = self._git.stream(_DIFF, stdin="\n".join([*shas, ""]).encode())
            found = dict(_parse(output, shas))
        for sha in shas:
            if found or len(shas) == 1:
                self._kept[sha] = found.get(sha, {})
                self._chars += _size(self._kept[sha])
            else:
                self._read([sha])


def _size(diff: Diff) -> int:
    return 100 + sum(len(path) + len(one.added) + len(one.removed) for path, one in diff.items())


def _parse(chunks: Iterable[bytes], shas: list[str]) -> Iterator[tuple[str, Diff]]:
    headers = {sha.encode() for sha in shas}
    sha, room, signs = "", 0, 0
    files: dict[str, tuple[list[bytes], list[bytes]]] = {}
    new: list[bytes] = []
    old: list[bytes] = []
    for line in split_stream(chunks, b"\n"):
        if signs and line.startswith((b"+", b"-", b" ")):
            if b"-" in line[:signs]:
                old.append(line[signs:])
            elif b" " not in line[:signs]:
                new.append(line[signs:])
            room -= len(line)
        elif line.startswith(b"@@"):
            # A line has one sign for each parent.
            signs = line.index(b" ") - 1
        elif line.startswith(b"diff "):
            signs, new, old = 0, [], []
        elif line.startswith(b"+++ ") and room > 0 and line != b"+++ /dev/null":
            files[decode_name(unquoted(line[4:].removesuffix(b"\t")))] = (new, old)
        elif line in headers:
            if sha:
                yield sha, _net(files)
            sha, room, signs, files = line.decode(), _MOST_CHARS_A_COMMIT, 0, {}
    if sha:
        yield sha, _net(files)


def _net(files: dict[str, tuple[list[bytes], list[bytes]]]) -> Diff:
    """A line that was only moved or indented is not new."""
    diff = {}
    for path, sides in files.items():
        new, old = ([bare(line.decode(errors="replace")) for line in side] for side in sides)
        kept = {"", *set(new).intersection(old)}
        diff[path] = Change(*("\n".join(x for x in side if x not in kept) for side in (new, old)))
    return diff
