"""The lines that one commit added and removed."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loregraph.daemon.git.blame import unquoted
from loregraph.daemon.git.runner import Git, GitFailed, decode_name, split_stream

_DIFF = (
    "-c core.bigFileThreshold=1m diff-tree --root -r -p -U0 --no-commit-id --no-prefix"
    f" --no-ext-diff --no-textconv --no-color --ignore-submodules -O{os.devnull}"
)
_MOST_LINES = 5000


class Hunk(NamedTuple):
    """Lines in a row, all added or all removed."""

    path: str
    is_added: bool
    lines: list[str]


def hunks_of(git: Git, sha: str, paths: Sequence[str]) -> Iterator[Hunk]:
    """The first of them; none of a merge, or of what a partial clone lacks."""
    if not paths:
        return
    output = git.stream(_DIFF, sha, "--", *(f":(top,literal){path}" for path in paths))
    path, hunk, is_in_file = "", None, False
    with contextlib.suppress(GitFailed):
        for _, line in zip(range(_MOST_LINES), split_stream(output, b"\n"), strict=False):
            is_change = is_in_file and line.startswith((b"+", b"-"))
            if hunk and not (is_change and hunk.is_added == line.startswith(b"+")):
                yield hunk
                hunk = None
            if is_change:
                hunk = hunk or Hunk(path, line.startswith(b"+"), [])
                hunk.lines.append(line[1:].decode(errors="replace"))
            elif line.startswith((b"@@", b"diff ")):
                is_in_file = line.startswith(b"@@")
            elif line.startswith((b"--- ", b"+++ ")) and line[4:] != b"/dev/null":
                path = decode_name(unquoted(line[4:].removesuffix(b"\t")))
    if hunk:
        yield hunk
