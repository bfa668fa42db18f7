"""Runs a workflow's steps side by side, and decides what follows from each."""

import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import msgspec
import pydantic

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.core.logs import log_and_explain
from loregraph.daemon.core.worker import Stopping
from loregraph.daemon.services.llm.session import Prompt
from loregraph.daemon.workflows.agents import agent_named
from loregraph.daemon.workflows.definition import FINDERS, StepSpec, WorkflowSpec
from loregraph.daemon.workflows.gathering import gather
from loregraph.daemon.workflows.journal import Journal
from loregraph.daemon.workflows.routing import Route, route
from loregraph.daemon.workflows.scope import Scope
from loregraph.daemon.workflows.task import Cancelled, Task, World
from loregraph.events.types import runs
from loregraph.events.types.base import Event
from loregraph.events.types.findings import Output

_THREADS = 4
_HEARTBEAT_S = 0.1
_ALWAYS_RUN = (*FINDERS, "content_validation", "ontology_classification", "persistence")
_DIAGNOSE = (
    "A step of a tool that analyses a git repository has failed. From its error, say in one "
    "sentence what the likely cause is and what the user can do, and whether running the step "
    "again unchanged could succeed."
)


class Diagnosis(pydantic.BaseModel):
    advice: str = pydantic.Field(min_length=10, max_length=400)
    worth_retrying: bool


