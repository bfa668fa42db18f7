"""Reads commits from the log for their findings, in whichever process is given them."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from loregraph.daemon.analysers.history.commit_findings import commit_finding, may_be_choice
from loregraph.events.log.reader import LogReader
from loregraph.events.types.findings import Finding
from loregraph.events.types.observed import CommitSeen, PathChange


class ToRead(NamedTuple):
    position: int
    subject: str
    is_early: bool
    merged: tuple[PathChange, ...] | None = None
    """For a merge that speaks for its branch, what the branch's last commit changed."""


def findings_in(order: tuple[Path, list[ToRead]]) -> list[Finding]:
    """Subjects rule most commits out before the log is read."""
    likely = [
        one
        for one in order[1]
        if one.merged is not None or may_be_choice(one.subject, is_early=one.is_early)
    ]
    with LogReader(order[0]) as log:
        events = log.events_at(one.position for one in likely)
    return [found for one in likely if (found := _finding(one, events[one.position]))]


def _finding(one: ToRead, commit: object) -> Finding | None:
    if not isinstance(commit, CommitSeen):
        return None
    if one.merged is not None:
        said = commit.message
        if not (said := said.partition("\n")[2].strip() if said.startswith("Merge ") else said):
            return None
        commit = replace(commit, message=said, changes=one.merged)
    return commit_finding(commit, is_early=one.is_early)
