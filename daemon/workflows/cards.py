"""Findings and existing entities in one shape, so that they can be compared."""

import functools
import weakref
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.workflows.task import Task, World
from loregraph.events.types import registers
from loregraph.events.types.authored import ANALYSIS_ORIGIN, LLM_ORIGIN, EntityEdited
from loregraph.events.types.findings import Finding
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.knowledge.lens import all_now, shared_now
from loregraph.projections.knowledge.merge import merge
from loregraph.projections.text.claims import Claim, claim_of

EVENT_TYPES = frozenset({"Decision", "ArchitecturalChange", "Evolution", "Solution"})
"""These tell of something that happened. The other findings describe code."""
_ENTITIES_A_LOCK = 50


@dataclass(frozen=True, eq=False)
class Card:
    name: str
    type: str
    time_ms: int
    private: bool
    about: tuple[str, ...]
    commits: frozenset[str]
    opening: str
    """Its first observation."""
    finding: Finding | None = None
    is_written: bool = False
    """A person or another tool made it, and no analysis."""
    heads: frozenset[str] = frozenset()
    """The edits by which an analysis made it, as against those of repeats."""

    @functools.cached_property
    def key(self) -> str:
        return key_of(self.name)

    @functools.cached_property
    def claim(self) -> Claim:
        return claim_of(self.name)

    @functools.cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(place.partition(":")[0] for place in self.about)

    @property
    def age(self) -> tuple[bool, int, str]:
        """What a person wrote comes first, and then the oldest."""
        return (not self.is_written, self.time_ms, self.finding.id if self.finding else self.key)


@dataclass(frozen=True)
class Existing:
    cards: list[Card]
    """The entities that will outlast the run, without the earlier versions of its findings."""
    held: dict[str, str]
    """The key of the entity that each of the run's findings made before."""


_Remembered = dict[str, tuple[tuple[int, int], Card | None]]
_remembered: weakref.WeakKeyDictionary[Ledger, _Remembered] = weakref.WeakKeyDictionary()


def card_of(finding: Finding) -> Card:
    commits = frozenset(item.commit for item in finding.evidence if item.commit)
    opening = next(iter(finding.observations), "")
    return Card(
        *(finding.name, finding.type, finding.time_ms, finding.private),
        *(finding.about, commits, opening, finding),
    )


def leading(findings: Iterable[Finding]) -> list[Finding]:
    """Those that become an entity of their own."""
    return [f for f in findings if not f.is_repeat and (f.reading is None or f.reading.keep)]


def existing(task: Task[Any]) -> Existing:
    cards = _entity_cards(task.world)
    with task.world.reading() as view:
        found = dict(view.state.knowledge.found)
    makers = defaultdict(list)
    for finding_id, edit_ids in found.items():
        for edit_id in edit_ids:
            makers[edit_id].append(finding_id)
    again = {finding.id for finding in task.findings}
    standing = []
    held: dict[str, str] = {}
    for card in cards:
        ids = [finding_id for edit_id in card.heads for finding_id in makers.get(edit_id, ())]
        held |= dict.fromkeys(again.intersection(ids), card.key)
        if not ids or not all(one in again or task.before.retires(one) for one in ids):
            standing.append(card)
    return Existing(standing, held)


def _entity_cards(world: World) -> list[Card]:
    """Only the entities that changed since the last run are merged again."""
    with world.reading() as view:
        rows, erased = view.state.knowledge.entities, view.state.last_erasure
        versions = {key: (row.changed, erased) for key, row in rows.items() if key}
    former = _remembered.get(world.ledger, {})
    known = {key: former[key] for key in versions if former.get(key, (None,))[0] == versions[key]}
    changed = [key for key in versions if key not in known]
    for start in range(0, len(changed), _ENTITIES_A_LOCK):
        with world.reading() as view:
            for key in changed[start : start + _ENTITIES_A_LOCK]:
                known[key] = (versions[key], _entity_card(view.state.knowledge, key))
    _remembered[world.ledger] = known
    return [card for _, card in known.values() if card]


def _entity_card(knowledge: Knowledge, key: str) -> Card | None:
    """A shared entity's card has nothing of what was added to it in private."""
    row = knowledge.entities.get(key)
    for chosen in (shared_now, all_now):
        rows = ((name, knowledge.edits[name]) for name in (row.edits if row else ()))
        edits = {name: each.edit for name, each in rows if chosen(name, each)}
        if (entity := merge(key, edits.values())).alive:
            break
    else:
        return None
    analysed = {name for name, e in edits.items() if e.origin in (ANALYSIS_ORIGIN, LLM_ORIGIN)}
    heads = {name for name in analysed if _writes(edits[name], registers.ALIVE)}
    heads = {name for name in heads if _writes(edits[name], registers.SIGNIFICANCE)}
    if not heads and analysed == edits.keys():
        return None
    cited = (found.write.value.get("commit") for found in entity.each(registers.EVIDENCE))
    said = (registers.observation_text(f.write.value) for f in entity.each(registers.OBSERVATION))
    return Card(
        entity.name,
        entity.value(registers.TYPE, registers.DEFAULT_TYPE),
        min(edits[name].ms for name in heads or edits),
        chosen is all_now,
        tuple(entity.value(registers.ABOUT, ())),
        frozenset(sha for sha in cited if isinstance(sha, str)),
        next(said, ""),
        is_written=not heads,
        heads=frozenset(heads),
    )


def _writes(edit: EntityEdited, field: str) -> bool:
    return any(item.field == field for item in edit.writes)
