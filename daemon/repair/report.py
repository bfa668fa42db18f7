"""What a repair lost, in words that a person can act on."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from loregraph.daemon.core.log_head import HeadMark
from loregraph.daemon.repair.new_log import NewLog
from loregraph.daemon.repair.whole_rows import WholeRows
from loregraph.events.log.erasure import Eraser
from loregraph.events.replies import Gap, Repair
from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.base import type_of
from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.projections.state import State

_MOST_NAMED = 5


def report_of(
    cause: str,
    folder: Path,
    rows: WholeRows,
    new_log: NewLog,
    snapshot: State,
    mark: HeadMark | None,
) -> Repair:
    risky = [gap for gap in new_log.gaps if _may_have_held_knowledge(gap, rows, snapshot)]
    lacks_rules = mark and len(rows.rules) + len(new_log.rescued_rules) < mark.erasure_rules
    repair = Repair(
        cause=cause,
        set_aside=str(folder),
        saved=new_log.saved,
        lost=new_log.lost,
        gaps=new_log.gaps,
        redone=new_log.redone,
        from_snapshot=len(new_log.rescued),
        # With no mark, nothing says where the log ended.
        knowledge_at_risk=bool(risky) or mark is None,
        erasure_lost=bool(lacks_rules or (rows.unlisted and not new_log.rescued_rules)),
    )
    repair.notes += _notes(repair, risky, _damaged_names(rows, snapshot), new_log.unchanged)
    return repair


def _may_have_held_knowledge(gap: Gap, rows: WholeRows, snapshot: State) -> bool:
    others = EVENT_TYPES.keys() - {type_of(EntityEdited)}
    return any(
        (row := rows.broken.get(position)) is None or row.type not in others
        for position in range(max(gap.first, snapshot.position + 1), gap.last + 1)
    )


def _damaged_names(rows: WholeRows, snapshot: State) -> list[str]:
    eraser = Eraser([*rows.rules, *snapshot.erasure_rules])
    events = (row.event() for at, row in rows.broken.items() if at > snapshot.position)
    return sorted({eraser.mask_text(e.key) for e in events if isinstance(e, EntityEdited)})


def _notes(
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
        is_one = gap.after == gap.before
        return f"at {gap.after}" if is_one else f"between {gap.after} and {gap.before}"
    if gap.after:
        return f"since {gap.after}"
    return f"until {gap.before}" if gap.before else "at any time"
