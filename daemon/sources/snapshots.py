"""Saves the state now and then, so that a restart need not replay all of the log."""

import contextlib

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.sources.knowledge.source import KnowledgeSource

_WORTH_SAVING = 1000


class Snapshots(Source):
    name = "snapshot"
    pace = Pace(settle_s=2.0, every_s=600)
    is_awaited = False
    gives_way = True

    def __init__(self, ledger: Ledger, knowledge: KnowledgeSource) -> None:
        self._ledger, self._knowledge = ledger, knowledge

    def inputs(self) -> object:
        return self._ledger.unsaved_events >= _WORTH_SAVING and self._ledger.position

    def scan(self) -> None:
        self._knowledge.await_writer()
        if self._ledger.unsaved_events and not self._ledger.save_snapshot():
            self.worker.request()

    def close(self) -> None:
        if self._ledger.unsaved_events:
            with contextlib.suppress(OSError):
                self._ledger.save_snapshot()
