"""Refreshes earlier findings whose code has changed, and retires those that have lost their ground.

What a person wrote is never changed here. Its staleness is only counted.
"""

from collections import Counter

import msgspec

from loregraph.daemon.workflows.evidence import EvidenceCheck
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.replies import Evidence
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.findings import Output
from loregraph.projections.queries.knowledge.anchors import anchor_of, follow, is_same
from loregraph.projections.queries.knowledge.derivation import held_edits
from loregraph.projections.view import View

_FINDINGS_A_LOCK = 100


class Parameters(AgentParameters):
    pass


def run(task: Task[Parameters]) -> Output:
    with task.world.reading() as view:
        ids, check = sorted(view.state.knowledge.found), EvidenceCheck(view, task.scope)
    dropped, refreshed, counts = {}, {}, Counter[str]()
    for start in range(0, len(ids), _FINDINGS_A_LOCK):
        with task.world.reading() as view:
            for finding in ids[start : start + _FINDINGS_A_LOCK]:
                for edit in held_edits(view.state.knowledge, finding):
                    counts["checked"] += 1
                    places = _present_places(view, edit)
                    if why := _why_retired(check, edit, places):
                        dropped[finding] = why
                    elif places is not None:
                        refreshed[finding] = places
    return Output(
        confidence=1 - len(refreshed) / 2 / max(counts["checked"], 1),
        summary=f"Of {counts['checked']}, refreshed {len(refreshed)} and retired {len(dropped)}.",
        dropped=dropped,
        refreshed=refreshed,
        counts={**counts, "refreshed": len(refreshed), "retired": len(dropped)},
    )


def _present_places(view: View, edit: EntityEdited) -> tuple[str, ...] | None:
    """None if its code is as it was."""
    then = next((item.value for item in edit.writes if item.field == registers.ANCHOR), None) or {}
    if all((now := anchor_of(view, place)) and is_same(then[place], now) for place in then):
        return None
    followed = (follow(view, place, anchor) for place, anchor in then.items())
    return tuple(place for place in followed if anchor_of(view, place))


def _why_retired(
    check: EvidenceCheck, edit: EntityEdited, places: tuple[str, ...] | None
) -> str | None:
    if places == ():
        return "All that it was about is gone."
    cited = [
        msgspec.convert(item.value, Evidence)
        for item in edit.writes
        if item.field == registers.EVIDENCE and item.value
    ]
    # Lines of code move, and their finding is made anew by its agent.
    grounds = [item for item in cited if item.commit or check.is_chat(item)]
    return next(filter(None, (check.fault(item, private=edit.private) for item in grounds)), None)
