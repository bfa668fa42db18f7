"""Writes a sound log from the rows that are whole, and from what the snapshot still knows.

Each event keeps its position, id and times, as other events quote them. The chain is the old one
up to the first loss.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from loregraph.daemon.batches import batched_by_bytes
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.repair.dependencies import KeptEvents
from loregraph.daemon.repair.whole_rows import WholeRows
from loregraph.events.log.chain import GENESIS, SALT_BYTES, Record
from loregraph.events.log.drafts import Draft, draft
from loregraph.events.log.writer import LogWriter, unchained
from loregraph.events.replies import Gap
from loregraph.events.support.dates import iso
from loregraph.events.support.limits import MB
from loregraph.events.types.authored import ChangesKept, EntityEdited, TextErased
from loregraph.events.types.base import Event, type_of
from loregraph.events.types.observed import ChangesMoved, EventLost, LogRepaired
from loregraph.projections.state import State

_BATCH_ROWS = 20_000
_BATCH_BYTES = 8 * MB
_AUTHOR = "loregraph doctor --repair"


class NewLog:
    def __init__(self, rows: WholeRows, snapshot: State) -> None:
        self._rows = rows
        self.rescued = [
            Draft(edit_id, type_of(EntityEdited), 1, row.ms, row.edit.visibility(), row.body)
            for edit_id, row in snapshot.knowledge.edits.items()
            if row.key is not None and edit_id not in rows.edits
        ]
        self.rescued_rules = tuple(r for r in snapshot.erasure_rules if r not in rows.rules)
        self.gaps: list[Gap] = []
        self.saved = self.redone = self.unchanged = 0
        self._edits = rows.edits | {edit.id for edit in self.rescued}
        self._own = {name: b for name, b in snapshot.knowledge.batches.items() if b.own}
        self._thinned: list[ChangesKept] = []

    @property
    def lost(self) -> int:
        return sum(gap.last - gap.first + 1 for gap in self.gaps)

    def write(self, path: Path, folder: str) -> None:
        with contextlib.closing(LogWriter(path)) as writer:
            records = self._chained(self._records())
            for batch in batched_by_bytes(
                records, _BATCH_ROWS, _BATCH_BYTES, lambda r: len(r.body)
            ):
                writer.copy(batch)
            writer.append([*self.rescued, *map(draft, self._closing_events(folder))], now_ms())
            writer.checkpoint()

    def _records(self) -> Iterator[Record]:
        kept, last = KeptEvents(self._edits), None
        for record in self._rows.records():
            for position in self._gap(last, record):
                yield _stand_in(EventLost(position), (last or record).recorded_ms)
            last, event = record, record.event()
            if self.gaps and not kept.suffice_for(event):
                self.redone += 1
                if isinstance(event, ChangesKept):
                    edits = tuple(edit for edit in event.edits if edit in self._edits)
                    self._thinned += [replace(event, edits=edits)] if edits else []
                yield _stand_in(EventLost(record.position, readable=True), record.recorded_ms)
                continue
            self.saved += 1
            kept.keep(record, event)
            self._note_own(event)
            yield record
        self._gap(last, None)

    def _gap(self, before: Record | None, after: Record | None) -> range:
        first = before.position + 1 if before else 1
        positions = range(first, after.position if after else self._rows.end + 1)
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
                self._thinned = [own for own in self._thinned if own.file != name]

    def _chained(self, records: Iterator[Record]) -> Iterator[Record]:
        chain = GENESIS
        for record in records:
            chain = record.chain_after(chain)
            if chain == record.chain:
                self.unchanged = record.position
            yield replace(record, chain=chain)

    def _closing_events(self, folder: str) -> Iterator[Event]:
        yield from self._thinned
        for name, batch in self._own.items():
            yield ChangesKept(name, batch.edits, from_export=batch.whole)
        if self.rescued_rules or self._rows.unlisted:
            masked = tuple(sorted(self._rows.unlisted.items()))
            yield TextErased(self.rescued_rules, masked, _AUTHOR)
        yield LogRepaired(folder, self.unchanged, self.lost)


def _stand_in(event: EventLost, time_ms: int) -> Record:
    return unchained(draft(event), event.position, time_ms, os.urandom(SALT_BYTES))
