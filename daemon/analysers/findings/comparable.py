"""Cards: findings and existing entities in one shape, so that they can be compared."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from loregraph.events.types import registers
from loregraph.events.types.authored import ANALYSIS_ORIGIN, LLM_ORIGIN
from loregraph.events.types.findings import Finding
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.knowledge.merge import merge
from loregraph.projections.knowledge.merged_entities import all_now, shared_now
from loregraph.projections.text.claims import TitleClaim, claim_of

EVENT_TYPES = frozenset({"Decision", "ArchitecturalChange", "Evolution", "Solution"})
"""These tell of something that happened. The other findings describe code."""
_HEAD_FIELDS = {registers.ALIVE, registers.SIGNIFICANCE}


@dataclass(frozen=True, eq=False, kw_only=True)
class Card:
    name: str
    type: str
    time_ms: int
    private: bool
    about: tuple[str, ...]
    commits: frozenset[str]
    opening: str
    """Its first observation."""
    is_written: bool = False
    """A person or another tool made it, and no analysis."""
    heads: frozenset[str] = frozenset()
    """The edits by which an analysis made it, as against those of repeats."""

    @functools.cached_property
    def key(self) -> str:
        return key_of(self.name)

    @functools.cached_property
    def claim(self) -> TitleClaim:
        return claim_of(self.name)

    @functools.cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(place.partition(":")[0] for place in self.about)

    @property
    def is_event(self) -> bool:
        return self.type in EVENT_TYPES

    @property
    def age(self) -> tuple[bool, int, str]:
        """What a person wrote comes first, and then the oldest."""
        return (not self.is_written, self.time_ms, self.key)

    def visible(self, others: Iterable["Card"]) -> list["Card"]:
        """Those that it may speak of: a shared one names nothing private."""
        return [one for one in others if one is not self and (self.private or not one.private)]


@dataclass(frozen=True, eq=False, kw_only=True)
class FindingCard(Card):
    finding: Finding

    @property
    def age(self) -> tuple[bool, int, str]:
        return (True, self.time_ms, self.finding.id)


def card_of(finding: Finding) -> FindingCard:
    return FindingCard(
        name=finding.name,
        type=finding.type,
        time_ms=finding.time_ms,
        private=finding.private,
        about=finding.about,
        commits=frozenset(item.commit for item in finding.evidence if item.commit),
        opening=next(iter(finding.observations), ""),
        finding=finding,
    )


def leading(findings: Iterable[Finding]) -> list[Finding]:
    """Those that become an entity of their own."""
    return [f for f in findings if not f.is_repeat and (f.reading is None or f.reading.keep)]


def entity_card(knowledge: Knowledge, key: str) -> Card | None:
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
    heads = {name for name in analysed if {w.field for w in edits[name].writes} >= _HEAD_FIELDS}
    if not heads and analysed == edits.keys():
        return None
    cited = (found.write.value.get("commit") for found in entity.each(registers.EVIDENCE))
    return Card(
        name=entity.name,
        type=entity.value(registers.TYPE, registers.DEFAULT_TYPE),
        time_ms=min(edits[name].ms for name in heads or edits),
        private=chosen is all_now,
        about=tuple(entity.value(registers.ABOUT, ())),
        commits=frozenset(sha for sha in cited if isinstance(sha, str)),
        opening=next((found.text for found in entity.each(registers.OBSERVATION)), ""),
        is_written=not heads,
        heads=frozenset(heads),
    )
