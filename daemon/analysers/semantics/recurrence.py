"""What happens again and again: files that change together, and failures that come back."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from loregraph.daemon.analysers.findings.quality import EvidenceCheck
from loregraph.daemon.analysers.structure.components import Touches
from loregraph.events.replies import Hit
from loregraph.events.support.dates import to_ms
from loregraph.events.types.findings import Finding
from loregraph.events.types.values import Evidence
from loregraph.projections.code.file_history import Touch
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

COUPLING = "semantic_analysis:coupling:"
FAILURE = "semantic_analysis:failure:"
_FEWEST_TIMES = 3
_FEWEST_COMMITS = 6
_RECENT = 30
_LEAST_SHARE = 0.7
# In a larger commit, two files may well meet by chance.
_MOST_FILES = 15
_MOST_CITED = 3
_BY_TOOLS = re.compile(r"lock|\.sum$|requirements|changelog|/locales?/|\.pot?$", re.I)


def recent_touches(view: View) -> dict[str, list[Touch]]:
    """Tests and documents are left out: that they go along with code is no news."""
    return {
        path: [
            touch
            for touch in touches
            # The halves of a split file share its past, in which they were not two files.
            if len(touch.files) <= _MOST_FILES and path in map(view.file_history.path, touch.files)
        ][-_RECENT:]
        for path in view.code.files
        if len(touches := view.file_history.of(path)) >= _FEWEST_COMMITS
        if view.code.role(path) in ("source", "other") and not _BY_TOOLS.search(path)
    }


def couplings(touches: Touches, sources: set[str], most: int) -> list[Finding]:
    """Files in different folders that hardly ever change without each other."""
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
        id=f"{COUPLING}{one}:{other}",
        name="{} changes with {}".format(*(pair if short[0] == short[1] else short)),
        type="Pattern",
        observations=(said,),
        evidence=tuple(Evidence(commit=touch.sha) for touch in together[-_MOST_CITED:]),
        confidence=round(share * len(together) / (len(together) + 1), 2),
        time_ms=together[-1].time_ms,
        about=pair,
        tags=("coupling",),
    )


def recurring_failures(hits: list[Hit], check: EvidenceCheck) -> Iterator[Finding]:
    for hit in hits:
        evidence = tuple(item for item in hit.evidence if not check.fault(item, private=True))
        if hit.group != "failure" or len(evidence) < _FEWEST_TIMES or not hit.time:
            continue
        observations = [f"“{hit.title}” keeps coming back. {hit.snippet}"]
        if hit.fix and hit.outcome == "fixed" and not hit.stale:
            observations.append(f"What last fixed it: {shorten(hit.fix, 400)}")
        yield Finding(
            id=FAILURE + hit.id.rpartition(":")[2],
            name=f"Recurring failure: {shorten(hit.title, 60)}",
            type="Pattern",
            observations=tuple(observations),
            evidence=evidence,
            confidence=round(len(evidence) / (len(evidence) + 1), 2),
            time_ms=to_ms(hit.time),
            tags=("recurring",),
            significance=6,
            # Lessons are drawn from uncommitted chats too, and any of them may lend its words.
            private=True,
        )
