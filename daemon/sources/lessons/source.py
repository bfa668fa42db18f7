"""Draws lessons from chats and commits."""

from loregraph.daemon.ledger import Ledger
from loregraph.daemon.worker import Worker


class LessonSource:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def scan(self, worker: Worker) -> None:
        pass
