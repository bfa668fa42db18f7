"""Architectural changes, decisions, and how the code evolved."""

import re
import statistics
from collections.abc import Iterator, Mapping

import pydantic
from msgspec.structs import replace

from loregraph.daemon.analysers.history.commit_findings import ID_PREFIX, commit_finding
from loregraph.daemon.analysers.history.commit_messages import move_of
from loregraph.daemon.analysers.history.standing import Head, superseded
from loregraph.daemon.git.runner import Git
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Finding, Output
from loregraph.events.types.observed import CommitSeen
from loregraph.projections.git.history import Commit

_COMMITS_A_LOCK = 5000
_COMMITS_A_READ = 250
_MOST_PLACES = 4
_FEWEST_MOVED = 3
_TERSE = re.compile(r"\W*(?:wip|fix\w*|updates?|changes|tmp|more|done|oops)?\W*", re.I)


class Parameters(AgentParameters):
    min_significance: int = pydantic.Field(1, ge=1, le=10)


def run(task: Task[Parameters]) -> Output:
    commits = _in_question(task)
    reverted = _reverted(commits)
    # A commit's message cannot say more at a second reading.
    left_out = reverted.keys() | {fault.finding.removeprefix(ID_PREFIX) for fault in task.faults}
    events = _promising(task, {sha: c for sha, c in commits.items() if sha not in left_out})
    found = list(filter(None, map(commit_finding, events)))
    earlier = _promising(task, _put_in_doubt(task, commits))
    dead = _dead(task, [*found, *filter(None, map(commit_finding, earlier))])
    dead |= {ID_PREFIX + sha: f"It was reverted by {by[:8]}." for sha, by in reverted.items()}
    findings = [
        _as_it_is_now(task, finding)
        for finding in found
        if finding.id not in dead and finding.significance >= task.parameters.min_significance
    ]
    return Output(
        confidence=statistics.fmean([finding.confidence for finding in findings] or [1.0]),
        summary=f"{counted(len(findings), 'finding')} in "
        f"{counted(len(task.scope.commits), 'commit')}.",
        findings=tuple(findings),
        covers=(ID_PREFIX,) if task.scope.full else (),
        dropped=dead,
        counts={"commits": len(task.scope.commits)},
    )


def _in_question(task: Task[Parameters]) -> dict[str, Commit]:
    """The new commits, and the older ones that they revert or bring back."""
    commits: dict[str, Commit] = {}
    wanted = list(task.scope.commits)
    while wanted:
        batch, wanted = wanted[:_COMMITS_A_LOCK], wanted[_COMMITS_A_LOCK:]
        with task.world.reading() as view:
            history = view.state.history
            commits |= {sha: history.commits[sha] for sha in batch}
            named = [start for sha in batch for start in commits[sha].reverts]
        older = {sha for start in named for sha in _spelled_out(start, task.scope.history)}
        wanted += sorted(older.difference(commits, wanted))
    return commits


def _put_in_doubt(task: Task[Parameters], new: Mapping[str, Commit]) -> dict[str, Commit]:
    """The commits of earlier findings that the new ones may have overtaken."""
    if task.scope.full:
        return {}
    changed = {change.path for commit in new.values() for change in commit.changes}
    with task.world.reading() as view:
        held = {name.removeprefix(ID_PREFIX) for name in view.state.knowledge.found}
        return {
            sha: commit
            for sha in sorted(held.intersection(task.scope.history).difference(new))
            for commit in [view.state.history.commits[sha]]
            if move_of(commit.subject) == "support"
            or any(view.past.latest_name(change.path) in changed for change in commit.changes)
        }


def _dead(task: Task[Parameters], findings: list[Finding]) -> dict[str, str]:
    with task.world.reading() as view:
        blobs = dict(view.state.checkout(view.checkout).files)
        now = {path: view.past.latest_name(path) for f in findings for path in f.about}
    return Head(Git(task.world.project.root), blobs).outlived(findings, now) | superseded(findings)


def _spelled_out(start: str, shas: frozenset[str] | Mapping[str, Commit]) -> list[str]:
    if start in shas:
        return [start]
    return [] if len(start) in (40, 64) else [sha for sha in shas if sha.startswith(start)]


def _reverted(commits: Mapping[str, Commit]) -> dict[str, str]:
    """Each commit with the revert that is in force: one that was not reverted in its turn."""
    reverts: dict[str, list[str]] = {}
    for sha, commit in commits.items():
        for old in (old for start in commit.reverts for old in _spelled_out(start, commits)):
            reverts.setdefault(old, []).append(sha)

    # Times cannot order these, as several may fall in one second.
    def in_force(sha: str, seen: tuple[str, ...] = ()) -> str | None:
        later = sorted(set(reverts.get(sha, ())).difference(seen))
        return next((by for by in later if not in_force(by, (*seen, sha))), None)

    return {sha: by for sha in reverts if (by := in_force(sha))}


def _promising(task: Task[Parameters], commits: Mapping[str, Commit]) -> Iterator[CommitSeen]:
    """Subjects and changes are at hand, and rule most commits out before the log is read."""
    plain = [c for c in commits.values() if len(c.parents) <= 1]
    yield from _events(task, [c for c in plain if move_of(c.subject) or _moves_files(c)])
    merges = [commit for commit in commits.values() if len(commit.parents) == 2]
    with task.world.reading() as view:
        known = view.state.history.commits
        tips = {merge.parents[1]: known.get(merge.parents[1]) for merge in merges}
    terse = {sha: tip for sha, tip in tips.items() if tip and _TERSE.fullmatch(tip.subject)}
    # Where a branch's own commit says nothing, its merge holds the only description.
    for merge in _events(task, [merge for merge in merges if merge.parents[1] in terse]):
        message = re.sub(r"\AMerge (?:pull request|branch) .*\s*", "", merge.message)
        yield replace(merge, message=message, changes=terse[merge.parents[1]].changes)


def _moves_files(commit: Commit) -> bool:
    return sum(change.status == "R" for change in commit.changes) >= _FEWEST_MOVED


def _events(task: Task[Parameters], commits: list[Commit]) -> Iterator[CommitSeen]:
    for start in range(0, len(commits), _COMMITS_A_READ):
        task.world.check_cancelled()
        positions = [commit.position for commit in commits[start : start + _COMMITS_A_READ]]
        records = task.world.ledger.log.at(positions)
        events = (records[position].event() for position in positions)
        yield from (event for event in events if isinstance(event, CommitSeen))


def _as_it_is_now(task: Task[Parameters], finding: Finding) -> Finding:
    with task.world.reading() as view:
        paths = dict.fromkeys(map(view.past.latest_name, finding.about))
        return replace(finding, about=tuple(filter(view.has_file, paths))[:_MOST_PLACES])
