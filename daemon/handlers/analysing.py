"""The analysis that `update` runs, and the requests about workflows and their runs."""

import threading

import msgspec

from loregraph.daemon.core.jobs import Job
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.views import old_code
from loregraph.daemon.workflows import runner
from loregraph.daemon.workflows.definition import (
    COMPLETE,
    INCREMENTAL,
    WorkflowSpec,
    find_workflow,
    read_workflow,
    workflow_files,
)
from loregraph.daemon.workflows.scope import Scope, scope_of
from loregraph.daemon.workflows.task import World
from loregraph.events.requests.workflows import CancelRun, GetRuns, GetWorkflows, Update
from loregraph.events.run_replies import Run, Runs, Step, Workflow, Workflows
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.base import Event
from loregraph.events.types.runs import RunStarted
from loregraph.projections.queries.since_update import Gap
from loregraph.projections.runs.fold import RunRow
from loregraph.projections.view import View

_CANCEL_PATIENCE_S = 10.0


def chosen_workflow(call: Call, request: Update) -> WorkflowSpec:
    if request.resume is not None:
        start, _ = runner.earlier_events(call.engine.ledger, _resumable(call, request.resume))
        workflow = WorkflowSpec.model_validate(start.workflow)
        workflow.scope = "complete" if start.full else "incremental"
        return workflow
    name = request.workflow or (COMPLETE if request.full else INCREMENTAL)
    return find_workflow(call.project, name).with_parameters(request.parameters)


def analyse(
    call: Call, request: Update, workflow: WorkflowSpec, gap: Gap, job: Job, *, full: bool
) -> Run | None:
    """None if there is nothing to analyse."""
    ledger, live = call.engine.ledger, call.engine.live_run
    with ledger.lock:
        scope = scope_of(View(ledger.state, call.checkout), gap, full=full)
    is_custom = workflow.name not in (INCREMENTAL, COMPLETE)
    if scope.is_empty and not (is_custom or request.resume):
        return None
    start, earlier = _to_resume(call, request, workflow, scope)
    run_id = start.run if start else job.id
    base = _committed_view(call)
    world = World(
        call.engine,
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


def list_runs(call: Call, request: GetRuns) -> Runs:
    with call.engine.ledger.lock:
        rows = call.engine.ledger.state.runs.rows[::-1]
        rows = rows if request.run is None else [_row(call, request.run)]
        live = call.engine.live_run.id
        shown = [row.shown(is_live=row.run.id == live) for row in rows[: request.limit]]
    return Runs(shown, truncated=len(rows) > request.limit)


def cancel(call: Call, request: CancelRun) -> Runs:
    live = call.engine.live_run
    run_id, cancelled, ended = live.id, live.cancelled, live.ended
    if job := call.services.jobs.unfinished(request.run or ""):
        job.unwanted.set()
        if job.unwanted is not cancelled:
            return Runs([])
        run_id = run_id or job.id
    elif run_id is None or not run_id.startswith(request.run or ""):
        what = "No run is" if request.run is None else f"The run {request.run[:40]!r} is not"
        raise LoregraphError("not_found", f"{what} under way. `loregraph runs` lists them.")
    cancelled.set()
    ended.wait(_CANCEL_PATIENCE_S)
    is_logged = call.engine.ledger.state.runs.find(run_id)
    return list_runs(call, GetRuns(run_id)) if is_logged else Runs([])


def list_workflows(call: Call, _: GetWorkflows) -> Workflows:
    found = {}
    for name, file, path in workflow_files(call.project):
        try:
            spec = read_workflow(call.project, name, file, path)
            steps = [
                Step(step.name, step.agent, step.needs, step.parameters) for step in spec.steps
            ]
            found[name.lower()] = Workflow(name, spec.description, path, steps)
        except LoregraphError as error:
            found[name.lower()] = Workflow(name, "", path, [], error.message)
    return Workflows(list(found.values()))


def _to_resume(
    call: Call, request: Update, workflow: WorkflowSpec, scope: Scope
) -> tuple[RunStarted | None, list[Event] | None]:
    """The run that was asked for, or else the last one if a crash cut it off."""
    state = call.engine.ledger.state
    if request.resume is not None:
        row = _resumable(call, request.resume)
    elif state.runs.rows and state.runs.rows[-1].run.state == "running" and not request.dry_run:
        row = state.runs.rows[-1]
    else:
        return None, None
    start, earlier = runner.earlier_events(call.engine.ledger, row)
    is_current = (start.checkout, start.head) == (call.checkout, scope.head)
    is_current &= state.last_erasure <= start.covered
    if request.resume is not None and not is_current:
        why = "HEAD has moved, or text was erased, since that run began"
        raise LoregraphError("outdated", f"{why}. `loregraph update` starts a new one.")
    is_same = start.workflow == workflow.model_dump(mode="json") and start.full == scope.full
    is_same &= (start.commits, start.sessions) == (len(scope.commits), len(scope.sessions))
    return (start, earlier) if request.resume or (is_current and is_same) else (None, None)


def _resumable(call: Call, run_id: str) -> RunRow:
    row = _row(call, run_id)
    if row.run.state in ("completed", "escalated"):
        raise LoregraphError("ended", f"The run {row.run.id} has ended, so it cannot be resumed.")
    if row is not call.engine.ledger.state.runs.rows[-1]:
        raise LoregraphError("outdated", f"A later run has taken the place of {row.run.id}.")
    return row


def _row(call: Call, run_id: str) -> RunRow:
    rows = call.engine.ledger.state.runs.rows
    if not (found := [row for row in rows if row.run.id.startswith(run_id.lower())]) or not run_id:
        message = f"There is no run {run_id[:40]!r}. `loregraph runs` lists the latest."
        raise LoregraphError("not_found", message)
    return found[-1]


def _committed_view(call: Call) -> View:
    """With a copy of HEAD's code, which no edit changes during the run."""
    view = call.whole_view()
    view.code = old_code(call.engine, call.project, call.checkout, view.state.position, None)
    return view
