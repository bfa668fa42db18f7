"""Which commits wrote some lines, past moves and reformatting."""

import os
from collections.abc import Collection

import msgspec

from loregraph.daemon.git.runner import Git, GitFailed, decode_name
from loregraph.events.support.files import decode_text
from loregraph.events.support.sequences import grouped_by
from loregraph.projections.chats.edits import bare
from loregraph.projections.queries.why import Blamed

# With an empty name for the ignored revisions' file, git would still open those in the user's
# config, through any link. The repository's is read here, as git refuses all for one bad line.
_BLAME = "blame --line-porcelain -w -M -C --no-textconv --root --no-ignore-revs-file"
_ROUNDS = 5
_MOST_COMMITS_CHECKED = 40
_MOST_MOVES_SOUGHT = 5
_FEWEST_CHARS = 8
# git follows a move only if enough text moved, so it is also asked about the lines around.
_LINES_AROUND = 8


class _Line(msgspec.Struct):
    sha: str
    number: int
    origin: int
    """Its number in that commit."""
    text: bytes = b""
    path: bytes = b""
    previous: bytes | None = None
    """The file before that commit, as `commit:path`."""


def blame(git: Git, path: str, lines: Collection[int] | None, revision: str | None) -> list[Blamed]:
    """Of the file on disk, or of `revision`. A line that is not committed has no commit."""
    listed = listed_as_cosmetic(git, revision)
    found, reformatted = _past_reformatting(git, path, lines, revision, listed)
    # git looks for a move by a line's present text, which a later reformatting has changed.
    for (sha, former_path), group in list(_by_origin(reformatted).items())[:_MOST_MOVES_SOUGHT]:
        origins = {line.origin for line in group}
        earlier, _ = _past_reformatting(git, os.fsdecode(former_path), origins, sha, listed)
        by_number = {line.number: line for line in earlier}
        for line in group:
            was = by_number[line.origin]
            line.sha, line.path, line.origin = was.sha, was.path, was.origin
    return [
        Blamed(
            line.sha if line.sha.strip("0") else None,
            line.number,
            line.text.decode(errors="replace"),
            decode_name(line.path),
            lines is None or line.number in lines,
            line.origin,
            path,
        )
        for line in found
    ]


def _past_reformatting(
    git: Git, path: str, lines: Collection[int] | None, revision: str | None, listed: set[str]
) -> tuple[list[_Line], list[_Line]]:
    """The lines with their neighbours, and those of them that a reformatting had hidden."""
    spans = [f"-L{first},{last}" for first, last in _with_neighbours(lines or ())]
    skipped: list[str] = []
    checked: set[str] = set()
    hidden: set[int] = set()
    for _ in range(_ROUNDS):
        ignoring = [f"--ignore-rev={sha}" for sha in skipped]
        found = _parse(git.run(_BLAME, *spans, *ignoring, *filter(None, [revision]), "--", path))
        asked = [line for line in found if lines is None or line.number in lines]
        new = _by_origin(
            [line for line in asked if line.sha not in checked and line.sha.strip("0")]
        )
        checked.update(sha for sha, _ in new)
        cosmetic = [
            sha
            for rank, ((sha, _), group) in enumerate(new.items())
            if sha in listed or (rank < _MOST_COMMITS_CHECKED and _only_reformats(git, group))
        ]
        if not cosmetic:
            break
        skipped += cosmetic
        hidden.update(line.number for line in asked if line.sha in cosmetic)
    return found, [line for line in found if line.number in hidden and line.sha not in skipped]


def _with_neighbours(lines: Collection[int]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for line in sorted(lines):
        first = max(line - _LINES_AROUND, 1)
        if spans and first <= spans[-1][1]:
            first, _ = spans.pop()
        spans.append((first, line + _LINES_AROUND))
    return spans


def _by_origin(lines: list[_Line]) -> dict[tuple[str, bytes], list[_Line]]:
    return grouped_by(lines, lambda line: (line.sha, line.path))


def lacks_objects(git: Git, revision: str | None) -> bool:
    return b"?" in git.run("rev-list --objects --missing=print --quiet", revision or "HEAD")


def listed_as_cosmetic(git: Git, revision: str | None) -> set[str]:
    raw = git.run("cat-file blob", f"{revision or 'HEAD'}:.git-blame-ignore-revs", fine=(0, 128))
    return {line.partition("#")[0].strip() for line in decode_text(raw).lower().splitlines()}


def _only_reformats(git: Git, lines: list[_Line]) -> bool:
    """Whether the file already had these lines' words, in that order and as often."""
    first = lines[0]
    if first.previous is None or all(len(_words(line.text)) < _FEWEST_CHARS for line in lines):
        return False
    try:
        before, after = (
            _words(git.run("cat-file blob", os.fsdecode(name)))
            for name in (first.previous, first.sha.encode() + b":" + first.path)
        )
    except GitFailed:
        return False
    return all(
        0 < after.count(said) <= before.count(said) for line in lines if (said := _words(line.text))
    )


def _words(text: bytes) -> str:
    return bare(text.decode(errors="replace"))


def _parse(output: bytes) -> list[_Line]:
    lines: list[_Line] = []
    is_header = True
    for row in output.split(b"\n")[:-1]:
        if is_header:
            sha, origin, number = row.split()[:3]
            lines.append(_Line(sha.decode(), int(number), int(origin)))
        elif row.startswith(b"\t"):
            lines[-1].text = row[1:]
        elif row.startswith(b"filename "):
            lines[-1].path = unquoted(row.partition(b" ")[2])
        elif row.startswith(b"previous "):
            _, sha, path = row.split(b" ", 2)
            lines[-1].previous = sha + b":" + unquoted(path)
        is_header = row.startswith(b"\t")
    return lines


def unquoted(path: bytes) -> bytes:
    """git puts an unusual path in quotes, with C's escapes."""
    if not path.startswith(b'"'):
        return path
    return path[1:-1].decode("unicode_escape").encode("latin-1")
