"""Failures that recur, how significant each finding is, and what an LLM makes of them."""

from collections.abc import Sequence

import pydantic
from msgspec.structs import replace

from loregraph.daemon.analysers.findings.quality import EvidenceCheck
from loregraph.daemon.analysers.insights.candidates import Candidates
from loregraph.daemon.analysers.semantics import readings, recurrence
from loregraph.daemon.analysers.semantics.significance import significance_of
from loregraph.daemon.analysers.structure.outline import outline_of
from loregraph.daemon.git.runner import Git
from loregraph.daemon.services.llm.session import Llm
from loregraph.daemon.workflows.excerpts import Excerpts
from loregraph.daemon.workflows.task import Agent, Task, mean
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Amendment, Finding, LlmReading, Output
from loregraph.projections.queries.lessons.patterns import patterns

_OF_EARLIER_RELEASES = ("semantic_analysis:convention:", "semantic_analysis:coupling:")
_KINDS_OF_RECURRENCE = 4


class SemanticAnalysis(Agent):
    max_patterns: int = pydantic.Field(6, ge=0, le=100)
    """How many failures that recur."""
    max_readings: int = pydantic.Field(100, ge=0, le=10_000)
    """How many findings an LLM is shown in one run."""
    batch_size: int = pydantic.Field(5, ge=1, le=20)

    brings_findings = True
    prompts_llm = True

    def run(self, task: Task) -> Output:
        outline = outline_of(task.world.base.code)
        found = [f for f in _patterns(task, self.max_patterns) if f.id not in task.faulty]
        rated = [
            replace(finding, significance=significance_of(finding, outline))
            for finding in (*task.findings, *found)
        ]
        read, proposed = self._read(task, task.llm, rated) if task.llm else ({}, [])
        found += [finding for finding in proposed if finding.id not in task.faulty]
        unfounded = sum(len(reading.unfounded) for reading in read.values())
        summary = (
            f"Found {counted(len(found), 'pattern')} and rated {counted(len(rated), 'finding')}."
        )
        if read:
            summary += (
                f" An LLM read {len(read)}, and made {counted(unfounded, 'unfounded claim')}."
            )
        return Output(
            confidence=mean(one.confidence for one in rated),
            summary=summary,
            findings=tuple(found),
            amendments=tuple(
                Amendment(id=one.id, significance=one.significance, reading=read.get(one.id))
                for one in rated
            ),
            covers=(recurrence.FAILURE, *_OF_EARLIER_RELEASES),
            counts={"patterns": len(found), "read": len(read), "unfounded": unfounded},
        )

    def _read(
        self, task: Task, llm: Llm, findings: Sequence[Finding]
    ) -> tuple[dict[str, LlmReading], list[Finding]]:
        allowed = [finding for finding in findings if llm.allows_private or not finding.private]
        world = task.world
        with world.reading() as view:
            known = Candidates(view, task.scope.history)
            hashes = {finding.id: known.input_hash(finding.id) for finding in allowed}
        unread = [finding for finding in allowed if hashes[finding.id] not in known.readings]
        unread.sort(key=lambda finding: (-finding.significance, finding.id))
        excerpts = Excerpts(world.ledger, Git(world.project.root), view)
        read: dict[str, LlmReading] = {}
        proposed: dict[str, Finding] = {}
        for some in readings.batches(unread[: self.max_readings], self.batch_size):
            world.check_cancelled()
            private = some[0].private
            pairs = ((excerpts.candidate(hashes[one.id], one), one) for one in some)
            shown = [(one, f) for one, f in pairs if one.excerpts and one.private == private]
            material: dict[str, object] = {"candidates": [candidate for candidate, _ in shown]}
            # The other batches' prompts stay as they were, so a retry reuses their replies.
            if faults := [f.message for f in task.faults if any(f.finding == s.id for s in some)]:
                material["faults"] = faults
            if shown and (
                said := llm.ask(readings.REVIEW, material, readings.Review, private=private)
            ):
                own, across = readings.founded(said, shown)
                read |= own
                proposed |= {finding.id: finding for finding in across}
        return read, list(proposed.values())


def _patterns(task: Task, most: int) -> list[Finding]:
    with task.world.reading() as view:
        hits = patterns(view, most * _KINDS_OF_RECURRENCE).results
        check = EvidenceCheck(view, task.scope.history)
        return list(recurrence.recurring_failures(hits, check))[:most]
