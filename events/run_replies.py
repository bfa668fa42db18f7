"""Replies about workflows and their runs. Their fields are spelled as UKB spells them."""

from typing import Any, Literal

import msgspec

Decision = Literal["proceed", "retry", "skip", "escalate"]
RunState = Literal["running", "interrupted", "completed", "escalated", "cancelled", "failed"]
StepState = Literal["waiting", "running", "done", "skipped", "failed"]


class Step(msgspec.Struct, rename="camel"):
    name: str
    agent: str
    needs: list[str]
    parameters: dict[str, Any] = {}
    state: StepState = "waiting"
    attempts: int = 0
    confidence: float | None = None
    summary: str = ""
    counts: dict[str, int] = {}
    duration_seconds: float = 0.0


class Routing(msgspec.Struct, rename="camel"):
    step: str
    attempt: int
    decision: Decision
    reason: str
    guidance: list[str]
    time: str


class Modification(msgspec.Struct, rename="camel"):
    step: str
    parameters: dict[str, Any]
    reason: str


class Run(msgspec.Struct, rename="camel"):
    id: str
    workflow: str
    state: RunState
    started: str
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
    """The most significant of the new entities."""
    paths: list[str] = []
    message: str = ""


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
