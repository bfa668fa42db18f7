"""Insight documents, with diagrams drawn from the graph."""

import statistics
from collections.abc import Sequence

import msgspec
import pydantic

from loregraph.daemon.analysers.history.commit_findings import EXPLAINED
from loregraph.daemon.analysers.structure.outline import Outline, outline_of
from loregraph.daemon.workflows.insights.diagrams import Diagram, diagrams_of
from loregraph.daemon.workflows.insights.text import Material, document, summary_by
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.replies import Evidence
from loregraph.events.support.wording import counted
from loregraph.events.types import registers
from loregraph.events.types.findings import Amendment, Finding, Output
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.lens import all_now, shared_now
from loregraph.projections.view import View

_STRUCTURE_SHARE = 0.4


class Parameters(AgentParameters):
    min_significance: int = pydantic.Field(5, ge=1, le=10)
    max_insights: int = pydantic.Field(10, ge=0, le=200)
    """In one run."""


def run(task: Task[Parameters]) -> Output:
    world = task.world
    outline = outline_of(world.base.code)
    findings = most_significant(
        [f for f in task.findings if _has_more(outline, f)], task.parameters
    )
    drawn = [diagrams_of(outline, finding.about) for finding in findings]
    with world.reading() as view:
        materials = [_material(view, task, *pair) for pair in zip(findings, drawn, strict=True)]
    amendments = []
    for material in materials:
        world.check_cancelled()
        text = document(material, summary_by(task.llm, material) if task.llm else "")
        amendments.append(Amendment(id=material.finding.id, fields={registers.INSIGHT: text}))
    diagrams = sum(map(len, drawn))
    return Output(
        confidence=statistics.fmean(f.confidence for f in findings) if findings else 1.0,
        summary=f"Wrote {counted(len(findings), 'document')} with {counted(diagrams, 'diagram')}.",
        amendments=tuple(amendments),
        counts={"documents": len(findings), "diagrams": diagrams},
    )


def most_significant(findings: Sequence[Finding], parameters: Parameters) -> list[Finding]:
    """Structure is found anew in every run, so a fixed share keeps its documents the same ones."""
    worthy = [
        finding
        for finding in findings
        if _significance(finding) >= parameters.min_significance and not finding.is_repeat
        if finding.reading is None or finding.reading.keep
    ]
    worthy.sort(key=lambda f: (f.private, -_significance(f)))
    most = parameters.max_insights
    structure = [f for f in worthy if f.agent == "code_graph"][: round(_STRUCTURE_SHARE * most)]
    others = [f for f in worthy if f.agent != "code_graph"]
    others.sort(key=lambda f: (-_significance(f), -f.confidence, -f.time_ms, f.id))
    others.sort(key=lambda f: (f.private, f.type != "ArchitecturalChange"))
    return [*structure, *others][:most]


def _has_more(outline: Outline, finding: Finding) -> bool:
    """Whether a document has a reason to give, or a structure to draw."""
    if finding.reading and finding.reading.observations:
        return True
    if finding.agent == "git_history":
        return EXPLAINED in finding.tags or finding.type == "ArchitecturalChange"
    if finding.id.startswith("code_graph:abstraction:"):
        path, _, name = finding.about[0].rpartition(":")
        return len(outline.subtypes.get((path, name), ())) > 1
    return True


def _significance(finding: Finding) -> int:
    return (finding.reading and finding.reading.significance) or finding.significance


def _material(
    view: View, task: Task[Parameters], finding: Finding, diagrams: list[Diagram]
) -> Material:
    """A shared document names nothing private."""
    lens = view.state.knowledge.lens(all_now if finding.private else shared_now)
    found = {key_of(f.name) for f in task.findings if finding.private or not f.private}
    related = [
        link
        for link in finding.relations
        if (key := key_of(link.target)) != key_of(finding.name)
        if key in found or lens.standing(key)[0]
    ]
    commits = view.state.history.commits
    subjects = {
        e.commit: commits[e.commit].subject for e in finding.evidence if e.commit in commits
    }
    docs = [msgspec.convert(doc, Evidence) for doc in finding.fields.get("docs", ())]
    return Material(finding, subjects, related, docs, diagrams)
