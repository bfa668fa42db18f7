"""Records a run's findings in one transaction, and lets go of those that no longer hold."""

import statistics
from collections import Counter

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.ignore_rules import set_rules
from loregraph.daemon.services.web.references import EarlierReferences
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.support.wording import counted
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.findings import Finding, Output
from loregraph.events.types.registers import key_of
from loregraph.events.types.runs import FindingsKept
from loregraph.projections.queries.knowledge import derivation
from loregraph.projections.view import View

_MOST_NAMED = 20
_AMENDERS = {
    *("semantic_analysis", "deduplication", "ontology_classification"),
    *("observation_generation", "documentation_linker", "insight_generation"),
}


class Parameters(AgentParameters):
    pass


def run(task: Task[Parameters]) -> Output:
    world, sharing = task.world, task.world.sharing
    # The lock keeps a person's write, or a pull, from coming between our look and our append.
    with sharing.source.lock:
        with world.reading() as view:
            held, by_llm = _edits(view, task)
            counts, created = _news(view, task, held)
        if not world.is_dry:
            files = _record(task, held, by_llm)
    made = [counted(counts[name], one, many) for name, one, many in _NOUNS]
    verb = "Would create" if world.is_dry else "Created"
    confidences = [finding.confidence for finding in task.findings]
    return Output(
        confidence=statistics.fmean(confidences) if confidences else 1.0,
        summary=f"{verb} {', '.join(made)}; retired {counts['retired']}.",
        counts=dict(sorted(counts.items())),
        created=tuple(finding.name for finding in created[:_MOST_NAMED]),
        paths=() if world.is_dry else tuple(files),
    )


_NOUNS = (
    ("entities", "entity", "entities"),
    ("relations", "relation", "relations"),
    ("insights", "insight", "insights"),
)


def _edits(view: View, task: Task[Parameters]) -> tuple[derivation.Held, list[EntityEdited]]:
    """What each changed finding is from now on, and what goes in a change file."""
    knowledge, before = view.state.knowledge, task.before
    # A run that leaves out agents or findings must not undo what a whole one has made.
    only_adds = not (task.world.moves_checkpoint and before.agents >= _AMENDERS)
    retires = before.dropped.__contains__ if only_adds else before.retires
    held: derivation.Held = {finding: [] for finding in knowledge.found if retires(finding)}
    for finding_id, about in before.refreshed.items():
        if finding_id not in held:
            edits = derivation.held_edits(knowledge, finding_id)
            held[finding_id] = [derivation.refreshed_edit(view, edit, about) for edit in edits]
    again = {finding.id for finding in task.findings}
    retired = [finding for finding in held if not (held[finding] or finding in again)]
    references = EarlierReferences(knowledge, task.world.ledger.log, retired)
    by_llm = []
    for finding in task.findings:
        edit = references.kept_in(derivation.finding_edit(view, finding), finding)
        if not finding.by_llm:
            former = derivation.held_edits(knowledge, finding.id) if only_adds else []
            held[finding.id] = [derivation.added_to(one, edit) for one in former] or [edit]
        elif view.knowledge.entity(edit.key).alive is None:
            by_llm.append(edit)
        by_llm += filter(None, [derivation.reading_edit(view, finding, now_ms())])
    return derivation.overruling_exports(knowledge, held), by_llm


def _news(
    view: View, task: Task[Parameters], held: derivation.Held
) -> tuple[Counter[str], list[Finding]]:
    counts = Counter(dict.fromkeys(("entities", "relations", "insights", "retired"), 0))
    created: dict[str, Finding] = {}
    relations = set()
    for finding in sorted(
        task.findings, key=lambda f: (f.private, f.is_repeat, -f.significance, f.id)
    ):
        entity = view.knowledge.entity(key := key_of(finding.name))
        forgotten = entity.winners.get((registers.ALIVE, ""))
        is_forgotten = (
            entity.alive is False and forgotten and forgotten.edit.author != derivation.ANALYST
        )
        if is_forgotten or (finding.reading and not finding.reading.keep):
            continue
        new = Counter[str]()
        if not entity.alive and key not in created:
            created[key], new["entities"] = finding, 1
            counts[f"type:{finding.type}"] += 1
        for link in finding.relations:
            slot = (registers.RELATION, registers.relation_key(link.type, link.target))
            if (
                slot not in entity.winners
                and (key, slot) not in relations
                and key_of(link.target) != key
            ):
                relations.add((key, slot))
                new["relations"] += 1
        insight = None if finding.is_repeat else finding.fields.get(registers.INSIGHT)
        new["insights"] = int(insight not in (None, entity.extra(registers.INSIGHT)))
        counts.update(new)
        counts.update({f"shared {name}": n for name, n in new.items() if not finding.private})
    counts["retired"] = sum(
        not edits and name in view.state.knowledge.found for name, edits in held.items()
    )
    return counts, sorted(created.values(), key=lambda f: (-f.significance, -f.confidence, f.id))


def _record(task: Task[Parameters], held: derivation.Held, by_llm: list[EntityEdited]) -> list[str]:
    world, agents = task.world, task.before.agents if task.world.moves_checkpoint else ()
    recorder = world.sharing.recorder
    kept = FindingsKept(
        *(world.run, {}),
        head=task.scope.head if "git_history" in agents else None,
        covered=task.scope.covered if "vibe_history" in agents else None,
    )
    set_rules(world.project, world.sharing.exporter.path)
    events = recorder.holding(held, kept)
    return recorder.record(world.project, list(map(recorder.without_erased, by_llm)), also=events)
