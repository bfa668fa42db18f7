"""What every front says of a run in the same words. None of it is the repository's text."""

from loregraph.events.replies import Progress, Stats, Updated
from loregraph.events.run_replies import Run
from loregraph.events.support.wording import counted

_STOPPED = {
    "cancelled": "was cancelled",
    "failed": "failed",
    "interrupted": "was cut off when the daemon stopped",
}


def is_stopped(run: Run | None) -> bool:
    """It did not reach its end, and can be resumed."""
    return run is not None and run.state in _STOPPED


def steps_ended(run: Run) -> Progress:
    ended = sum(step.state not in ("waiting", "running") for step in run.steps)
    return Progress(ended, len(run.steps))


def work(commits: int, chats: int) -> str:
    return f"{counted(commits, 'commit')} and {counted(chats, 'chat')}"


def headline(reply: Updated) -> str:
    stats, run = reply.stats, reply.run
    taken = work(stats.commits_analyzed, stats.sessions_analyzed)
    if run and is_stopped(run):
        done = steps_ended(run)
        return f"The run {_STOPPED[run.state]}, with {done.done} of {done.total} steps behind it."
    if not (run or stats.commits_analyzed or stats.sessions_analyzed):
        return "Nothing is new since the last update."
    if reply.dry_run:
        return f"An update would analyse {taken}."
    sure = f", with confidence {run.confidence:.2f}" if run and run.confidence is not None else ""
    return f"Analysed {taken} in {stats.duration_seconds:.1f} s{sure}."


def made(reply: Updated) -> str:
    verb = "It would create" if reply.dry_run else "Created"
    steps = [step for step in (reply.run.steps if reply.run else ()) if step.agent == "persistence"]
    retired = sum(step.counts.get("retired", 0) for step in steps)
    gone = f", and {'retire' if reply.dry_run else 'retired'} {counted(retired, 'finding')}"
    return f"{verb} {_made(reply.stats)}{gone * bool(retired)}."


def _made(stats: Stats) -> str:
    if not (stats.entities_created or stats.relations_created or stats.insights_generated):
        return "nothing new"
    return (
        f"{counted(stats.entities_created, 'entity', 'entities')}, "
        f"{counted(stats.relations_created, 'relation')} and "
        f"{counted(stats.insights_generated, 'insight document')}"
    )


def cost(reply: Updated) -> str:
    """Empty for a real run that called no LLM."""
    calls = reply.run.llm_calls if reply.run else 0
    if reply.dry_run:
        return f"It would cost {counted(calls, 'LLM call')}."
    return f"It made {counted(calls, 'LLM call')}." if calls else ""


def documents(run: Run | None) -> list[str]:
    return [path for path in (run.paths if run else ()) if path.endswith(".md")]


def change_files(run: Run | None) -> list[str]:
    return [path for path in (run.paths if run else ()) if path.endswith(".json")]
