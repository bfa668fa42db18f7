"""What the agents of a workflow pass on. A step's output is logged, so this is a stored format."""

from typing import Any, Literal

import msgspec

from loregraph.events.types.fields import Id
from loregraph.events.types.values import Evidence

FaultKind = Literal["evidence", "specificity", "novelty"]
ClaimKind = Literal["problem", "decision", "reason", "alternative", "consequence"]
REFERENCES = "references"
"""The field that holds what a web search found."""


class _Value(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    pass


class RelationTo(msgspec.Struct, frozen=True):
    type: str
    target: str
    """An entity's name."""


class Claim(_Value, frozen=True, kw_only=True):
    """What a model says of a finding, with the words that bear it out."""

    kind: ClaimKind
    text: str
    quote: str
    """As its source has it."""
    source: str
    """A commit or a file, or who said it."""
    evidence: Evidence


class LlmReading(_Value, frozen=True, kw_only=True):
    """What a provider's model, or the agent that asked, made of a finding."""

    input_hash: Id
    """Of what it was shown. It travels with the result, so that no teammate pays for it again."""
    keep: bool = True
    name: str = ""
    claims: tuple[Claim, ...] = ()
    significance: int | None = None
    unfounded: tuple[str, ...] = ()
    """What was refused, each with why."""


class Finding(_Value, frozen=True, kw_only=True):
    """An entity to be."""

    id: str
    """The agent's name, a colon, and what it was found in. The same in every run and clone."""
    name: str
    type: str
    observations: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    confidence: float
    time_ms: int
    """Of its newest input, and never the clock's: it becomes the stamp."""
    about: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    significance: int = 5
    private: bool = False
    relations: tuple[RelationTo, ...] = ()
    fields: dict[str, Any] = {}
    """Kept as the entity's extra fields."""
    is_repeat: bool = False
    """It only adds its observations and evidence to the entity of that name."""
    by_llm: bool = False
    """No clone could work it out again, so it is shared in a change file."""
    reading: LlmReading | None = None

    @property
    def agent(self) -> str:
        return self.id.partition(":")[0]


class Amendment(_Value, frozen=True, kw_only=True):
    """Lists and fields are added to, so that steps which ran side by side lose nothing."""

    id: str
    name: str | None = None
    type: str | None = None
    significance: int | None = None
    confidence: float | None = None
    is_repeat: bool | None = None
    reading: LlmReading | None = None
    observations: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    about: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    relations: tuple[RelationTo, ...] = ()
    fields: dict[str, Any] = {}
    retargets: dict[str, str] = {}
    """The new names of those that its relations lead to, by their old ones."""


class Fault(_Value, frozen=True, kw_only=True):
    """What is wrong with a finding, in words that can guide another attempt."""

    finding: str
    kind: FaultKind
    message: str
    in_reading: bool = False


class Output(_Value, frozen=True, kw_only=True):
    confidence: float
    """From 0 to 1, worked out from the evidence."""
    summary: str
    findings: tuple[Finding, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    covers: tuple[str, ...] = ()
    """Starts of ids. What an earlier run found under one, and this did not, is retired."""
    dropped: dict[str, str] = {}
    """Findings of earlier runs that no longer hold, by id, each with the reason."""
    refreshed: dict[str, tuple[str, ...]] = {}
    """Findings of earlier runs that still hold, with the places that they are now about."""
    faults: tuple[Fault, ...] = ()
    escalations: tuple[str, ...] = ()
    """What only the user can put right, each with its cause and remedy."""
    counts: dict[str, int] = {}
    paths: tuple[str, ...] = ()
    """Files that it wrote."""
    created: tuple[str, ...] = ()
    """Entities that it made, the most significant first."""
    documented: tuple[str, ...] = ()
    """Entities whose insight document it wrote."""
