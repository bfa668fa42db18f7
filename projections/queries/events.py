"""The log as answers read it: a page, or the events at some positions."""

from collections.abc import Iterable

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.log.reader import EventFilter, LogReader
from loregraph.events.replies import Events, LoggedEvent
from loregraph.events.support.dates import iso
from loregraph.events.types.base import Event
from loregraph.projections.audit import BrokenChain


def log_page(log: LogReader, newest: int, since: int, only: EventFilter, limit: int) -> Events:
    page = log.page(since, newest, only, most=min(limit, newest))
    more = bool(page and log.page(page[-1].position, newest, only, most=1))
    resume = page[-1].position if more else max(newest, since)
    return Events([logged(record) for record in page], newest, resume, truncated=more)


def intact_events(log: LogReader, positions: Iterable[int]) -> dict[int, Event | None]:
    records = log.at(positions)
    for record in records.values():
        if not record.is_intact():
            raise BrokenChain(log, record.position, "its body does not match its hash")
    return {position: log.event(record) for position, record in records.items()}


def logged(record: Record) -> LoggedEvent:
    try:
        body = msgspec.json.decode(record.body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        body = record.body.decode(errors="replace")
    return LoggedEvent(
        record.position,
        record.id,
        record.type,
        record.version,
        iso(record.occurred_ms),
        iso(record.recorded_ms),
        record.visibility,
        record.chain.hex(),
        body,
    )
