"""Starts or resumes a run, and sees it to its end."""

import dataclasses
from collections.abc import Callable

from loregraph.daemon.core.ledger import Ledger, now_ms
from loregraph.daemon.core.logs import log_and_explain
from loregraph.daemon.core.worker import Stopping
from loregraph.daemon.services.llm.session import open_llm
from loregraph.daemon.workflows.definition import WorkflowSpec
from loregraph.daemon.workflows.journal import Journal
from loregraph.daemon.workflows.orchestrator import Orchestrator
from loregraph.daemon.workflows.scope import Scope
from loregraph.daemon.workflows.task import Cancelled, World
from loregraph.events.run_replies import Run, RunState
from loregraph.events.types import runs
from loregraph.events.types.base import Event
from loregraph.projections.runs.fold import RunRow


def earlier_events(ledger: Ledger, row: RunRow) -> tuple[runs.RunStarted, list[Event]]:
    records = ledger.log.at(row.positions)
    start, *rest = (event for at in row.positions if (event := records[at].event()))
    assert isinstance(start, runs.RunStarted)
    return start, rest


def start_of(world: World, workflow: WorkflowSpec, scope: Scope) -> runs.RunStarted:
    return runs.RunStarted(
        run=world.run,
        workflow=workflow.model_dump(mode="json"),
        checkout=world.base.checkout,
        head=scope.head,
        covered=scope.covered,
        commits=len(scope.commits),
        sessions=len(scope.sessions),
        time_ms=now_ms(),
        full=scope.full,
    )


def execute(
    world: World,
    scope: Scope,
    start: runs.RunStarted,
    earlier: list[Event] | None,
    report: Callable[[int, int], None],
) -> Run:
    """`earlier` are the events of a run that is resumed."""
    workflow = WorkflowSpec.model_validate(start.workflow)
    llm = open_llm(world.settings, world.ledger, world.check_cancelled, is_dry=world.is_dry)
    world = dataclasses.replace(world, llm=llm)
    journal = Journal(
        start, (lambda _: None) if world.is_dry else world.ledger.append, earlier or ()
    )
    journal.record(start if earlier is None else runs.RunResumed(world.run, now_ms()))
    state: RunState
    message = ""
    try:
        Orchestrator(workflow, world, scope, journal, report).run()
        state = "escalated" if journal.row.run.escalations else "completed"
    except Stopping:
        raise
    except Cancelled:
        state, message = "cancelled", f"`loregraph update --resume {world.run}` goes on with it."
    except Exception as cause:
        state, message = "failed", log_and_explain(cause).message
    journal.record(runs.RunEnded(world.run, state, now_ms(), message, llm.calls if llm else 0))
    return journal.row.shown(is_live=False)
