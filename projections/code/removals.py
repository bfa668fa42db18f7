"""The lines that a change removes. What it only moves or reformats stays."""

from collections import Counter
from collections.abc import Mapping

from loregraph.projections.chats.edits import FEWEST_CHARS, bare
from loregraph.projections.code.patches import FileChange, file_changes

Texts = Mapping[str, tuple[str, str]]
"""Of each file, before and after."""


def renames(texts: Texts) -> dict[str, str]:
    """The new name of each file that goes, if one that comes has half of its lines."""
    holders: dict[str, list[str]] = {}
    for path, (old, new) in texts.items():
        for line in () if old else _distinct(new):
            holders.setdefault(line, []).append(path)
    found: dict[str, str] = {}
    for path, (old, new) in texts.items():
        lines = set() if new else _distinct(old)
        shared = Counter(other for line in lines for other in holders.get(line, ()))
        for other in sorted(shared, key=lambda other: (-shared[other], other)):
            if 2 * shared[other] >= len(lines) and other not in found.values():
                found[path] = other
                break
    return found


def removed_lines(texts: Texts, renamed: Mapping[str, str]) -> dict[str, set[int]]:
    """By path and number before the change. A line that is rewritten is removed too."""
    changes = file_changes(texts, renamed)
    added = Counter(bare(line) for one in changes for hunk in one.hunks for line in hunk.added)
    return {one.old_path: lines for one in changes if (lines := _removed(one, added))}


def _removed(change: FileChange, added: Counter[str]) -> set[int]:
    """Each of the `added` lines is used up by the one that moved there."""
    removed, growth = set(), 0
    for hunk in change.hunks:
        first = hunk.line - growth
        growth += len(hunk.added) - len(hunk.removed)
        if bare("".join(hunk.removed)) == bare("".join(hunk.added)):
            added.subtract(map(bare, hunk.added))
            continue
        lines = {n: text for n, text in enumerate(map(bare, hunk.removed), first) if text}
        in_place = set(map(bare, hunk.added))
        # A short line could be anybody's, so it has moved only if a long one beside it has.
        moved = {n for n, text in lines.items() if len(text) >= FEWEST_CHARS and _take(added, text)}
        for order in (list(lines), list(reversed(lines))):
            follows = False
            for n in order:
                may_stay = follows or lines[n] in in_place
                if follows := n in moved or (may_stay and _take(added, lines[n])):
                    moved.add(n)
        removed |= lines.keys() - moved
    return removed


def _take(added: Counter[str], text: str) -> bool:
    added[text] -= 1
    return added[text] >= 0


def _distinct(text: str) -> set[str]:
    return set(filter(None, map(bare, text.split("\n"))))
