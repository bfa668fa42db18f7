"""The pages of execute_workflow and workflow_status."""

from pathlib import Path
from typing import Any

import msgspec

from loregraph.clients.present import run_wording
from loregraph.clients.present.old_markdown import code, quoted, text
from loregraph.clients.present.page import Page, Section
from loregraph.clients.present.pages import freshness, notes
from loregraph.events.replies import Running, Status, Updated
from loregraph.events.run_replies import Run
from loregraph.events.support.wording import counted, first_few

_MOST_NAMED = 10
_MOST_PATHS = 5
_FOR_MORE = "`loregraph runs` and `loregraph search --kind entity` tell more."


def updated(reply: Updated, status: Status) -> Page:
    run, stats = reply.run, reply.stats
    is_stopped = run_wording.is_stopped(run)
    entities = counted(stats.total_entities, "entity", "entities")
    lead = [
        run_wording.headline(reply),
        run_wording.made(reply) if run and not is_stopped else "",
        run_wording.cost(reply),
        f"In total: {entities} and {counted(stats.total_relations, 'relation')}.",
    ]
    if not (reply.dry_run or is_stopped) and reply.export and reply.checkpoint:
        lead.append(f"Export: {code(reply.export)}. Checkpoint: {code(reply.checkpoint)}.")
    if changes := run_wording.change_files(run):
        files = first_few(list(map(code, changes)), 3)
        lead.append(f"This changes shared knowledge: commit {files}.")
    if run and not reply.dry_run:
        lead += [f"Run {code(run.id)} of {code(run.workflow)}.", _way_on(run)]
    documents = run_wording.documents(run)
    faults = [item for item in reply.problems if not item.notice]
    problems = [f"{code(item.path)}: {text(item.message, 300)}" for item in faults]
    sections = [
        *_findings(run, "Would create" if reply.dry_run else "Created"),
        Section("Insight documents", list(map(code, documents[:_MOST_PATHS])), len(documents)),
        Section("Problems", problems[:_MOST_PATHS], len(problems)),
    ]
    page = _page(run, lead, sections, [*notes(reply.notes), freshness(status)])
    if reply.dry_run:
        page.title = "Dry run: nothing was written"
    page.structured = _facts(run) | {
        "stats": msgspec.to_builtins(stats),
        "dryRun": reply.dry_run,
        "export": reply.export,
        "checkpoint": reply.checkpoint,
    }
    return page


def under_way(job: Running, run: Run | None, status: Status) -> Page:
    if run and run.state == "running":
        return logged(run, status)
    return Page(
        "The run is still going",
        [_how_to_follow(job.job)],
        [],
        [freshness(status)],
        structured={"runId": job.job, "state": "running"},
    )


def logged(run: Run, status: Status) -> Page:
    """From the log alone, which has no totals."""
    done = run_wording.steps_ended(run)
    lead = [
        f"Run {code(run.id)} of {code(run.workflow)}, on "
        f"{run_wording.work(run.commits, run.sessions)}: {done.done} of {done.total} steps in "
        f"{run.duration_seconds:.1f} s.",
        _way_on(run),
    ]
    steps = [f"{code(step.name)}: {step.state}. {text(step.summary)}".strip() for step in run.steps]
    page = _page(
        run, lead, [*_findings(run, "Created"), Section("Steps", steps)], [freshness(status)]
    )
    page.structured = _facts(run)
    return page


def ignored(names: list[str], root: Path) -> str:
    listed = first_few([code(name, 60) for name in names], _MOST_NAMED)
    return f"Ignored parameters: {listed}. The project is {code(str(root))}; `projectPath` sets it."


def _page(run: Run | None, lead: list[str], sections: list[Section], footer: list[str]) -> Page:
    title = {
        "running": "The run is still going",
        "interrupted": "The run was cut off",
        "completed": "The update is done",
        "escalated": "The run was escalated, and needs the user",
        "cancelled": "The run was cancelled",
        "failed": "The run failed",
    }[run.state if run else "completed"]
    is_failure = run is not None and run.state == "failed"
    return Page(title, list(filter(None, lead)), sections, footer, _FOR_MORE, is_failure=is_failure)


def _findings(run: Run | None, heading: str) -> list[Section]:
    if run is None:
        return []
    names = list(map(quoted, run.created[:_MOST_NAMED]))
    return [
        Section("Escalations: tell the user", [text(why, 500) for why in run.escalations]),
        Section(f"{heading}, most significant first", names, is_selection=True),
    ]


def _way_on(run: Run) -> str:
    if run.state == "running":
        return _how_to_follow(run.id)
    if not run_wording.is_stopped(run):
        return ""
    cause = f"{text(run.message, 500)} " if run.state == "failed" else ""
    return f"{cause}To go on, call execute_workflow with the parameter `resume`: {code(run.id)}."


def _how_to_follow(run_id: str) -> str:
    return f"It goes on in the background. Call workflow_status with `run_id` {code(run_id)}."


def _facts(run: Run | None) -> dict[str, Any]:
    """Some clients show a model this in place of the text."""
    if run is None:
        return {"state": "completed"}
    return {
        "runId": run.id,
        "state": run.state,
        "confidence": run.confidence,
        "llmCalls": run.llm_calls,
        "created": run.created[:_MOST_NAMED],
        "documents": run_wording.documents(run)[:_MOST_PATHS],
        "escalations": run.escalations,
        "message": run.message,
    }
