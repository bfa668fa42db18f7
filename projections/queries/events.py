"""A page of the log."""

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.log.database import Filter, LogReader
from loregraph.events.replies import Events, LoggedEvent
from loregraph.events.support.times import iso


def read_events(log: LogReader, newest: int, since: int, only: Filter, limit: int) -> Events:
    page = log.page(since, newest, only, most=min(limit, newest))
    more = bool(page and log.page(page[-1].position, newest, only, most=1))
    resume = page[-1].position if more else max(newest, since)
    return Events([_logged(record) for record in page], newest, resume, truncated=more)


def _logged(record: Record) -> LoggedEvent:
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
