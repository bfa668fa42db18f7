"""What the viewer's Time asks for: two moments compared, and the log to browse."""

import itertools

from msgspec.structs import replace

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.ranges import commits_between, files_between
from loregraph.daemon.handlers.audit import event_filter, event_types
from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.dispatch import handles
from loregraph.events.log.reader import LogReader
from loregraph.events.requests.past import BrowseLog, Compare, ReadEvent
from loregraph.events.support.dates import LAST_MS, iso
from loregraph.events.viewer_replies import (
    ComparedMoment,
    Comparison,
    LogExcerpt,
    OpenedEvent,
    Stop,
)
from loregraph.projections.queries import diff, log_browsing
from loregraph.projections.queries.commit_page import changed_file
from loregraph.projections.view import AsOf, View

_USUAL_COMMITS = 10


@handles
def compare(request: Compare, call: Call) -> Comparison:
    call.settle()
    # Not the date "now": a commit may bear a later time, and HEAD has it all the same.
    end = call.as_of(request.until) if request.until else AsOf(LAST_MS, call.checked_out().head, {})
    since = request.since or _some_before(call, end.commit)
    start = call.as_of(since) if since else AsOf(0, None, {})
    root, old, new = call.project.root, start.commit, end.commit
    came, went = commits_between(root, old, new), commits_between(root, new, old)
    files = files_between(root, old, new)
    before, after = (View(call.ledger.state, call.checkout, as_of=one) for one in (start, end))

    def query(view: View) -> Comparison:
        lists, totals = diff.compare(before, after, came, went, request.limit)
        return Comparison(
            start=_moment(view, start),
            end=_moment(view, end if request.until else replace(end, time_ms=now_ms())),
            files=[changed_file(call.present(), change) for change in files],
            lists=lists,
            totals=totals,
            truncated=any(total > request.limit for total in totals.values()),
        )

    return call.answer_from(after, query)


@handles
def events(request: BrowseLog, call: Call) -> LogExcerpt:
    check_query_size(request.text or "")
    call.settle()
    view, log, types = call.present(), call.ledger.log, event_types(call)
    only = replace(event_filter(request, types), text=request.text, older_than=request.older_than)
    # It reads the whole log, which on the daemon's own reader would hold up every query.
    with LogReader(log.path) as own:
        positions, total = own.latest(view.state.position, only, request.limit)

    def query(view: View) -> LogExcerpt:
        lines = log_browsing.event_lines(view, log, positions)
        return LogExcerpt(events=lines, total=total, types=types, truncated=total > len(lines))

    return call.answer_from(view, query)


@handles
def event(request: ReadEvent, call: Call) -> OpenedEvent:
    log, position = call.ledger.log, request.position
    return call.answer_from(call.present(), lambda v: log_browsing.opened_event(v, log, position))


def _some_before(call: Call, commit: str | None) -> str | None:
    with call.ledger.reading():
        line = call.ledger.state.history.first_parents(commit)
        recent = [sha for sha, _ in itertools.islice(line, _USUAL_COMMITS + 1)]
    return recent[-1] if recent else None


def _moment(view: View, then: AsOf) -> ComparedMoment:
    commit = view.state.history.commits.get(then.commit or "")
    stop = (
        Stop(then.commit, iso(commit.time_ms), commit.subject) if then.commit and commit else None
    )
    return ComparedMoment(iso(then.time_ms), stop)
