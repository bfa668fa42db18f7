"""Runs a workflow's steps side by side, and decides what follows from each."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import pydantic

from loregraph.daemon.core.diagnostics import log_and_explain
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.core.worker import Stopping
from loregraph.daemon.workflows.agents import AGENTS, Toolbox
from loregraph.daemon.workflows.definition import StepSpec, WorkflowSpec
from loregraph.daemon.workflows.journal import Journal
from loregraph.daemon.workflows.task import RunCancelled, Task, World
from loregraph.events.run_replies import Run
from loregraph.events.types import runs
from loregraph.events.types.base import Event
from loregraph.events.types.findings import Fault, Output
from loregraph.events.types.values import Decision, RunState

_THREADS = 4
_HEARTBEAT_S = 0.1
_TOLERATED_SHARE = 0.3
_MOST_GUIDANCE = 10
_DIAGNOSE = (
    "A step of a tool that analyses a git repository has failed. From its error, say in one "
    "sentence what the likely cause is and what the user can do, and whether running the step "
    "again unchanged could succeed."
)


class StepDiagnosis(pydantic.BaseModel, defer_build=True):
    advice: str = pydantic.Field(min_length=10, max_length=400)
    worth_retrying: bool


class Orchestrator:
    def __init__(self, world: World, journal: Journal, toolbox: Toolbox) -> None:
        self._world, self._journal, self._toolbox = world, journal, toolbox
        self._workflow = WorkflowSpec.model_validate(journal.start.workflow)
        self._row = journal.row
        self._running: dict[Future[Output], tuple[StepSpec, Task]] = {}

    def run(self, report: Callable[[int, int], None]) -> Run:
        """Starts or resumes the run, and sees it to its end."""
        world, message = self._world, ""
        self._journal.begin(None if world.is_dry else world.ledger)
        try:
            self._run_steps(report)
            state: RunState = "escalated" if self._row.run.escalations else "completed"
        except Stopping:
            raise
        except RunCancelled:
            state = "cancelled"
            message = f"`loregraph update --resume {world.run}` goes on with it."
        except Exception as cause:
            state, message = "failed", log_and_explain(cause).message
        calls = world.llm.calls if world.llm else 0
        self._journal.record(runs.RunEnded(world.run, state, now_ms(), message, calls))
        return self._row.shown(is_live=False)

    def _run_steps(self, report: Callable[[int, int], None]) -> None:
        """Until no step is left. If it raises, those under way have ended."""
        world, names = self._world, list(self._workflow.ancestors)
        with ThreadPoolExecutor(_THREADS, "step") as threads:
            try:
                while self._start_ready(threads):
                    report(sum(map(self._is_over, names)), len(names))
                    for future in wait(self._running, _HEARTBEAT_S, FIRST_COMPLETED).done:
                        self._end(*self._running.pop(future), future)
            except BaseException as error:
                (world.cancelled if isinstance(error, RunCancelled) else world.stopping).set()
                raise

    def _start_ready(self, threads: ThreadPoolExecutor) -> bool:
        """False if all is done."""
        for step in self._workflow.order():
            is_running = any(step is other for other, _ in self._running.values())
            if self._is_over(step.name) or is_running or not all(map(self._is_over, step.needs)):
                continue
            self._world.check_cancelled()
            shown = self._row.step(step.name)
            agent = AGENTS[step.agent].model_validate(shown.parameters)
            task = self._task(step, use_llm=agent.use_llm)
            if why := agent.why_idle(task):
                self._journal.record(self._decided(step, "skip", why, attempt=0))
                continue
            attempt = shown.attempts + 1
            self._journal.record(runs.StepStarted(self._world.run, step.name, attempt, now_ms()))
            self._running[threads.submit(self._toolbox.run, agent, task)] = (step, task)
        return bool(self._running)

    def _is_over(self, name: str) -> bool:
        return self._row.step(name).state in ("done", "skipped", "failed")

    def _task(self, step: StepSpec, *, use_llm: bool) -> Task:
        journal, before = self._journal, self._workflow.before(step.name)
        outputs = [journal.outputs[s.name] for s in before if s.name in journal.outputs]
        failed = {s.agent for s in before if self._row.step(s.name).state == "failed"}
        faults = journal.faults_of(step.agent) if journal.retries[step.name] else []
        agents = {s.agent for s in before} - failed
        return Task(self._world, outputs, agents, faults, use_llm, failed)

    def _end(self, step: StepSpec, task: Task, future: Future[Output]) -> None:
        run, shown = self._world.run, self._row.step(step.name)
        if shown.state != "running":
            return  # A retry of an earlier step has made its work outdated.
        try:
            output = future.result()
        except (RunCancelled, Stopping):
            raise
        except Exception as cause:
            message = self._world.ledger.as_stored(log_and_explain(cause).message)
            failed = Output(confidence=0.0, summary=message)
            ended = runs.StepEnded(run, step.name, shown.attempts, "failed", failed, now_ms())
            self._journal.record(ended, self._after_failure(step, task, message))
        else:
            ended = runs.StepEnded(run, step.name, shown.attempts, "done", output, now_ms())
            self._journal.record(ended, *self._after_success(step, task, output))

    def _after_failure(self, step: StepSpec, task: Task, message: str) -> Event:
        # An error may quote a private chat.
        private = step.agent == "vibe_history" or any(one.private for one in task.findings)
        shown = {"step": step.agent, "error": message}
        diagnosis = (
            task.llm.ask(_DIAGNOSE, shown, StepDiagnosis, private=private) if task.llm else None
        )
        guidance = [diagnosis.advice] if diagnosis else []
        if self._may_retry(step) and (diagnosis is None or diagnosis.worth_retrying):
            return self._decided(step, "retry", message, guidance)
        if step.optional:
            return self._decided(step, "skip", message, guidance)
        reason = " ".join([f"{step.name} failed: {message}", *guidance])
        return self._decided(step, "escalate", reason, guidance)

    def _after_success(self, step: StepSpec, task: Task, output: Output) -> Iterator[Event]:
        for reason in output.escalations:
            yield self._decided(step, "escalate", reason)
        for earlier in self._workflow.before(step.name):
            if step.agent == "quality_assurance" and earlier.name in self._journal.outputs:
                yield from self._review(earlier, task, output.faults)
        if llm := self._world.llm:
            for failure in llm.failures:
                if failure not in self._row.run.escalations:
                    yield self._decided(step, "escalate", failure)
            for later in self._workflow.after(step.name) if llm.is_spent else ():
                is_on = self._row.step(later.name).parameters.get("use_llm", True)
                if is_on and AGENTS[later.agent].prompts_llm:
                    yield self._modified(later, {"use_llm": False}, "No LLM is left to ask.")
        if task.faults and not (output.findings or output.amendments):
            yield self._decided(step, "skip", "The retry mended none of its faults.")

    def _review(self, step: StepSpec, review: Task, found: Sequence[Fault]) -> Iterator[Event]:
        """What to do about a step, given the faults that quality assurance found."""
        work = self._journal.outputs[step.name]
        own = {(finding.id, False) for finding in work.findings}
        own |= {(one.id, True) for one in work.amendments if one.reading}
        if not (made := len(own)):
            return
        faults = [fault for fault in found if (fault.finding, fault.in_reading) in own]
        # Saying what is already known is no mistake that another attempt could mend.
        wrong = [fault for fault in faults if fault.kind != "novelty"]
        kinds = Counter(fault.kind for fault in wrong)
        lacks = ", ".join(f"{count} lacked {kind}" for kind, count in kinds.items())
        verdict = f"{made - len(wrong)} of {made} passed" + (f"; {lacks}" if lacks else "")
        guidance = [fault.message for fault in wrong][:_MOST_GUIDANCE]
        if len(wrong) <= _TOLERATED_SHARE * made:
            yield self._decided(step, "proceed", f"{verdict}.")
        elif self._may_retry(step):
            yield self._decided(step, "retry", f"{verdict}.", guidance)
            if not review.llm:
                yield from self._raise_the_bar(step, review, {fault.finding for fault in faults})
        else:
            # Its other work, such as significance, stands even if all that it brought is bad.
            decision: Decision = "proceed" if len(wrong) < made or work.amendments else "skip"
            yield self._decided(step, decision, f"{verdict}, and no retry is left.", guidance)
            if kinds["evidence"] == made:
                reason = f"All that {step.name} found cites evidence that does not exist."
                yield self._decided(step, "escalate", f"{reason} {guidance[0]}")

    def _raise_the_bar(self, step: StepSpec, review: Task, bad: set[str]) -> Iterator[Event]:
        """If the agent was least sure of just what was wrong, it is held to more."""
        own = {finding.id for finding in self._journal.outputs[step.name].findings}
        wrong = [f.confidence for f in review.findings if f.id in own and f.id in bad]
        right = [f.confidence for f in review.findings if f.id in own and f.id not in bad]
        if wrong and right and max(wrong) < min(right):
            reason = f"All that was wrong had a confidence under {min(right):.2f}."
            yield self._modified(step, {"min_confidence": min(right)}, reason)

    def _may_retry(self, step: StepSpec) -> bool:
        return self._journal.retries[step.name] < step.retries

    def _decided(
        self,
        step: StepSpec,
        decision: Decision,
        reason: str,
        guidance: Sequence[str] = (),
        attempt: int | None = None,
    ) -> Event:
        later = self._workflow.after(step.name)
        outdated = {"retry": [step, *later], "skip": later}.get(decision, [])
        again = tuple(s.name for s in outdated if self._row.step(s.name).state != "waiting")
        attempt = self._row.step(step.name).attempts if attempt is None else attempt
        return runs.RouteDecided(
            self._world.run, step.name, attempt, decision, reason, now_ms(), tuple(guidance), again
        )

    def _modified(self, step: StepSpec, parameters: dict[str, Any], reason: str) -> Event:
        return runs.WorkflowModified(self._world.run, step.name, parameters, reason, now_ms())
