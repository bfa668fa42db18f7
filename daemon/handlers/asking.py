"""Handlers that only read."""

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.call import Call
from loregraph.events import replies
from loregraph.events.log.database import Filter
from loregraph.events.requests.audit import GetDiff, ReadLog
from loregraph.events.requests.base import Moment, several
from loregraph.events.requests.daemon import GetStatus
from loregraph.events.requests.knowledge import GetHistory, Show
from loregraph.events.support import limits
from loregraph.events.support.dates import as_position, date_argument
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.chats.naming import read_chat
from loregraph.projections.queries.diff import diff as diff_query
from loregraph.projections.queries.events import read_events
from loregraph.projections.queries.knowledge import entities
from loregraph.projections.queries.lessons.naming import as_entity, lesson_named
from loregraph.projections.view import View


def check_query_size(text: str) -> None:
    if len(text.encode()) > limits.QUERY_BYTES:
        raise LoregraphError(
            "too_large", f"A query may be {limits.QUERY_BYTES // limits.MB} MB at most."
        )


def show(call: Call, request: Show) -> replies.Shown:
    name = call.engine.ledger.as_stored(request.name[: 2 * limits.NAME_CHARS])

    def query(view: View) -> replies.Shown:
        if chat := read_chat(view, call.engine.ledger.log, name):
            return replies.Shown(entity=chat)
        lesson = lesson_named(view, name)
        return replies.Shown(entity=as_entity(lesson)) if lesson else entities.show(view, name)

    return call.answer(request, query, code="wanted")


def history(call: Call, request: GetHistory) -> replies.History:
    name = call.engine.ledger.as_stored(request.name[: 2 * limits.NAME_CHARS])
    return call.answer(request, lambda view: entities.history(view, name, request.limit))


def diff(call: Call, request: GetDiff) -> replies.Diff:
    """A number is a position, as for `--at`; a date or revision is as for `--as-of`."""
    moments: list[tuple[Moment | None, str | None]] = [
        (None, str(moment)) if as_position(moment) is None else (moment, None)
        for moment in (request.start, request.end)
    ]
    if moments[0][0] is not None and request.end == "now":
        # What the log holds now, which has the commits of every branch too.
        moments[1] = (None, None)
    return call.answer_between(moments, lambda old, new: diff_query(old, new, request.limit))


def status(call: Call, _: GetStatus) -> replies.Status:
    engine, presence = call.engine, call.services.presence
    pending, freshness = engine.pending(), engine.freshness(call.project)
    is_joined = engine.org.settings() is not None
    with engine.ledger.lock:
        state = engine.ledger.state
        checkout = state.checkout(call.checkout)
        return replies.Status(
            freshness=freshness,
            head=checkout.head,
            branch=checkout.branch,
            position=state.position,
            counts=state.counts(call.checkout),
            digests=state.digests(call.checkout),
            pending=pending,
            progress=engine.progress(),
            unshared=engine.sharing.unshared(),
            problems=engine.problems(call.checkout),
            store=str(engine.store.path),
            daemon=replies.DaemonInfo(
                presence.pid,
                presence.endpoint,
                presence.announce,
                presence.version,
                engine.folders.mode,
            ),
            model=engine.embedder.describe(),
            joined=is_joined,
        )


def read_log(call: Call, request: ReadLog) -> replies.Events:
    call.engine.settle(call.project)
    ledger = call.engine.ledger
    with ledger.lock:
        newest, known = ledger.state.position, sorted({*EVENT_TYPES, *ledger.state.unread})
    types = set()
    for asked in several(request.type):
        named = [name for name in known if asked.lower() in (name, name.partition(".")[0])]
        if not named:
            raise bad_request(f"There is no event type {asked!r}. The types: {', '.join(known)}.")
        types.update(named)
    only = Filter(
        sorted(types),
        request.author,
        None if request.entity is None else key_of(request.entity),
        None if request.after is None else date_argument(request.after, now_ms(), day_end=False),
        None if request.before is None else date_argument(request.before, now_ms(), day_end=True),
    )
    return read_events(ledger.log, newest, request.since, only, request.limit)
