"""The agents that weed findings out: those that are poor, repeated or no longer true."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pydantic

from loregraph.daemon.analysers.findings import quality
from loregraph.daemon.analysers.findings.comparable import Card, entity_card
from loregraph.daemon.analysers.findings.duplicates import Duplicates, Pair
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.workflows.task import Agent, Task, World, mean
from loregraph.events.types.findings import Fault, Finding, Output
from loregraph.projections.queries.knowledge.derivation import held_edits
from loregraph.projections.view import View


class QualityAssurance(Agent):
    """Checks each finding's evidence, specificity and novelty. Routing follows from its faults."""

    min_words: int = pydantic.Field(quality.FEWEST_WORDS, ge=1, le=50)
    """How many telling words a finding's observations must have."""

    def run(self, task: Task) -> Output:
        with task.world.reading() as view:
            check = quality.EvidenceCheck(view, task.scope.history)

        def fault_of(view: View, finding: Finding) -> Fault | None:
            return next(quality.faults_of(view, check, finding, self.min_words), None)

        faults = tuple(filter(None, task.world.read_each(fault_of, task.findings)))
        total, kinds = len(task.findings), Counter[str](fault.kind for fault in faults)
        passed = total - sum(not fault.in_reading for fault in faults)
        return Output(
            confidence=task.confidence * passed / max(total - kinds["novelty"], 1),
            summary=f"{passed} of {total} findings passed.",
            faults=faults,
            counts={"candidates": total, "passed": passed, **kinds},
        )


class EntityCards:
    """Kept between runs, so that only the entities that have changed are merged again."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int, int], Card | None] = {}

    def existing(self, task: Task) -> tuple[list[Card], dict[str, str]]:
        """The entities that will outlast the run, without the earlier versions of its findings.

        Also the key of the entity that each of those findings made before.
        """
        cards, makers = self._all(task.world), defaultdict(list)
        with task.world.reading() as view:
            for finding_id, edit_ids in view.state.knowledge.found.items():
                for edit_id in edit_ids:
                    makers[edit_id].append(finding_id)
        again = {finding.id for finding in task.findings}
        standing = []
        held: dict[str, str] = {}
        for card in cards:
            ids = [finding_id for edit_id in card.heads for finding_id in makers.get(edit_id, ())]
            held |= dict.fromkeys(again.intersection(ids), card.key)
            if not ids or not all(one in again or task.retires(one) for one in ids):
                standing.append(card)
        return standing, held

    def _all(self, world: World) -> list[Card]:
        with world.reading() as view:
            rows, erased = view.state.knowledge.entities, view.state.last_erasure
            versions = [(key, row.changed, erased) for key, row in rows.items() if key]
        former = self._known
        known = {version: former[version] for version in versions if version in former}
        new = [version for version in versions if version not in known]
        cards = world.read_each(lambda view, one: entity_card(view.state.knowledge, one[0]), new)
        self._known = known = known | dict(zip(new, cards, strict=True))
        return [card for card in known.values() if card]


class Deduplication(Agent):
    """Merges findings that say the same, and tells apart those that only share a name."""

    similarity: float = pydantic.Field(0.88, ge=0.5, le=1)
    """The cosine from which two names that do not conflict say the same."""

    prompts_llm = True

    def run(self, task: Task, cards: EntityCards, embedder: Embedder) -> Output:
        duplicates = Duplicates(task.findings, *cards.existing(task))
        cosines: dict[Pair, float] = {}
        for private in (False, True):
            pairs = [pair for pair in duplicates.unsure if pair[0].private == private]
            cosines |= _cosines(task, embedder, pairs, private=private)
        amendments = duplicates.settle(cosines, self.similarity)
        total, merged, apart = len(task.findings), len(duplicates.repeats), duplicates.told_apart
        return Output(
            confidence=mean((score for _, score in duplicates.repeats.values()), task.confidence),
            summary=f"Merged {merged} of {total} findings, and told {apart} apart by name.",
            amendments=tuple(amendments),
            counts={"candidates": total, "merged": merged, "renamed": apart},
        )


def _cosines(
    task: Task, embedder: Embedder, pairs: Sequence[Pair], *, private: bool
) -> dict[Pair, float]:
    """Empty if there is no model."""
    if not (texts := sorted({card.name for pair in pairs for card in pair})):
        return {}
    # Imported here because most runs have no two findings alike enough to compare.
    import numpy as np

    is_dry = task.world.is_dry
    # After an erasure, the names may hold its text.
    may_keep = not is_dry and task.world.base.state is task.world.ledger.state
    if task.llm and not is_dry and (given := task.llm.embed(texts, private=private)):
        matrix = np.array(given, np.float32)
    elif packed := embedder.vectors(texts, keep=may_keep):
        matrix = np.array([np.frombuffer(vector, np.int8) for vector in packed], np.float32)
    else:
        return {}
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-9)
    vectors = dict(zip(texts, matrix, strict=True))
    return {(a, b): round(float(vectors[a.name] @ vectors[b.name]), 3) for a, b in pairs}


class ContentValidation(Agent):
    """Refreshes earlier findings whose code has changed, and retires those without ground.

    What a person wrote is never changed here.
    """

    runs_without_findings = True

    def run(self, task: Task) -> Output:
        with task.world.reading() as view:
            ids = sorted(view.state.knowledge.found)
            check = quality.EvidenceCheck(view, task.scope.history)
        dropped, refreshed, counts = {}, {}, Counter[str]()

        def validate(view: View, finding: str) -> None:
            for edit in held_edits(view.state.knowledge, finding):
                counts["checked"] += 1
                places = quality.present_places(view, edit)
                if why := quality.why_retired(check, edit, places):
                    dropped[finding] = why
                elif places is not None:
                    refreshed[finding] = places

        task.world.read_each(validate, ids)
        checked = counts["checked"]
        return Output(
            confidence=1 - len(refreshed) / 2 / max(checked, 1),
            summary=f"Of {checked}, refreshed {len(refreshed)} and retired {len(dropped)}.",
            dropped=dropped,
            refreshed=refreshed,
            counts={**counts, "refreshed": len(refreshed), "retired": len(dropped)},
        )
