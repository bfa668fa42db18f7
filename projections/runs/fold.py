"""The latest runs of workflows, how far analysis has got, and what LLMs replied."""

import copy
import statistics

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.run_replies import Modification, Routing, Run, Step
from loregraph.events.support.dates import iso
from loregraph.events.types import runs
from loregraph.events.types.base import Event

_MOST_RUNS = 100


class RunRow(msgspec.Struct):
    run: Run
    positions: list[int] = []
    """Of its events, from which it can be resumed."""
    since_ms: int = 0
    former_s: float = 0.0
    """The time that it had taken before it was last resumed."""
    step_since_ms: dict[str, int] = {}

    def step(self, name: str) -> Step:
        return next(step for step in self.run.steps if step.name == name)

    def fold(self, event: Event, position: int) -> None:
        run = self.run
        self.positions.append(position)
        match event:
            case runs.RunResumed():
                run.state, run.message = "running", ""
                self.since_ms, self.former_s = event.time_ms, run.duration_seconds
            case runs.StepStarted():
                step = self.step(event.step)
                step.state, step.attempts = "running", event.attempt
                self.step_since_ms[event.step] = event.time_ms
            case runs.StepEnded():
                self._fold_step(event)
            case runs.RouteDecided():
                self._fold_route(event)
            case runs.WorkflowModified():
                step = self.step(event.step)
                step.parameters = {**step.parameters, **event.parameters}
                change = Modification(event.step, event.parameters, event.reason)
                run.workflow_modifications.append(change)
            case runs.RunEnded():
                run.state, run.message = event.state, event.message
                run.llm_calls += event.llm_calls
                _halt(run)
        elapsed_ms = max(getattr(event, "time_ms", 0) - self.since_ms, 0)
        run.duration_seconds = round(self.former_s + elapsed_ms / 1000, 3)

    def _fold_step(self, event: runs.StepEnded) -> None:
        step, output = self.step(event.step), event.output
        step.state, step.confidence = event.state, round(output.confidence, 3)
        step.summary, step.counts = output.summary, output.counts
        step.duration_seconds = max(event.time_ms - self.step_since_ms[event.step], 0) / 1000
        self.run.created += output.created
        self.run.documented += output.documented
        self.run.paths += output.paths

    def _fold_route(self, event: runs.RouteDecided) -> None:
        guidance, time = list(event.guidance), iso(event.time_ms)
        routing = Routing(event.step, event.attempt, event.decision, event.reason, guidance, time)
        self.run.routing_history.append(routing)
        for name in event.repeats:
            self.step(name).state = "waiting"
        if event.decision == "skip":
            step = self.step(event.step)
            step.state, step.summary, step.confidence = "skipped", event.reason, None
        elif event.decision == "escalate" and event.reason not in self.run.escalations:
            self.run.escalations.append(event.reason)

    def shown(self, *, is_live: bool) -> Run:
        """`is_live`: the daemon is at work on it, which the log cannot tell."""
        run = copy.deepcopy(self.run)
        if run.state == "running" and not is_live:
            run.state = "interrupted"
            _halt(run)
        rated = {s.name: s.confidence for s in run.steps if s.confidence is not None}
        run.step_confidences = rated
        run.confidence = round(statistics.fmean(rated.values()), 3) if rated else None
        return run


class RunRows(msgspec.Struct):
    rows: list[RunRow] = []
    """Oldest first."""
    head: str | None = None
    """The last commit whose history was analysed."""
    covered: int | None = None
    """The position up to which chats were."""
    is_outdated: bool = False
    analyser: int = 0

    def find(self, run_id: str) -> RunRow | None:
        return next((row for row in reversed(self.rows) if row.run.id == run_id), None)

    def fold_run(self, event: runs.RunEvent, record: Record) -> None:
        if isinstance(event, runs.RunStarted):
            self.rows.append(started(event))
            del self.rows[:-_MOST_RUNS]
        if row := self.find(event.run):
            row.fold(event, record.position)

    def fold_kept(self, event: runs.FindingsKept, record: Record) -> None:
        self.head = event.head or self.head
        self.analyser = event.analyser or self.analyser
        self.is_outdated = event.outdates or (self.is_outdated and event.covered is None)
        self.covered = self.covered if event.covered is None else event.covered


class LlmReplies(msgspec.Struct):
    """Where the log holds the reply to each prompt."""

    positions: dict[str, int] = {}
    """By the prompt's hash."""

    def fold_reply(self, event: runs.LlmReplied, record: Record) -> None:
        self.positions[event.prompt_hash] = record.position


def started(event: runs.RunStarted) -> RunRow:
    steps = [
        Step(step["name"], step["agent"], list(step["needs"]), dict(step["parameters"]))
        for step in event.workflow["steps"]
    ]
    name, time = event.workflow["name"], iso(event.time_ms)
    run = Run(event.run, name, "running", time, event.commits, event.sessions, event.full, steps)
    return RunRow(run, since_ms=event.time_ms)


def _halt(run: Run) -> None:
    for step in run.steps:
        if step.state == "running":
            step.state = "waiting"
