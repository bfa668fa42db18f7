"""Architectural changes, decisions, and how the code evolved."""

import heapq
from collections.abc import Mapping

import pydantic
from msgspec.structs import replace

from loregraph.daemon.analysers.findings.remarks import Reverts
from loregraph.daemon.analysers.history.commit_findings import ID_PREFIX
from loregraph.daemon.analysers.history.outdated import HeadCode, superseded
from loregraph.daemon.batches import batched
from loregraph.daemon.core.pool import shared_pool
from loregraph.daemon.workflows.commit_reading import ToRead, findings_in
from loregraph.daemon.workflows.task import Agent, Task, mean, present_files
from loregraph.events.support.limits import MB
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Finding, Output
from loregraph.projections.git.history import Commit
from loregraph.projections.view import View

_COMMITS_A_READ = 250
# Fewer are read sooner than other processes could start.
_MANY_COMMITS = 2000
_EARLY_COMMITS = 100
_MOST_TERSE_WORDS = 2


class GitHistory(Agent):
    min_significance: int = pydantic.Field(1, ge=1, le=10)

    brings_findings = True

    def why_idle(self, task: Task) -> str | None:
        return None if task.scope.commits else "No commit is new."

    def run(self, task: Task) -> Output:
        commits, reverted = _in_question(task)
        left_out = reverted.keys() | {finding.removeprefix(ID_PREFIX) for finding in task.faulty}
        early = _first_commits(task)
        standing = {sha: commit for sha, commit in commits.items() if sha not in left_out}
        found = _findings(task, standing, early)
        earlier = _findings(task, _put_in_doubt(task, commits), early)
        dead = _dead(task, [*found, *earlier])
        dead |= {ID_PREFIX + sha: f"It was reverted by {by[:8]}." for sha, by in reverted.items()}
        kept = [f for f in found if f.id not in dead and f.significance >= self.min_significance]
        findings, new = task.world.read_each(_as_it_is_now, kept), len(task.scope.commits)
        return Output(
            confidence=mean(finding.confidence for finding in findings),
            summary=f"{counted(len(findings), 'finding')} in {counted(new, 'commit')}.",
            findings=tuple(findings),
            covers=(ID_PREFIX,) if task.scope.full else (),
            dropped=dead,
            counts={"commits": new},
        )


def _first_commits(task: Task) -> set[str]:
    with task.world.reading() as view:
        known = view.state.history.commits
        dated = [(known[sha].time_ms, sha) for sha in task.scope.history]
    return {sha for _, sha in heapq.nsmallest(_EARLY_COMMITS, dated)}


def _findings(task: Task, commits: Mapping[str, Commit], early: set[str]) -> list[Finding]:
    wanted, log = _to_read(task, commits, early), task.world.ledger.log.path
    orders = [(log, some) for some in batched(wanted, _COMMITS_A_READ)]
    found: list[Finding] = []
    with shared_pool() as pool:
        is_long = len(wanted) > _MANY_COMMITS
        for some in (
            pool.map(findings_in, orders, findings_in) if is_long else map(findings_in, orders)
        ):
            task.world.check_cancelled()
            found += some
    return found


def _in_question(task: Task) -> tuple[dict[str, Commit], dict[str, str]]:
    """The new commits and the older ones that they revert or bring back, and what undid each."""
    commits: dict[str, Commit] = {}
    wanted = list(task.scope.commits)
    with task.world.reading() as view:
        reverts = Reverts(view.state.history, task.scope.history)
        while wanted:
            commits |= {sha: view.state.history.commits[sha] for sha in wanted}
            named = {old for sha in wanted for old in reverts.targets.get(sha, ())}
            wanted = sorted(named.intersection(task.scope.history).difference(commits))
    return commits, {sha: by for sha, by in reverts.undone.items() if sha in commits}


def _put_in_doubt(task: Task, new: Mapping[str, Commit]) -> dict[str, Commit]:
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
            if any(
                view.file_history.latest_name(change.path) in changed for change in commit.changes
            )
        }


def _dead(task: Task, findings: list[Finding]) -> dict[str, str]:
    with task.world.reading() as view:
        blobs = dict(view.checked_out.files)
        now = {path: view.file_history.latest_name(path) for f in findings for path in f.about}
        history = view.state.history
        replaced = superseded(findings, lambda f: len(history.ancestors(f.evidence[0].commit)))
    head = HeadCode(blobs, lambda names: task.world.contents(names, MB))
    return head.outlived(findings, now) | replaced


def _to_read(task: Task, commits: Mapping[str, Commit], early: set[str]) -> list[ToRead]:
    wanted = [
        ToRead(commit.position, commit.subject, sha in early)
        for sha, commit in commits.items()
        if len(commit.parents) <= 1 and (commit.body_chars or sha in early)
    ]
    merges = {sha: commit for sha, commit in commits.items() if len(commit.parents) == 2}
    with task.world.reading() as view:
        tips = [view.state.history.commits.get(merge.parents[1]) for merge in merges.values()]
    # Where a branch's own commit says nothing, its merge holds the only description.
    return wanted + [
        ToRead(merge.position, merge.subject, sha in early, tip.changes)
        for (sha, merge), tip in zip(merges.items(), tips, strict=True)
        if tip and _is_terse(tip.subject)
    ]


def _is_terse(subject: str) -> bool:
    return len(subject.split()) <= _MOST_TERSE_WORDS


def _as_it_is_now(view: View, finding: Finding) -> Finding:
    return replace(finding, about=present_files(view, finding.about))
