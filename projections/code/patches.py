"""A change as lines: those that go, and those that come."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import msgspec

from loregraph.projections.chats.edits import FEWEST_CHARS, bare

Lines = Counter[str]
"""Without their layout, and without comments."""

_COMMENTS = ("//", "/*", "* ", "*/", "# ", "<!--", "-- ")
_HEAVIEST = 60


class Patch(msgspec.Struct, frozen=True, gc=False):
    """Of one file."""

    removed: list[str]
    added: list[str]

    @property
    def has_code(self) -> bool:
        return bool(code_in(self.added) or code_in(self.removed))

    def net(self) -> tuple[Lines, Lines]:
        """What goes and what comes. A line that is only moved or reformatted does neither."""
        old, new = code_in(self.removed), code_in(self.added)
        return old - new, new - old


class Hunk(Patch, frozen=True, gc=False):
    line: int
    """Where it starts in the new file, from 1."""


class FileChange(msgspec.Struct, dict=True):
    path: str
    old_path: str
    before: list[str]
    hunks: list[Hunk]
    gone: Lines
    new: Lines

    @functools.cached_property
    def had(self) -> Lines:
        return code_in(self.before)

    @functools.cached_property
    def hunk_lines(self) -> list[tuple[Lines, Lines]]:
        return [hunk.net() for hunk in self.hunks]


def file_changes(
    texts: Mapping[str, tuple[str, str]], renamed: Mapping[str, str] = MappingProxyType({})
) -> list[FileChange]:
    """From each file's text before and after. A line that moves to another file stays."""
    origins = {new: old for old, new in renamed.items()}
    changes = [
        _file_change(path, old := origins.get(path, path), texts[old][0], new_text)
        for path, (_, new_text) in texts.items()
        if path not in renamed
    ]
    gone = {line for one in changes for line in one.gone if len(line) >= FEWEST_CHARS}
    moved = gone.intersection(
        line for one in changes if not _is_copy(one, changes) for line in one.new
    )
    for one in changes:
        one.gone, one.new = (
            Counter({line: count for line, count in side.items() if line not in moved})
            for side in (one.gone, one.new)
        )
    return changes


def code_in(lines: Iterable[str]) -> Lines:
    code = (line for line in lines if not f"{line.strip()} ".startswith(_COMMENTS))
    return Counter(filter(None, map(bare, code)))


def joined(patches: Sequence[Patch]) -> Patch:
    removed = [line for patch in patches for line in patch.removed]
    return Patch(removed, [line for patch in patches for line in patch.added])


def weight(lines: Lines) -> int:
    """A long line tells more than a short one, up to a point."""
    return sum(min(len(line), _HEAVIEST) * count for line, count in lines.items())


def _is_copy(new: FileChange, changes: Sequence[FileChange]) -> bool:
    """A backup of a changed file has the lines that go, but also all those that stay."""
    originals = (one for one in changes if one.gone) if new.before == [""] else ()
    return any(one.had <= new.new and one.had - one.gone for one in originals)


def _file_change(path: str, old_path: str, old_text: str, new_text: str) -> FileChange:
    from rapidfuzz.distance import Indel

    old, new = (text.replace("\r\n", "\n").split("\n") for text in (old_text, new_text))
    hunks = []
    for is_equal, run in itertools.groupby(Indel.opcodes(old, new), lambda op: op.tag == "equal"):
        if not is_equal:
            first, *_, last = [*run] * 2
            removed, added = (
                old[first.src_start : last.src_end],
                new[first.dest_start : last.dest_end],
            )
            hunks.append(Hunk(removed, added, first.dest_start + 1))
    return FileChange(path, old_path, old, hunks, *joined(hunks).net())
