"""Which commits wrote some lines, past moves and reformatting."""

import os

import msgspec

from loregraph.daemon.sources.git.runner import Git, GitFailed
from loregraph.projections.queries.why import Blamed

_BLAME = (
    *("blame", "--line-porcelain", "-w", "-M", "-C", "--no-textconv", "--root"),
    # An empty name clears the user's list; every reformatting is found by its content instead.
    "--ignore-revs-file=",
)
_ROUNDS = 5
_MOST_COMMITS_CHECKED = 40
_FEWEST_CHARS = 8


class _Line(msgspec.Struct):
    sha: str
    number: int
    text: bytes = b""
    path: bytes = b""
    previous: bytes | None = None
    """The file before that commit, as `commit:path`."""


def blame(git: Git, path: str, lines: tuple[int, int] | None, revision: str | None) -> list[Blamed]:
    """Of the file on disk, or of `revision`. A line that is not committed has no commit."""
    span = [f"-L{lines[0]},{lines[1]}"] if lines else []
    skipped: list[str] = []
    checked: set[str] = set()
    for _ in range(_ROUNDS):
        ignoring = [f"--ignore-rev={sha}" for sha in skipped]
        found = _parse(git.run(*_BLAME, *span, *ignoring, *filter(None, [revision]), "--", path))
        by_commit: dict[str, list[_Line]] = {}
        for line in found:
            by_commit.setdefault(line.sha, []).append(line)
        new = [sha for sha in by_commit if sha not in checked and sha.strip("0")]
        checked.update(new)
        cosmetic = [s for s in new[:_MOST_COMMITS_CHECKED] if _only_reformats(git, by_commit[s])]
        if not cosmetic:
            break
        skipped += cosmetic
    return [
        Blamed(
            line.sha if line.sha.strip("0") else None,
            line.number,
            line.text.decode(errors="replace"),
        )
        for line in found
    ]


def _only_reformats(git: Git, lines: list[_Line]) -> bool:
    """Whether the file already had these lines' words, in that order and as often."""
    first = lines[0]
    if first.previous is None or all(len(_words(line.text)) < _FEWEST_CHARS for line in lines):
        return False
    try:
        before, after = (
            git.run("cat-file", "blob", os.fsdecode(name))
            for name in (first.previous, first.sha.encode() + b":" + first.path)
        )
    except GitFailed:
        return False
    before, after = _words(before), _words(after)
    return all(
        0 < after.count(said) <= before.count(said) for line in lines if (said := _words(line.text))
    )


def _words(text: bytes) -> bytes:
    """What a formatter leaves alone. Operators stay, as changing one is no formatting."""
    return text.translate(None, b" \t\r\n\"'(),;\\")


def _parse(output: bytes) -> list[_Line]:
    lines: list[_Line] = []
    is_header = True
    for row in output.split(b"\n")[:-1]:
        if is_header:
            sha, _, number = row.split()[:3]
            lines.append(_Line(sha.decode(), int(number)))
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
