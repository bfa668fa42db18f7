"""The lines that many commits added and removed, from one run of git."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence

from loregraph.daemon.git.blame import unquoted
from loregraph.daemon.git.runner import Git, GitFailed, decode_name, split_stream
from loregraph.projections.code.patches import Patch

_DIFF = (
    "-c core.bigFileThreshold=1m diff-tree --stdin --always --root -r -p -c -U0 -M -l1000"
    " --no-prefix --no-ext-diff --no-textconv --no-color --diff-algorithm=myers"
    f" --ignore-submodules -O{os.devnull} -- :(top,glob,exclude)**/.specstory/**"
)
_MOST_CHARS_A_COMMIT = 4_000_000


def patches_of(
    git: Git, shas: Sequence[str], paths: Iterable[str] = ()
) -> dict[str, dict[str, Patch]]:
    """By commit and path; of all files, if none is named. Empty for one that git cannot show."""
    pathspecs = [f":(top,literal){path}" for path in paths]

    def read(some: Sequence[str]) -> dict[str, dict[str, Patch]]:
        with contextlib.suppress(GitFailed):
            output = git.stream(_DIFF, *pathspecs, stdin="\n".join([*some, ""]).encode())
            return dict(_parse(output, some))
        # What a partial clone lacks fails the whole run.
        return {sha: files for one in some if some[1:] for sha, files in read([one]).items()}

    found = read(shas) if shas else {}
    return {sha: found.get(sha, {}) for sha in shas}


def _parse(chunks: Iterable[bytes], shas: Sequence[str]) -> Iterator[tuple[str, dict[str, Patch]]]:
    headers = {sha.encode() for sha in shas}
    sha, room, signs = "", 0, 0
    files: dict[str, Patch] = {}
    patch = Patch([], [])
    for line in split_stream(chunks, b"\n"):
        if signs and line.startswith((b"+", b"-", b" ")):
            if b"-" in line[:signs]:
                patch.removed.append(line[signs:].decode(errors="replace"))
            elif b" " not in line[:signs]:
                patch.added.append(line[signs:].decode(errors="replace"))
            room -= len(line)
        elif line.startswith(b"@@"):
            # A line has one sign for each parent.
            signs = line.index(b" ") - 1
        elif line.startswith(b"diff "):
            signs, patch = 0, Patch([], [])
        elif line.startswith(b"+++ ") and room > 0 and line != b"+++ /dev/null":
            files[decode_name(unquoted(line[4:].removesuffix(b"\t")))] = patch
        elif line in headers:
            if sha:
                yield sha, files
            sha, room, signs, files = line.decode(), _MOST_CHARS_A_COMMIT, 0, {}
    if sha:
        yield sha, files
