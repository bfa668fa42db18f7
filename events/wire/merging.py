"""One answer out of those of several repositories."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from loregraph.events.replies import Found, Unanswered
from loregraph.events.support.wording import first_few
from loregraph.events.wire.pending import lacking

EVERY_REPOSITORY = "*"
_MOST_NAMED = 8


def merge(answers: Mapping[str, Found], unanswered: Sequence[Unanswered], limit: int) -> Found:
    """Each repository's best, then each one's second, and so on. The first is the one that asks.

    A score depends on the rest of its repository, so it only orders the hits of one rank.
    """
    (_, own), *others = answers.items()
    # As within one repository, near misses are shown only for want of a match.
    exact = {name: one for name, one in answers.items() if one.results and not one.approximate}
    ranked = sorted(
        (
            (rank, replace(hit, repository=name))
            for name, answer in (exact or answers).items()
            for rank, hit in enumerate(answer.results)
        ),
        key=lambda pair: (pair[0], -pair[1].score, pair[1].repository),
    )
    # Clones and forks have commits in common.
    firsts = {hit.id: hit for _, hit in reversed(ranked) if hit.kind == "commit"}
    ranked = [pair for pair in ranked if firsts.get(pair[1].id, pair[1]) is pair[1]]
    is_approximate = bool(ranked) and not exact
    notes = ["Nothing has these very words; these come nearest."] * is_approximate
    notes += _who_is_missing(unanswered)
    if busy := sorted(name for name, one in others if lacking(one)):
        notes.append(f"Still indexing: {first_few(busy, _MOST_NAMED)}.")
    return replace(
        own,
        results=[hit for _, hit in ranked[:limit]],
        truncated=len(ranked) > limit or any(one.truncated for one in (exact or answers).values()),
        notes=notes + own.notes[own.approximate :],
        approximate=is_approximate,
        repositories=sorted(answers),
        unanswered=sorted(unanswered, key=lambda one: one.repository),
    )


def _who_is_missing(unanswered: Sequence[Unanswered]) -> list[str]:
    by_reason = defaultdict(list)
    for one in unanswered:
        is_all = one.repository == EVERY_REPOSITORY
        by_reason[one.reason].append("the organisation" if is_all else one.repository)
    return [
        f"No answer from {first_few(sorted(names), _MOST_NAMED)}. {reason}"
        for reason, names in by_reason.items()
    ]
