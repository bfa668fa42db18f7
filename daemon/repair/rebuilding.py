"""Writes a sound log from what was salvaged, and from what the snapshot still knows.

Each event keeps its position, id and times, as other events quote them. The chain is the old one
up to the first loss.
"""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import astuple, replace

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.repair.dependencies import Footing
from loregraph.daemon.repair.salvage import Salvage
from loregraph.events.log.chain import GENESIS, SALT_BYTES, Record, hash_body, link
from loregraph.events.log.database import LogWriter
from loregraph.events.log.redaction import Draft, draft
from loregraph.events.replies import Gap
from loregraph.events.support.limits import MB
from loregraph.events.support.times import iso
from loregraph.events.types.authored import ChangesKept, EntityEdited, TextErased
from loregraph.events.types.base import Event, type_of
from loregraph.events.types.observed import ChangesMoved, EventLost, LogRepaired
from loregraph.projections.state import State

_BATCH_BYTES = 8 * MB
_AUTHOR = "loregraph doctor --repair"


class Rebuilding:
    def __init__(self, salvage: Salvage, snapshot: State) -> None:
        self._salvage, self._snapshot = salvage, snapshot
        self.rescued = [
            Draft(edit_id, type_of(EntityEdited), 1, row.ms, row.edit.visibility(), row.body)
            for edit_id, row in snapshot.knowledge.edits.items()
            if row.key is not None and edit_id not in salvage.edits
        ]
        self.rescued_rules = tuple(r for r in snapshot.erasure_rules if r not in salvage.rules)
        self.gaps: list[Gap] = []
        self.saved = self.redone = self.unchanged = 0
        self._edits = salvage.edits | {edit.id for edit in self.rescued}
        self._own = {name: b for name, b in snapshot.knowledge.batches.items() if b.own}
        self._thinned: list[ChangesKept] = []

    @property
    def lost(self) -> int:
        return sum(gap.last - gap.first + 1 for gap in self.gaps)

    def write(self, path: Path, folder: str) -> None:
        with contextlib.closing(LogWriter(path)) as writer:
            records = self._chained(self._records())
            while batch := _batch(records):
                writer.copy(batch)
            writer.append([*self.rescued, *map(draft, self._closing_events(folder))], now_ms())
            writer.checkpoint()

    def _records(self) -> Iterator[Record]:
        footing, last = Footing(self._edits), None
        for record in self._salvage.records():
            for position in self._gap(last, record):
                yield _stand_in(EventLost(position), (last or record).recorded_ms)
            last, event = record, record.event()
            if self.gaps and not footing.holds(event):
                self.redone += 1
                if isinstance(event, ChangesKept):
                    edits = tuple(edit for edit in event.edits if edit in self._edits)
                    self._thinned += [replace(event, edits=edits)] if edits else []
                yield _stand_in(EventLost(record.position, readable=True), record.recorded_ms)
                continue
            self.saved += 1
            footing.keep(record, event)
            self._note_own(event)
            yield record
        self._gap(last, None)

    def _gap(self, before: Record | None, after: Record | None) -> range:
        first = before.position + 1 if before else 1
        positions = range(first, after.position if after else self._salvage.end + 1)
        if positions:
            times = (iso(record.recorded_ms) if record else None for record in (before, after))
            self.gaps.append(Gap(first, positions[-1], *times))
        return positions

    def _note_own(self, event: Event | None) -> None:
        """What the log itself tells of our own changes needs no word from the snapshot."""
        if isinstance(event, ChangesKept):
            self._own.pop(event.file or "", None)
        elif isinstance(event, ChangesMoved):
            for name in event.left:
                self._own.pop(name, None)
                self._thinned = [kept for kept in self._thinned if kept.file != name]

    def _chained(self, records: Iterator[Record]) -> Iterator[Record]:
        chain = GENESIS
        for record in records:
            chain = link(chain, astuple(record)[:7], record.body_hash)
            if chain == record.chain:
                self.unchanged = record.position
            yield replace(record, chain=chain)

    def _closing_events(self, folder: str) -> Iterator[Event]:
        yield from self._thinned
        for name, batch in self._own.items():
            yield ChangesKept(name, batch.edits, from_export=batch.whole)
        if self.rescued_rules or self._salvage.unlisted:
            masked = tuple(sorted(self._salvage.unlisted.items()))
            yield TextErased(self.rescued_rules, masked, _AUTHOR)
        yield LogRepaired(folder, self.unchanged, self.lost)


def _stand_in(event: EventLost, time_ms: int) -> Record:
    drafted, salt = draft(event), os.urandom(SALT_BYTES)
    header = (event.position, drafted.id, drafted.type, drafted.version, time_ms, time_ms)
    return Record(
        *header, drafted.visibility, drafted.body, salt, hash_body(salt, drafted.body), b""
    )


def _batch(records: Iterator[Record]) -> list[Record]:
    batch, size = [], 0
    for record in itertools.islice(records, 20_000):
        batch.append(record)
        if (size := size + len(record.body)) > _BATCH_BYTES:
            break
    return batch
