"""Records a run's findings in one transaction, and lets go of those that no longer hold."""

from collections import Counter

from loregraph.daemon.analysers.insights.candidates import Candidates
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.ignore_rules import set_rules
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows.agents.references import EarlierReferences
from loregraph.daemon.workflows.scope import ANALYSIS
from loregraph.daemon.workflows.task import Agent, Task, mean
from loregraph.events.support.wording import counted
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.findings import Finding, Output
from loregraph.events.types.registers import key_of
from loregraph.events.types.runs import FindingsKept
from loregraph.projections.queries.knowledge import derivation
from loregraph.projections.text.words import word_list
from loregraph.projections.view import View

_AMENDERS = word_list(
    """semantic_analysis deduplication ontology_classification observation_generation
    documentation_linker insight_generation"""
)


class Persistence(Agent):
    runs_without_findings = True

    def run(self, task: Task, sharing: Sharing) -> Output:
        # The lock keeps a person's write, or a pull, from coming between our look and our append.
        with sharing.source.lock:
            with task.world.reading() as view:
                held, by_llm = _edits(view, task)
                counts, created, documented = _news(view, task, held)
                held = derivation.overruling_exports(view.state.knowledge, held)
            files = [] if task.world.is_dry else _record(task, sharing, held, by_llm)
        made = (
            f"{counted(counts['entities'], 'entity', 'entities')}, "
            f"{counted(counts['relations'], 'relation')}, {counted(counts['insights'], 'insight')}"
        )
        verb = "Would create" if task.world.is_dry else "Created"
        return Output(
            confidence=mean(finding.confidence for finding in task.findings),
            summary=f"{verb} {made}; retired {counts['retired']}.",
            counts=dict(sorted(counts.items())),
            created=tuple(finding.name for finding in created),
            documented=tuple(documented),
            paths=tuple(files),
        )


def _edits(view: View, task: Task) -> tuple[derivation.Held, list[EntityEdited]]:
    """What each changed finding is from now on, and what goes in a change file."""
    knowledge = view.state.knowledge
    # A run that leaves out agents or findings must not undo what a whole one has made.
    only_adds = not (task.world.moves_checkpoint and task.agents >= _AMENDERS)
    retires = task.dropped.__contains__ if only_adds else task.retires
    held: derivation.Held = {
        finding: []
        for finding in filter(retires, knowledge.found)
        # What a person has built on goes only when it is shown to be wrong.
        if finding in task.dropped or not derivation.is_adopted(view, finding)
    }
    for finding_id, about in task.refreshed.items():
        if finding_id not in held:
            edits = derivation.held_edits(knowledge, finding_id)
            held[finding_id] = [derivation.refreshed_edit(view, edit, about) for edit in edits]
    again = {finding.id for finding in task.findings}
    retired = [finding for finding in held if not (held[finding] or finding in again)]
    references = EarlierReferences(knowledge, task.world.ledger, retired)
    by_llm, candidates = [], Candidates(view, task.scope.history)
    for finding in task.findings:
        edit = references.kept_in(derivation.finding_edit(view, finding), finding)
        if not finding.by_llm:
            former = derivation.held_edits(knowledge, finding.id) if only_adds else []
            held[finding.id] = [derivation.added_to(one, edit) for one in former] or [edit]
        elif view.knowledge.entity(edit.key).alive is None:
            by_llm.append(edit)
        if (reading := finding.reading) and reading.input_hash not in candidates.readings:
            candidates.readings[reading.input_hash] = (reading, finding.private)
            by_llm.append(derivation.reading_edit(view, reading, now_ms(), private=finding.private))
    return candidates.applied(held), by_llm


def _news(
    view: View, task: Task, held: derivation.Held
) -> tuple[Counter[str], list[Finding], list[str]]:
    """Counts, the new entities, and the names of those with a new insight document."""
    counts = Counter(dict.fromkeys(("entities", "relations", "insights", "retired"), 0))
    created: dict[str, Finding] = {}
    relations, documented = set(), []
    found = [derivation.finding_of(name, edits) for name, edits in held.items() if edits]
    found += (finding for finding in task.findings if finding.by_llm)
    ranked = sorted(found, key=lambda f: (f.private, f.is_repeat, -f.significance, f.id))
    for finding in ranked:
        entity = view.knowledge.entity(key := key_of(finding.name))
        ended = entity.winners.get((registers.ALIVE, "")) if entity.alive is False else None
        if ended and ended.edit.author != derivation.ANALYST:
            continue
        new = Counter[str]()
        if not entity.alive and key not in created:
            created[key], new["entities"] = finding, 1
            counts[f"type:{finding.type}"] += 1
        for link in finding.relations:
            slot = (registers.RELATION, registers.relation_key(link.type, link.target))
            is_known = slot in entity.winners or (key, slot) in relations
            if not is_known and key_of(link.target) != key:
                relations.add((key, slot))
                new["relations"] += 1
        insight = None if finding.is_repeat else finding.fields.get(registers.INSIGHT)
        new["insights"] = int(insight not in (None, entity.extra(registers.INSIGHT)))
        documented += [finding.name] * new["insights"]
        counts.update(new)
        counts.update({f"shared {name}": n for name, n in new.items() if not finding.private})
    counts["retired"] = sum(
        not edits and name in view.state.knowledge.found for name, edits in held.items()
    )
    best_first = sorted(created.values(), key=lambda f: (-f.significance, -f.confidence, f.id))
    return counts, best_first, documented


def _record(
    task: Task, sharing: Sharing, held: derivation.Held, by_llm: list[EntityEdited]
) -> list[str]:
    world, agents = task.world, task.agents if task.world.moves_checkpoint else ()
    recorder = sharing.recorder
    head = task.scope.head if "git_history" in agents else None
    covered = task.scope.covered if "vibe_history" in agents else None
    set_rules(world.project, sharing.exporter.path)
    is_whole = bool(agents) and task.failed.isdisjoint(("git_history", "vibe_history"))
    kept = FindingsKept(world.run, {}, head, covered, analyser=ANALYSIS if is_whole else 0)
    events = recorder.holding(held, kept)
    return recorder.record(world.project, list(map(recorder.without_erased, by_llm)), also=events)
