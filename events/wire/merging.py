"""One answer out of those of several repositories."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from loregraph.events.replies import Found, Hit, Unanswered, room_for_leads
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
    ranked = _in_turns({name: one.results for name, one in (exact or answers).items()})
    # A lead's score is the chance that it answers, and most repositories have only faint ones.
    leads = _in_turns({name: one.leads for name, one in answers.items()})
    known = {hit.id for hit in ranked if hit.kind == "commit"}
    leads = sorted((hit for hit in leads if hit.id not in known), key=lambda hit: -hit.score)
    is_approximate = bool(ranked) and not exact
    notes = ["Nothing has these very words; these come nearest."] * is_approximate
    notes += _who_is_missing(unanswered)
    if busy := sorted(name for name, one in others if lacking(one)):
        notes.append(f"Still indexing: {first_few(busy, _MOST_NAMED)}.")
    return replace(
        own,
        results=ranked[:limit],
        leads=leads[: room_for_leads(len(ranked), limit)],
        truncated=len(ranked) > limit or any(one.truncated for one in (exact or answers).values()),
        notes=notes + own.notes[own.approximate :],
        approximate=is_approximate,
        repositories=sorted(answers),
        unanswered=sorted(unanswered, key=lambda one: one.repository),
    )


def _in_turns(hits: Mapping[str, list[Hit]]) -> list[Hit]:
    placed = ((rank, name, hit) for name in hits for rank, hit in enumerate(hits[name]))
    ranked = [
        replace(hit, repository=name)
        for _, name, hit in sorted(placed, key=lambda one: (one[0], -one[2].score, one[1]))
    ]
    # Clones and forks have commits in common.
    firsts = {hit.id: hit for hit in reversed(ranked) if hit.kind == "commit"}
    return [hit for hit in ranked if firsts.get(hit.id, hit) is hit]


def _who_is_missing(unanswered: Sequence[Unanswered]) -> list[str]:
    by_reason = defaultdict(list)
    for one in unanswered:
        is_all = one.repository == EVERY_REPOSITORY
        by_reason[one.reason].append("the organisation" if is_all else one.repository)
    return [
        f"No answer from {first_few(sorted(names), _MOST_NAMED)}. {reason}"
        for reason, names in by_reason.items()
    ]
