"""`log`, `diff`, `verify` and `replay`."""

from pathlib import Path

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.events import replies
from loregraph.events.log.reader import EventFilter, LogReader
from loregraph.events.requests.audit import GetDiff, ReadLog, Replay, Verify
from loregraph.events.requests.base import Moment, several
from loregraph.events.requests.past import BrowseLog
from loregraph.events.support.dates import as_position, date_argument
from loregraph.events.support.errors import bad_request
from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.events.types.registers import key_of
from loregraph.projections import audit
from loregraph.projections.queries.diff import diff as diff_query
from loregraph.projections.queries.events import log_page
from loregraph.projections.snapshot import encode_snapshot


@handles
def read_log(request: ReadLog, call: Call) -> replies.Events:
    call.settle()
    with call.ledger.reading():
        newest = call.ledger.state.position
    only = event_filter(request, event_types(call))
    return log_page(call.ledger.log, newest, request.since, only, request.limit)


def event_types(call: Call) -> list[str]:
    with call.ledger.reading():
        return sorted({*EVENT_TYPES, *call.ledger.state.unread})


def event_filter(request: ReadLog | BrowseLog, known: list[str]) -> EventFilter:
    types = set()
    for asked in several(request.type):
        named = [name for name in known if asked.lower() in (name, name.partition(".")[0])]
        if not named:
            raise bad_request(f"There is no event type {asked!r}. The types: {', '.join(known)}.")
        types.update(named)
    return EventFilter(
        sorted(types),
        request.author,
        None if request.entity is None else key_of(request.entity),
        None if request.after is None else date_argument(request.after, now_ms(), day_end=False),
        None if request.before is None else date_argument(request.before, now_ms(), day_end=True),
    )


@handles
def diff(request: GetDiff, call: Call) -> replies.Diff:
    """A number is a position, as for `--at`; a date or revision is as for `--as-of`."""
    moments: list[tuple[Moment | None, str | None]] = [
        (None, str(moment)) if as_position(moment) is None else (moment, None)
        for moment in (request.start, request.end)
    ]
    if moments[0][0] is not None and request.end == "now":
        # What the log holds now, which has the commits of every branch too.
        moments[1] = (None, None)
    call.settle()
    old, new = (call.view_at(*moment) for moment in moments)
    return call.answer_from(new, lambda _: diff_query(old, new, request.limit))


@handles
def verify(request: Verify, call: Call, job: Job, indexer: Indexer) -> replies.Verified:
    call.settle()
    with call.ledger.reading():
        projection = (call.ledger.state.position, encode_snapshot(call.ledger.state))
    verified = audit.verify(call.project.store.log, request.expect, projection, job.report)
    call.ledger.damage = None if verified.ok or request.expect else verified.message
    if verified.ok:
        indexer.suspect()
        indexer.worker.run_to_end()
    return verified


@handles
def replay(request: Replay, call: Call, job: Job) -> replies.Replayed:
    call.settle()
    out = None if request.out is None else call.locate(request.out)
    at = None if request.at is None else call.ledger.log.position_at(request.at, now_ms())
    with LogReader(call.project.store.log) as log:
        replayed = audit.replay(log, at, out, call.checkout, job.report)
    replayed.paths = [call.shown(Path(path)) for path in replayed.paths]
    return replayed
