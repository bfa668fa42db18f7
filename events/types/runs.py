"""Derived events: the runs of workflows, what an LLM replied, and which findings are held."""

from typing import Any, Literal

from loregraph.events.types.base import Event
from loregraph.events.types.fields import Id
from loregraph.events.types.findings import Output
from loregraph.events.types.values import Decision, RunState


class RunStarted(Event, frozen=True, tag="run.started"):
    run: Id
    workflow: dict[str, Any]
    """Whole, so that a resumed run does not depend on a file."""
    checkout: str
    head: Id | None
    covered: int
    """The position of the log that it analyses."""
    commits: int
    sessions: int
    time_ms: int
    full: bool = False


class RunResumed(Event, frozen=True, tag="run.resumed"):
    run: Id
    time_ms: int


class StepStarted(Event, frozen=True, tag="step.started"):
    run: Id
    step: str
    attempt: int
    time_ms: int


class StepEnded(Event, frozen=True, tag="step.ended"):
    run: Id
    step: str
    attempt: int
    state: Literal["done", "failed"]
    output: Output
    time_ms: int

    def quotes(self) -> bool:
        return True


class RouteDecided(Event, frozen=True, tag="route.decided"):
    run: Id
    step: str
    attempt: int
    decision: Decision
    reason: str
    time_ms: int
    guidance: tuple[str, ...] = ()
    repeats: tuple[str, ...] = ()
    """The steps that must run again because of it."""

    def quotes(self) -> bool:
        return True


class WorkflowModified(Event, frozen=True, tag="workflow.modified"):
    run: Id
    step: str
    parameters: dict[str, Any]
    reason: str
    time_ms: int


class RunEnded(Event, frozen=True, tag="run.ended"):
    run: Id
    state: RunState
    time_ms: int
    message: str = ""
    llm_calls: int = 0


class LlmReplied(Event, frozen=True, tag="llm.replied"):
    prompt_hash: Id
    provider: str
    model: str
    reply: Any
    """As validated. It is not one text, so that masking a secret in it leaves it readable."""
    tokens: int

    def quotes(self) -> bool:
        return True


class FindingsKept(Event, frozen=True, tag="findings.kept"):
    """From now on each of these findings is those edits; none, if it is retired.

    They are in no change file, as each clone works them out for itself.
    """

    run: Id
    held: dict[str, tuple[Id, ...]]
    head: Id | None = None
    """Set if all of its history has been analysed."""
    covered: int | None = None
    """Set if all chats up to this position have been."""
    outdates: bool = False
    """Findings were taken back between runs, so the next run must look at everything again."""
    analyser: int = 0
    """Set if all that is held is now by this version of the analysis."""


RunEvent = (
    RunStarted | RunResumed | StepStarted | StepEnded | RouteDecided | WorkflowModified | RunEnded
)
