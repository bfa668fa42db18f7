"""Ties chat turns to the commits that they led to."""

from loregraph.daemon.ledger import Ledger
from loregraph.daemon.sources.git.worktrees import Worktrees
from loregraph.daemon.worker import Worker


class LinkSource:
    def __init__(self, worktrees: Worktrees, ledger: Ledger) -> None:
        self._ledger = ledger

    def scan(self, worker: Worker) -> None:
        pass
