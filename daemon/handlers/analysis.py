"""Chooses the workflow of an `update`, and starts or resumes its run."""

import threading
from dataclasses import dataclass

import msgspec

from loregraph.daemon.core.jobs import Job, LiveRun
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.settings import Settings
from loregraph.daemon.workflows.agents import Toolbox
from loregraph.daemon.workflows.definition import COMPLETE, INCREMENTAL, WorkflowSpec, find_workflow
from loregraph.daemon.workflows.journal import Journal
from loregraph.daemon.workflows.orchestrator import Orchestrator
from loregraph.daemon.workflows.scope import RunScope
from loregraph.daemon.workflows.task import World
from loregraph.events.requests.workflows import Update
from loregraph.events.run_replies import Run
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.runs import RunStarted
from loregraph.projections.runs.fold import RunRow


@dataclass
class Analysis:
    call: Call
    job: Job
    live: LiveRun
    settings: Settings
    toolbox: Toolbox

    def workflow_for(self, request: Update) -> WorkflowSpec:
        if request.resume is None:
            name = request.workflow or (COMPLETE if request.full else INCREMENTAL)
            return find_workflow(self.call.project, name).with_parameters(request.parameters)
        start = self._resumable(request.resume).start
        workflow = WorkflowSpec.model_validate(start.workflow)
        workflow.scope = "complete" if start.full else "incremental"
        return workflow

    def run(self, request: Update, workflow: WorkflowSpec, scope: RunScope) -> Run | None:
        """None if there is nothing to analyse."""
        call, job, live = self.call, self.job, self.live
        is_usual = workflow.name in (INCREMENTAL, COMPLETE)
        if scope.is_empty and is_usual and not request.resume:
            return None
        start = RunStarted(
            run=job.id,
            workflow=workflow.model_dump(mode="json"),
            checkout=call.checkout,
            head=scope.head,
            covered=scope.covered,
            commits=len(scope.commits),
            sessions=len(scope.sessions),
            time_ms=now_ms(),
            full=scope.full,
        )
        journal = self._to_resume(request, start) or Journal(start)
        world = World(
            run=journal.start.run,
            scope=msgspec.structs.replace(scope, covered=journal.start.covered),
            project=call.project,
            base=call.committed_view(),
            ledger=call.ledger,
            settings=self.settings,
            is_dry=request.dry_run,
            moves_checkpoint=is_usual,
            cancelled=job.unwanted,
        )
        live.id, live.cancelled, live.ended = world.run, world.cancelled, threading.Event()
        try:
            orchestrator = Orchestrator(world, journal, self.toolbox)
            return orchestrator.run(lambda done, total: job.report(done, total, "steps"))
        finally:
            live.id = None
            live.ended.set()

    def _to_resume(self, request: Update, new: RunStarted) -> Journal | None:
        """The run that was asked for, or else the last one if a crash cut it off."""
        ledger, rows = self.call.ledger, self.call.ledger.state.runs.rows
        if request.resume is not None:
            journal = self._resumable(request.resume)
        elif rows and rows[-1].run.state == "running" and not request.dry_run:
            journal = Journal.of_logged(ledger, rows[-1])
        else:
            return None
        old = journal.start
        is_current = (old.checkout, old.head) == (new.checkout, new.head)
        is_current &= ledger.state.last_erasure <= old.covered
        if request.resume is not None and not is_current:
            why = "HEAD has moved, or text was erased, since that run began"
            raise LoregraphError("outdated", f"{why}. `loregraph update` starts a new one.")
        is_same = (old.workflow, old.full) == (new.workflow, new.full)
        is_same &= (old.commits, old.sessions) == (new.commits, new.sessions)
        return journal if request.resume or (is_current and is_same) else None

    def _resumable(self, run_id: str) -> Journal:
        run = (row := run_row(self.call, run_id)).run
        if run.state in ("completed", "escalated"):
            raise LoregraphError("ended", f"The run {run.id} has ended, so it cannot be resumed.")
        if row is not self.call.ledger.state.runs.rows[-1]:
            raise LoregraphError("outdated", f"A later run has taken the place of {run.id}.")
        return Journal.of_logged(self.call.ledger, row)


def run_row(call: Call, run_id: str) -> RunRow:
    rows = call.ledger.state.runs.rows
    if not (found := [row for row in rows if row.run.id.startswith(run_id.lower())]) or not run_id:
        message = f"There is no run {run_id[:40]!r}. `loregraph runs` lists the latest."
        raise LoregraphError("not_found", message)
    return found[-1]
