"""Chooses the workflow of an `update`, and starts or resumes its run."""

import threading
from dataclasses import dataclass

import msgspec

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.jobs import Job, LiveRun
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.settings import Settings
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows import runner
from loregraph.daemon.workflows.definition import (
    COMPLETE,
    INCREMENTAL,
    WorkflowSpec,
    find_workflow,
)
from loregraph.daemon.workflows.scope import Scope, scope_of
from loregraph.daemon.workflows.task import World
from loregraph.events.requests.workflows import Update
from loregraph.events.run_replies import Run
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.base import Event
from loregraph.events.types.runs import RunStarted
from loregraph.projections.queries.since_update import Gap
from loregraph.projections.runs.fold import RunRow
from loregraph.projections.view import View


@dataclass
class Analysis:
    call: Call
    job: Job
    live: LiveRun
    settings: Settings
    indexer: Indexer
    embedder: Embedder
    sharing: Sharing

    def run(self, request: Update, workflow: WorkflowSpec, gap: Gap, *, full: bool) -> Run | None:
        """None if there is nothing to analyse."""
        call, job, live, ledger = self.call, self.job, self.live, self.call.ledger
        with ledger.reading():
            scope = scope_of(View(ledger.state, call.checkout), gap, full=full)
        is_custom = workflow.name not in (INCREMENTAL, COMPLETE)
        if scope.is_empty and not (is_custom or request.resume):
            return None
        start, earlier = _to_resume(call, request, workflow, scope)
        run_id = start.run if start else job.id
        base = call.committed_view()
        world = World(
            ledger,
            self.settings,
            self.indexer,
            self.embedder,
            self.sharing,
            call.project,
            base,
            run_id,
            request.dry_run,
            not is_custom,
            cancelled=job.unwanted,
        )
        live.id, live.cancelled, live.ended = run_id, world.cancelled, threading.Event()
        try:
            return runner.execute(
                world,
                msgspec.structs.replace(scope, covered=start.covered) if start else scope,
                start or runner.start_of(world, workflow, scope),
                earlier,
                lambda done, total: job.report(done, total, "steps"),
            )
        finally:
            live.id = None
            live.ended.set()


def chosen_workflow(call: Call, request: Update) -> WorkflowSpec:
    if request.resume is not None:
        start, _ = runner.earlier_events(call.ledger, _resumable(call, request.resume))
        workflow = WorkflowSpec.model_validate(start.workflow)
        workflow.scope = "complete" if start.full else "incremental"
        return workflow
    name = request.workflow or (COMPLETE if request.full else INCREMENTAL)
    return find_workflow(call.project, name).with_parameters(request.parameters)


def _to_resume(
    call: Call, request: Update, workflow: WorkflowSpec, scope: Scope
) -> tuple[RunStarted | None, list[Event] | None]:
    """The run that was asked for, or else the last one if a crash cut it off."""
    state = call.ledger.state
    if request.resume is not None:
        row = _resumable(call, request.resume)
    elif state.runs.rows and state.runs.rows[-1].run.state == "running" and not request.dry_run:
        row = state.runs.rows[-1]
    else:
        return None, None
    start, earlier = runner.earlier_events(call.ledger, row)
    is_current = (start.checkout, start.head) == (call.checkout, scope.head)
    is_current &= state.last_erasure <= start.covered
    if request.resume is not None and not is_current:
        why = "HEAD has moved, or text was erased, since that run began"
        raise LoregraphError("outdated", f"{why}. `loregraph update` starts a new one.")
    is_same = start.workflow == workflow.model_dump(mode="json") and start.full == scope.full
    is_same &= (start.commits, start.sessions) == (len(scope.commits), len(scope.sessions))
    return (start, earlier) if request.resume or (is_current and is_same) else (None, None)


def _resumable(call: Call, run_id: str) -> RunRow:
    row = run_row(call, run_id)
    if row.run.state in ("completed", "escalated"):
        raise LoregraphError("ended", f"The run {row.run.id} has ended, so it cannot be resumed.")
    if row is not call.ledger.state.runs.rows[-1]:
        raise LoregraphError("outdated", f"A later run has taken the place of {row.run.id}.")
    return row


def run_row(call: Call, run_id: str) -> RunRow:
    rows = call.ledger.state.runs.rows
    if not (found := [row for row in rows if row.run.id.startswith(run_id.lower())]) or not run_id:
        message = f"There is no run {run_id[:40]!r}. `loregraph runs` lists the latest."
        raise LoregraphError("not_found", message)
    return found[-1]
