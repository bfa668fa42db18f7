"""Patterns, how significant each finding is, and what an LLM makes of the most significant."""

import statistics
from collections.abc import Iterator, Sequence

import pydantic
from msgspec.structs import replace

from loregraph.daemon.analysers.semantics import conventions, coupling, recurrence
from loregraph.daemon.analysers.semantics.readings import Batch, is_read
from loregraph.daemon.analysers.semantics.significance import significance_of
from loregraph.daemon.analysers.structure.outline import Outline, outline_of
from loregraph.daemon.services.llm.session import Llm
from loregraph.daemon.workflows.evidence import EvidenceCheck
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Amendment, Finding, Output, Reading
from loregraph.projections.queries.lessons.patterns import patterns

_KINDS_OF_RECURRENCE = 4


class Parameters(AgentParameters):
    max_patterns: int = pydantic.Field(6, ge=0, le=100)
    """Of each kind: conventions, files that change together, and failures that recur."""
    max_readings: int = pydantic.Field(100, ge=0, le=10_000)
    """How many findings an LLM is shown in one run."""
    batch_size: int = pydantic.Field(5, ge=1, le=20)


def run(task: Task[Parameters]) -> Output:
    outline = outline_of(task.world.base.code)
    # The code and the history cannot say more at a second look.
    faulty = {fault.finding for fault in task.faults if not fault.in_reading}
    found = [finding for finding in _patterns(task, outline) if finding.id not in faulty]
    rated = [
        replace(finding, significance=significance_of(finding, outline))
        for finding in (*task.findings, *found)
    ]
    readings, proposed = _read(task, task.llm, rated) if task.llm else ({}, [])
    found += [finding for finding in proposed if finding.id not in faulty]
    unfounded = sum(len(reading.unfounded) for reading in readings.values())
    summary = f"Found {counted(len(found), 'pattern')} and rated {counted(len(rated), 'finding')}."
    if readings:
        summary += (
            f" An LLM read {len(readings)}, and made {counted(unfounded, 'unfounded claim')}."
        )
    return Output(
        confidence=statistics.fmean([one.confidence for one in rated] or [1.0]),
        summary=summary,
        findings=tuple(found),
        amendments=tuple(
            Amendment(id=one.id, significance=one.significance, reading=readings.get(one.id))
            for one in rated
        ),
        covers=(conventions.ID_PREFIX, coupling.ID_PREFIX, recurrence.ID_PREFIX),
        counts={"patterns": len(found), "read": len(readings), "unfounded": unfounded},
    )


def _patterns(task: Task[Parameters], outline: Outline) -> Iterator[Finding]:
    most = task.parameters.max_patterns
    found = conventions.conventions(outline, most)
    with task.world.reading() as view:
        times = {
            finding.id: [
                t.time_ms for item in finding.evidence for t in view.past.of(item.path or "")
            ]
            for finding in found
        }
        touches = coupling.recent_touches(view)
    yield from (replace(finding, time_ms=max(times[finding.id], default=0)) for finding in found)
    yield from coupling.couplings(touches, set(outline.into), most)
    with task.world.reading() as view:
        hits = patterns(view, most * _KINDS_OF_RECURRENCE).results
        failures = list(recurrence.recurring_failures(hits, EvidenceCheck(view, task.scope)))
    yield from failures[:most]


def _read(
    task: Task[Parameters], llm: Llm, findings: Sequence[Finding]
) -> tuple[dict[str, Reading], list[Finding]]:
    allowed = [finding for finding in findings if llm.allows_private or not finding.private]
    with task.world.reading() as view:
        unread = [finding for finding in allowed if not is_read(view, finding)]
    unread.sort(key=lambda finding: (-finding.significance, finding.id))
    del unread[task.parameters.max_readings :]
    size = task.parameters.batch_size
    batches = [
        alike[start : start + size]
        for private in (False, True)
        if (alike := [finding for finding in unread if finding.private == private])
        for start in range(0, len(alike), size)
    ]
    readings: dict[str, Reading] = {}
    proposed: dict[str, Finding] = {}
    for batch in sorted(batches, key=lambda batch: -batch[0].significance):
        read, across = Batch(task.world, batch).read(llm, task.faults)
        readings |= read
        proposed |= {finding.id: finding for finding in across}
    return readings, list(proposed.values())
