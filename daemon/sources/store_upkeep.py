"""Gives the disk back what the store's databases needed only while they were written."""

from dataclasses import dataclass
from pathlib import Path

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.events.log.database import wal_of
from loregraph.events.replies import Problem
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Store
from loregraph.projections.search.index import INDEX_NAME

SMALL_WAL_BYTES = 256 * 1024


@dataclass
class StoreUpkeep(Source):
    name = "store"
    pace = Pace(settle_s=3.0, every_s=3600)
    is_awaited = False
    gives_way = True

    store: Store
    ledger: Ledger
    indexer: Indexer

    def inputs(self) -> tuple[object, object]:
        return _long_wal(self.store.log), _long_wal(self.store.cache / INDEX_NAME)

    def scan(self) -> None:
        of_log, of_index = self.inputs()
        if of_log:
            self.ledger.shrink()
        if of_index:
            self.indexer.write(lambda index: index.shrink())

    def problems(self, checkout: str) -> list[Problem]:
        if (cause := self.ledger.unmigrated) is None:
            return []
        outcome = "It works as before, but could not be compressed. The next start tries again."
        return [Problem(str(self.store.log), f"{outcome} {cause}")]


def _long_wal(database: Path) -> object:
    found = signature(wal_of(database))
    return found if found and found[1] > SMALL_WAL_BYTES else None