class Orchestrator:
    def __init__(
        self,
        workflow: WorkflowSpec,
        world: World,
        scope: Scope,
        journal: Journal,
        report: Callable[[int, int], None],
    ) -> None:
        self._workflow, self._world, self._scope = workflow, world, scope
        self._journal, self._report = journal, report
        self._running: dict[Future[Output], tuple[StepSpec, Task[Any]]] = {}

    def run(self) -> None:
        """Until no step is left. If it raises, those under way have ended."""
        with ThreadPoolExecutor(_THREADS, "step") as threads:
            try:
                while self._start_ready(threads):
                    self._report(
                        sum(map(self._is_over, self._workflow.steps)), len(self._workflow.steps)
                    )
                    ended, _ = wait(self._running, _HEARTBEAT_S, FIRST_COMPLETED)
                    for future in ended:
                        self._end(*self._running.pop(future), future)
            except BaseException as error:
                signal = (
                    self._world.cancelled if isinstance(error, Cancelled) else self._world.stopping
                )
                signal.set()
                raise

    def _start_ready(self, threads: ThreadPoolExecutor) -> bool:
        """False if all is done."""
        for step in self._workflow.order():
            needs = map(self._workflow.step, step.needs)
            is_running = any(step is other for other, _ in self._running.values())
            if self._is_over(step) or is_running or not all(map(self._is_over, needs)):
                continue
            self._world.check_cancelled()
            if why := self._why_needless(step, task := self._task(step)):
                self._journal.record(self._decided(step, Route("skip", why), attempt=0))
                continue
            attempt = self._journal.row.step(step.name).attempts + 1
            self._journal.record(runs.StepStarted(self._world.run, step.name, attempt, now_ms()))
            self._running[threads.submit(_attempt, step, task)] = (step, task)
        return bool(self._running)

    def _is_over(self, step: StepSpec) -> bool:
        return self._journal.row.step(step.name).state in ("done", "skipped", "failed")

    def _task(self, step: StepSpec) -> Task[Any]:
        journal, before = self._journal, self._workflow.before(step.name)
        outputs = [journal.outputs[s.name] for s in before if s.name in journal.outputs]
        failed = {s.agent for s in before if journal.row.step(s.name).state == "failed"}
        findings, earlier = gather(outputs, {s.agent for s in before} - failed)
        rated = [output.confidence for output in outputs if output.findings or output.amendments]
        given = journal.row.step(step.name).parameters
        faults = [
            fault
            for found in (journal.faults.values() if journal.retries[step.name] else ())
            for fault in found
            if fault.kind != "novelty"
            if step.agent
            == ("semantic_analysis" if fault.in_reading else fault.finding.partition(":")[0])
        ]
        parameters = agent_named(step.agent).Parameters.model_validate(given)
        confidence = statistics.fmean(rated) if rated else 1.0
        return Task(parameters, self._world, self._scope, findings, earlier, confidence, faults)

    def _why_needless(self, step: StepSpec, task: Task[Any]) -> str | None:
        scope, world = self._scope, self._world
        if step.agent == "web_search" and not world.settings.web_search:
            return "It is off until your settings have `web_search = true`."
        if step.agent == "web_search" and world.is_dry:
            return "A dry run sends nothing."
        if step.agent == "git_history" and not scope.commits:
            return "No commit is new."
        if step.agent == "vibe_history" and not scope.sessions:
            return "No chat is new."
        if step.agent == "code_graph" and not (scope.commits or scope.has_left or scope.full):
            return "The code has not changed."
        return None if task.findings or step.agent in _ALWAYS_RUN else "Nothing was found for it."

    def _end(self, step: StepSpec, task: Task[Any], future: Future[Output]) -> None:
        attempt = self._journal.row.step(step.name).attempts
        if self._journal.row.step(step.name).state != "running":
            return  # A retry of an earlier step has made its work outdated.
        try:
            output = future.result()
        except (Cancelled, Stopping):
            raise
        except Exception as cause:
            message = self._world.ledger.as_stored(log_and_explain(cause).message)
            failed = Output(confidence=0.0, summary=message)
            ended = runs.StepEnded(self._world.run, step.name, attempt, "failed", failed, now_ms())
            self._journal.record(
                ended, self._decided(step, self._after_failure(step, task, message))
            )
            return
        events: list[Event] = [
            runs.StepEnded(self._world.run, step.name, attempt, "done", output, now_ms()),
            *(self._decided(step, Route("escalate", reason)) for reason in output.escalations),
            *(self._after_review(step, task, output) if step.agent == "quality_assurance" else ()),
            *self._after_llm(step),
        ]
        if task.faults and not (output.findings or output.amendments):
            events.append(
                self._decided(step, Route("skip", "The retry mended none of its faults."))
            )
        self._journal.record(*events)

    def _after_failure(self, step: StepSpec, task: Task[Any], message: str) -> Route:
        # An error may quote a private chat.
        prompt = Prompt(
            _DIAGNOSE, {"step": step.agent, "error": message}, private=self._has_private(step, task)
        )
        diagnosis = task.llm.ask(prompt, Diagnosis) if task.llm else None
        guidance = (diagnosis.advice,) if diagnosis else ()
        if self._may_retry(step) and (diagnosis is None or diagnosis.worth_retrying):
            return Route("retry", message, guidance)
        if step.optional:
            return Route("skip", message, guidance)
        return Route("escalate", " ".join([f"{step.name} failed: {message}", *guidance]), guidance)

    @staticmethod
    def _has_private(step: StepSpec, task: Task[Any]) -> bool:
        return step.agent == "vibe_history" or any(finding.private for finding in task.findings)

    def _after_review(self, review: StepSpec, task: Task[Any], output: Output) -> Iterator[Event]:
        confidences = {finding.id: finding.confidence for finding in task.findings}
        for step in self._workflow.before(review.name):
            if (work := self._journal.outputs.get(step.name)) is None:
                continue
            own = {(finding.id, False) for finding in work.findings}
            own |= {(one.id, True) for one in work.amendments if one.reading}
            faults = [fault for fault in output.faults if (fault.finding, fault.in_reading) in own]
            routes = route(step.name, len(own), faults, may_retry=self._may_retry(step))
            for decided in routes if own else ():
                # Its other work, such as significance, stands even if all that it brought is bad.
                if decided.decision == "skip" and work.amendments:
                    decided = msgspec.structs.replace(decided, decision="proceed")
                yield self._decided(step, decided)
                if decided.decision == "retry" and not task.llm:
                    yield from self._raise_the_bar(
                        step, work, {f.finding for f in faults}, confidences
                    )

    def _raise_the_bar(
        self, step: StepSpec, work: Output, bad: set[str], confidences: dict[str, float]
    ) -> Iterator[Event]:
        """If the agent was least sure of just what was wrong, it is held to more."""
        wrong = [confidences[f.id] for f in work.findings if f.id in bad]
        right = [
            confidences[f.id] for f in work.findings if f.id in confidences and f.id not in bad
        ]
        if wrong and right and max(wrong) < min(right):
            reason = f"All that was wrong had a confidence under {min(right):.2f}."
            yield self._modified(step, {"min_confidence": min(right)}, reason)

    def _after_llm(self, ended: StepSpec) -> Iterator[Event]:
        if (llm := self._world.llm) is None:
            return
        for failure in llm.failures:
            if failure not in self._journal.row.run.escalations:
                yield self._decided(ended, Route("escalate", failure))
        for step in self._workflow.after(ended.name) if llm.is_spent else ():
            uses_it = step.agent in ("semantic_analysis", "insight_generation")
            if uses_it and self._journal.row.step(step.name).parameters.get("use_llm", True):
                yield self._modified(step, {"use_llm": False}, "No LLM is left to ask.")

    def _may_retry(self, step: StepSpec) -> bool:
        return self._journal.retries[step.name] < step.retries

    def _decided(self, step: StepSpec, decided: Route, attempt: int | None = None) -> Event:
        later = self._workflow.after(step.name)
        repeats = {"retry": [step, *later], "skip": later}.get(decided.decision, [])
        return runs.RouteDecided(
            self._world.run,
            step.name,
            self._journal.row.step(step.name).attempts if attempt is None else attempt,
            decided.decision,
            decided.reason,
            now_ms(),
            decided.guidance,
            tuple(s.name for s in repeats if self._journal.row.step(s.name).state != "waiting"),
        )

    def _modified(self, step: StepSpec, parameters: dict[str, Any], reason: str) -> Event:
        return runs.WorkflowModified(self._world.run, step.name, parameters, reason, now_ms())


def _attempt(step: StepSpec, task: Task[Any]) -> Output:
    output = agent_named(step.agent).run(task)
    bar = task.parameters.min_confidence
    kept = tuple(finding for finding in output.findings if finding.confidence >= bar)
    return msgspec.structs.replace(output, findings=kept)
