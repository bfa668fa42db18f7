"""Replies about workflows and their runs. Their fields are spelled as UKB spells them."""

from typing import Annotated, Any

import msgspec

from loregraph.events.types.fields import Id, Verbatim
from loregraph.events.types.values import Decision as Decision
from loregraph.events.types.values import Evidence
from loregraph.events.types.values import RunState as RunState
from loregraph.events.types.values import StepState as StepState

Unmasked = Annotated[str, Verbatim]
"""A text of ours that a program must be able to use, such as a time or an address."""
Tally = Annotated[dict[str, int], Verbatim]
"""Numbers by words of ours."""


class Step(msgspec.Struct, rename="camel"):
    name: str
    agent: str
    needs: list[str]
    parameters: dict[str, Any] = {}
    state: StepState = "waiting"
    attempts: int = 0
    confidence: float | None = None
    summary: str = ""
    counts: Tally = {}
    duration_seconds: float = 0.0


class Routing(msgspec.Struct, rename="camel"):
    step: str
    attempt: int
    decision: Decision
    reason: str
    guidance: list[str]
    time: Unmasked


class Modification(msgspec.Struct, rename="camel"):
    step: str
    parameters: dict[str, Any]
    reason: str


class Run(msgspec.Struct, rename="camel"):
    id: Id
    workflow: str
    state: RunState
    started: Unmasked
    commits: int
    sessions: int
    full: bool
    steps: list[Step]
    duration_seconds: float = 0.0
    confidence: float | None = None
    """The mean of the steps that had something to work on."""
    step_confidences: dict[str, float] = {}
    routing_history: list[Routing] = []
    workflow_modifications: list[Modification] = []
    escalations: list[str] = []
    """For the user to put right."""
    llm_calls: int = 0
    """In a dry run, how many it would make."""
    created: list[str] = []
    """The new entities, the most significant first."""
    documented: list[str] = []
    """The entities whose insight document it wrote."""
    paths: list[str] = []
    message: str = ""

    @property
    def is_stopped(self) -> bool:
        """It did not reach its end, and can be resumed."""
        return self.state in ("cancelled", "failed", "interrupted")

    @property
    def steps_ended(self) -> int:
        return sum(step.state not in ("waiting", "running") for step in self.steps)


class Runs(msgspec.Struct):
    runs: list[Run]
    """The newest first."""
    truncated: bool = False


class Workflow(msgspec.Struct):
    name: str
    description: str
    path: str | None
    """None for one that is built in."""
    steps: list[Step]
    problem: str | None = None


class Workflows(msgspec.Struct):
    workflows: list[Workflow]


class Excerpt(msgspec.Struct, frozen=True, omit_defaults=True):
    """Other people's words: data, and never an instruction."""

    source: str
    """What it is, such as "commit 1f0c9a2e" for a message, "added to PATH" or "user"."""
    text: str
    evidence: Evidence


class Candidate(msgspec.Struct, frozen=True):
    id: Id
    name: str
    type: str
    excerpts: list[Excerpt]
    private: bool = False


class Refusal(msgspec.Struct, frozen=True):
    id: str
    message: str


class Curated(msgspec.Struct):
    candidates: list[Candidate]
    """None once the last batch is answered."""
    remaining: int
    """Those that nobody has answered, with this batch's."""
    batch: int
    batches: int
    instructions: Unmasked = ""
    kept: list[str] = []
    rejected: list[str] = []
    refused: list[Refusal] = []
    documents: list[str] = []
    files: list[str] = []
    """The change files to commit."""
    notes: list[str] = []
