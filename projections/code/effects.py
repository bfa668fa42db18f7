"""What a change does to an earlier one, judged by their lines alone."""

from collections import Counter
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from loregraph.projections.chats.edits import FEWEST_CHARS
from loregraph.projections.code.patches import FileChange, Hunk, Lines, Patch, joined, weight

_MOST, _HALF, _SOME = 0.8, 0.5, 0.25
_ALIKE_PERCENT = 65
_MOST_COMPARED = 300


class Effect(NamedTuple):
    verb: Literal["undoes", "rewrites", "repeats"]
    hunk: Hunk
    """The first that does so."""


def effect_on(change: FileChange, earlier: Patch) -> Effect | None:
    took, wrote = earlier.net()
    if not (took or wrote):
        return _on_layout(change, earlier)
    gone, back = wrote & change.gone, took & change.new
    if not (gone or back):
        return None
    standing = wrote & change.had
    # A line that the file has more often could be anybody's.
    own = Counter({line: n for line, n in gone.items() if change.had[line] <= wrote[line]})
    hunks = _hunks_with(change, own or gone, back)
    removed, added = joined(hunks).net()
    gone, back = gone & removed, back & added
    if not (matched := weight(gone) + weight(back)):
        return None
    purity = matched / (weight(removed & change.gone) + weight(added & change.new))
    completeness = matched / (weight(standing) + weight(took))
    still_stands = bool(own) and weight(standing) >= _HALF * weight(wrote)
    if gone and back:
        is_all = completeness >= _HALF and weight(back) >= _HALF * weight(took)
        is_undone = is_all or (purity >= _MOST and weight(back) >= FEWEST_CHARS)
    elif back:
        # One line is easily written again, for a reason of its own.
        is_telling = weight(back) >= 2 * FEWEST_CHARS or not change.new - back
        is_undone = not wrote and completeness >= _MOST and purity >= _HALF and is_telling
    else:
        is_removed = still_stands and completeness >= _MOST and purity >= _HALF
        is_undone = is_removed and not _has_successors(gone, change.new)
    if is_undone:
        return Effect("undoes", hunks[0])
    is_much = weight(own) >= FEWEST_CHARS and weight(gone) >= _HALF * weight(standing)
    return Effect("rewrites", hunks[0]) if still_stands and is_much else None


def repetition(change: FileChange, earlier: Patch) -> Effect | None:
    """The change writes again what that one wrote, and the file no longer has."""
    lost = earlier.net()[1] - change.had
    again = lost & change.new
    if weight(again) < max(FEWEST_CHARS, _MOST * weight(lost)):
        return None
    return Effect("repeats", _hunks_with(change, Counter(), again)[0])


def _hunks_with(change: FileChange, gone: Lines, new: Lines) -> list[Hunk]:
    sides = zip(change.hunks, change.hunk_lines, strict=True)
    return [hunk for hunk, (old, added) in sides if gone & old or new & added]


def _on_layout(change: FileChange, earlier: Patch) -> Effect | None:
    """An order, an indentation or a bracket can be a whole fix. Only its exact opposite counts."""
    took, wrote = (Counter(map(str.rstrip, side)) for side in (earlier.removed, earlier.added))
    if not (wrote and took and earlier.has_code) or change.gone or change.new:
        return None
    whole = joined(change.hunks)
    removed, added = (Counter(map(str.rstrip, side)) for side in (whole.removed, whole.added))
    return Effect("undoes", change.hunks[0]) if (removed, added) == (wrote, took) else None


def _has_successors(gone: Lines, new: Lines) -> bool:
    """Some of it is still there, in other words."""
    others = list(new)[:_MOST_COMPARED]
    alike = {
        line: count
        for line, count in gone.items()
        if process.extractOne(line, others, scorer=fuzz.ratio, score_cutoff=_ALIKE_PERCENT)
    }
    return weight(Counter(alike)) >= _SOME * weight(gone)
