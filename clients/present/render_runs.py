"""Replies about updates, runs and workflows, as lines for people."""

from typing import Any

import msgspec

from loregraph.clients.present import run_wording
from loregraph.clients.present.render import Lines, holdings, notes, problems
from loregraph.clients.present.terminal import plain, styled
from loregraph.events import replies
from loregraph.events.run_replies import Run, Runs, Workflows
from loregraph.events.support.wording import first_few

_MOST_PROBLEMS = 10
_MOST_NAMED = 5
_COLOURS = {"completed": "green", "done": "green", "failed": "red", "skipped": "dim"}


def updated(reply: replies.Updated) -> Lines:
    run = reply.run
    is_stopped = run_wording.is_stopped(run)
    yield styled(run_wording.headline(reply), "red") if is_stopped else run_wording.headline(reply)
    if run and not is_stopped:
        yield run_wording.made(reply)
        yield from _created(run, reply.stats.entities_created)
    if cost := run_wording.cost(reply):
        yield cost
    yield f"It holds {holdings(reply.counts)}."
    if run and not reply.dry_run:
        rows = {
            "Insights": first_few(run_wording.documents(run), 1),
            "To commit": first_few(run_wording.change_files(run), 1),
            "Export": None if is_stopped else reply.export,
            "Checkpoint": None if is_stopped else reply.checkpoint,
            "Steps": f"loregraph runs {run.id}",
        }
        yield from (f"{styled(f'{k:<11}', 'bold')}{plain(v)}" for k, v in rows.items() if v)
    yield from problems(reply.problems, _MOST_PROBLEMS)
    yield from notes(reply.notes)
    if run:
        yield from _troubles(run)
    if reply.questions:
        yield "\nThe daemon now follows every commit and chat. Try:"
        yield from (f"  {plain(question)}" for question in reply.questions)


def runs(reply: Runs) -> Lines:
    yield from map(_heading, reply.runs)
    if not reply.runs:
        yield "Nothing has been analysed yet; `loregraph update` does that."
    if reply.truncated:
        yield styled("There are more; raise --limit to see them.", "dim")


def audit(reply: Runs) -> Lines:
    (run,) = reply.runs
    yield _heading(run)
    width = max(len(step.name) for step in run.steps)
    yield styled(f"{'Step':<{width + 2}}  State    Sure  Tries  Seconds", "bold")
    for step in run.steps:
        sure = "" if step.confidence is None else f"{step.confidence:.2f}"
        figures = f"{sure:>4}  {step.attempts:>5}  {step.duration_seconds:>7.2f}"
        name = plain(step.name.ljust(width))
        yield f"  {name}  {_state(step.state, 9)}{figures}  {plain(step.summary)}".rstrip()
    if run.routing_history:
        yield styled("Routing", "bold")
    for route in run.routing_history:
        if route.decision != "proceed":
            decision = styled(f"{route.decision:<9}", "yellow")
            yield f"  {decision}{plain(route.step)}: {plain(route.reason)}"
            yield from (f"  {'':<9}- {plain(line)}" for line in route.guidance)
    if passed := [route.step for route in run.routing_history if route.decision == "proceed"]:
        yield f"  {styled('proceed  ', 'green')}{plain(', '.join(dict.fromkeys(passed)))}"
    if run.workflow_modifications:
        yield styled("Modifications", "bold")
    for change in run.workflow_modifications:
        yield plain(f"  {_settings(change.step, change.parameters)}: {change.reason}")
    if run.created:
        yield styled("Most significant of what it created", "bold")
        yield from _created(run)
    if run.llm_calls:
        yield f"LLM calls: {run.llm_calls:,}"
    yield from _troubles(run)


def cancelled(reply: Runs) -> Lines:
    if not reply.runs:
        yield "Cancelled."
    for run in reply.runs:
        yield _heading(run)
        if run.state == "running":
            yield "It stops as soon as the steps under way do."
        yield from _troubles(run)


def workflows(reply: Workflows) -> Lines:
    for workflow in reply.workflows:
        yield f"{styled(workflow.name, 'bold')}  {styled(workflow.path or 'built in', 'dim')}"
        if workflow.problem:
            yield f"  {styled(workflow.problem, 'yellow')}"
        if workflow.description:
            yield f"  {plain(workflow.description)}"
        if steps := ", ".join(step.name for step in workflow.steps):
            yield f"  {styled('steps:', 'dim')} {plain(steps)}"


def _heading(run: Run) -> str:
    when = styled(run.started[:16].replace("T", " "), "dim")
    sure = "" if run.confidence is None else f", confidence {run.confidence:.2f}"
    about = f"{run_wording.work(run.commits, run.sessions)} in {run.duration_seconds:.1f} s{sure}"
    return f"{plain(run.id)}  {when}  {_state(run.state, 12)}{plain(run.workflow)}: {about}"


def _state(state: str, width: int) -> str:
    return styled(state.ljust(width), _COLOURS.get(state, "yellow"))


def _created(run: Run, total: int = 0) -> Lines:
    named = run.created[:_MOST_NAMED]
    yield from (f"  - {plain(name)}" for name in named)
    if total > len(named):
        yield styled(f"  and {total - len(named):,} more", "dim")


def _troubles(run: Run) -> Lines:
    if run.escalations:
        yield "\n" + styled("The run was escalated, and needs you:", "red")
        yield from (f"  ! {styled(reason, 'bold')}" for reason in run.escalations)
    if run.message:
        yield styled(run.message, "yellow")


def _settings(step: str, parameters: dict[str, Any]) -> str:
    """As --set takes them."""
    return " ".join(f"{step}.{k}={msgspec.json.encode(v).decode()}" for k, v in parameters.items())
