"""Failures that come back."""

from collections.abc import Iterator

from loregraph.daemon.analysers.findings.quality import EvidenceCheck
from loregraph.events.replies import Hit
from loregraph.events.support.dates import to_ms
from loregraph.events.types.findings import Finding
from loregraph.projections.text.shortening import shorten

FAILURE = "semantic_analysis:failure:"
_FEWEST_TIMES = 3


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
