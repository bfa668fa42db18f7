"""Files in different folders that hardly ever change without each other."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from loregraph.events.replies import Evidence
from loregraph.events.types.findings import Finding
from loregraph.projections.code.file_history import Touch
from loregraph.projections.view import View

ID_PREFIX = "semantic_analysis:coupling:"
_FEWEST_COMMITS = 6
_RECENT = 30
_LEAST_SHARE = 0.7
# In a larger commit, two files may well meet by chance.
_MOST_FILES = 15
_MOST_CITED = 3
_BY_TOOLS = re.compile(r"lock|\.sum$|requirements|changelog|/locales?/|\.pot?$", re.I)

Touches = Mapping[str, Sequence[Touch]]


def recent_touches(view: View) -> dict[str, list[Touch]]:
    """Tests and documents are left out: that they go along with code is no news."""
    return {
        path: [
            touch
            for touch in touches
            # The halves of a split file share its past, in which they were not two files.
            if len(touch.files) <= _MOST_FILES and path in map(view.past.path, touch.files)
        ][-_RECENT:]
        for path in view.code.files
        if len(touches := view.past.of(path)) >= _FEWEST_COMMITS
        if view.code.role(path) in ("source", "other") and not _BY_TOOLS.search(path)
    }


def couplings(touches: Touches, sources: set[str], most: int) -> list[Finding]:
    paths_of: dict[str, list[str]] = {}
    for path in sorted(touches):
        for touch in touches[path]:
            paths_of.setdefault(touch.sha, []).append(path)
    pairs = Counter(
        (one, other)
        for paths in paths_of.values()
        for number, one in enumerate(paths)
        for other in paths[number + 1 :]
        if posixpath.dirname(one) != posixpath.dirname(other) and {one, other} & sources
    )
    found: list[Finding] = []
    told: set[str] = set()
    for pair, count in sorted(pairs.items(), key=lambda item: (-item[1], item[0])):
        share = count / max(len(touches[path]) for path in pair)
        if count >= _FEWEST_COMMITS and share >= _LEAST_SHARE and told.isdisjoint(pair):
            told.update(pair)
            together = [touch for touch in touches[pair[0]] if pair[1] in paths_of[touch.sha]]
            found.append(_coupling(pair, together, share))
    return found[:most]


def _coupling(pair: tuple[str, str], together: list[Touch], share: float) -> Finding:
    one, other = pair
    short = ["/".join(path.split("/")[-2:]) for path in pair]
    said = (
        f"Most recent commits that change `{one}` or `{other}` change both, though they lie in "
        "different folders. When you edit one, check the other."
    )
    return Finding(
        id=f"{ID_PREFIX}{one}:{other}",
        name="{} changes with {}".format(*(pair if short[0] == short[1] else short)),
        type="Pattern",
        observations=(said,),
        evidence=tuple(Evidence(commit=touch.sha) for touch in together[-_MOST_CITED:]),
        confidence=round(share * len(together) / (len(together) + 1), 2),
        time_ms=together[-1].time_ms,
        about=pair,
        tags=("coupling",),
    )
