"""What a repair lost, in words that a person can act on."""

from collections.abc import Iterator, Sequence

from loregraph.events.replies import Gap, Repair
from loregraph.events.support.wording import counted, first_few

_MOST_NAMED = 5


def notes(
    repair: Repair, risky: Sequence[Gap], names: Sequence[str], unchanged: int
) -> Iterator[str]:
    """`risky` are the gaps that may have held knowledge, and `names` its entities, where known."""
    yield f"Saved {counted(repair.saved, 'event')}. What was left before is in {repair.set_aside}."
    if repair.gaps:
        spans = first_few([_span(gap) for gap in repair.gaps], _MOST_NAMED)
        yield (
            f"Lost {counted(repair.lost, 'event')}, at {spans}. Git, the transcripts and "
            "the shared knowledge are read again. `loregraph update --full` redoes the analysis."
        )
    if repair.from_snapshot:
        yield f"The snapshot gave back {counted(repair.from_snapshot, 'write')} of knowledge."
    if repair.knowledge_at_risk:
        periods = list(dict.fromkeys(map(_period, risky))) or ["just before the damage"]
        when = first_few(periods, _MOST_NAMED)
        yield f"Private knowledge that was written {when} may be gone. Add it again."
    else:
        yield "No knowledge was lost."
    if names:
        listed = first_few(names, _MOST_NAMED)
        yield f"A write to each of these was damaged, so check them: {listed}."
    if repair.erasure_lost:
        yield (
            "The record of an erasure was lost, so the erased text can come back from git and "
            "the transcripts. Run `loregraph erase` for it again."
        )
    if repair.gaps or unchanged < repair.saved:
        since = f"after position {unchanged}" if unchanged else "before this repair"
        yield f"A chain hash that was noted {since} no longer holds."


def _span(gap: Gap) -> str:
    is_one = gap.first == gap.last
    return f"position {gap.first}" if is_one else f"positions {gap.first} to {gap.last}"


def _period(gap: Gap) -> str:
    if gap.after and gap.before:
        return (
            f"at {gap.after}"
            if gap.after == gap.before
            else f"between {gap.after} and {gap.before}"
        )
    if gap.after:
        return f"since {gap.after}"
    return f"until {gap.before}" if gap.before else "at any time"
