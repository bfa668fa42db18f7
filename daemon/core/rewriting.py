"""Works out the bodies that a log would have under a mask."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.log.growth import growth
from loregraph.events.log.reader import LogReader
from loregraph.events.support.ordering import ordered_json
from loregraph.events.types.lessons import blanked
from loregraph.events.types.observed import TurnGrew
from loregraph.projections.audit import BrokenChain


def masked_bodies(
    log: LogReader, records: Iterable[Record], mask: Callable[[Any], Any]
) -> dict[int, bytes]:
    """By position, those that `mask` changes. It is given events, and returns them masked."""
    bodies: dict[int, bytes] = {}
    masked_ids: set[str] = set()
    for record in records:
        stored = record.event()
        whole = log.event(record) if isinstance(stored, TurnGrew) else None
        value = whole or stored or msgspec.json.decode(record.body)
        masked = mask(value)
        if masked != value:
            masked_ids.add(record.id)
        if isinstance(stored, TurnGrew) and value != stored:
            # The text may lie across two saves, so the turn is masked whole and cut anew.
            if masked != value or stored.base in bodies:
                base = mask(log.event_at(stored.base))
                bodies[record.position] = ordered_json(growth(stored.base, base, masked))
        elif (blank := blanked(stored, masked_ids)) or masked != value:
            bodies[record.position] = blank or ordered_json(masked)
        # Masking a tampered body would make it verify.
        if record.position in bodies and not record.is_intact():
            raise BrokenChain(log, record.position, "its body does not match its hash")
    return bodies
