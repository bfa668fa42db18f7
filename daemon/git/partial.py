"""Reads what it can from a partial clone. What is missing is never fetched."""

from collections.abc import Container, Iterator, Mapping
from pathlib import Path

import msgspec

from loregraph.daemon.git.commits import read_commits, revisions
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.events.replies import Problem
from loregraph.events.types.observed import CommitSeen, Detail

_SAMPLED_COMMITS = 200
_DETAILS: tuple[Detail, ...] = ("full", "exact-renames", "no-changes")


class PartialClone:
    def __init__(self, common_dir: Path) -> None:
        self._common_dir = common_dir
        self._sampled: list[Path] = []
        self._lacks_objects = False

    def commits(
        self, git: Git, span: bytes, shallow: Container[str], branches: Mapping[str, str]
    ) -> Iterator[CommitSeen]:
        """Each commit in as much detail as the objects at hand allow."""
        yielded = set()
        for detail in _DETAILS:
            try:
                for commit in read_commits(git, span, detail, shallow, branches):
                    if commit.sha not in yielded:
                        yielded.add(commit.sha)
                        yield _improved(git, commit) if commit.detail == "exact-renames" else commit
                return
            except GitFailed:
                if detail == _DETAILS[-1] or not self._promised_packs():
                    raise

    def problems(self, git: Git) -> list[Problem]:
        # A filter may have left nothing out, so look, but only when the packs change.
        if (packs := self._promised_packs()) != self._sampled:
            sample = f"rev-list --all --objects --missing=print --quiet -{_SAMPLED_COMMITS}"
            self._lacks_objects = bool(packs) and b"?" in git.run(sample, fine=(0, 128))
            self._sampled = packs
        message = "This is a partial clone: some blobs are missing, and are never fetched."
        return [Problem(str(self._common_dir), message)] if self._lacks_objects else []

    def _promised_packs(self) -> list[Path]:
        return sorted(self._common_dir.glob("objects/pack/*.promisor"))


def _improved(git: Git, commit: CommitSeen) -> CommitSeen:
    """Only a commit that both adds and deletes can hide a rename, and its blobs may be here."""
    if {"A", "D"} <= {change.status for change in commit.changes}:
        try:
            [full] = read_commits(git, revisions([commit.sha], commit.parents), "full", (), {})
        except GitFailed:
            return commit
        return msgspec.structs.replace(full, branch=commit.branch)
    return msgspec.structs.replace(commit, detail="full")
