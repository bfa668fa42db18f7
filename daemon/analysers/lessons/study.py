"""One piece of the analyser's work. It reads the log for itself, so any process can do it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from loregraph.daemon.analysers.lessons.lesson import ANALYSER as ANALYSER
from loregraph.daemon.analysers.lessons.lesson import PlacedLesson
from loregraph.events.log.database import LogReader
from loregraph.events.types.base import Event
from loregraph.events.types.observed import CommitSeen, TurnSeen

_PAGE_EVENTS = 50


class ChatOrder(msgspec.Struct, frozen=True):
    log: Path
    positions: list[int]
    """Of its turns, from the one at index `start`."""
    checkout: str
    path: str
    family: str
    covered: int
    start: int
    settled: int
    chars: int


class CommitsOrder(msgspec.Struct, frozen=True):
    log: Path
    positions: list[int]
    after: int


Order = ChatOrder | CommitsOrder


class Findings(msgspec.Struct, frozen=True):
    order: Order
    lessons: list[PlacedLesson]
    resume: int = 0
    settled: int = 0
    reverts: tuple[tuple[str, str], ...] = ()


def study(order: Order) -> Findings:
    # Each analyser compiles many patterns, which a query after a restart would wait for.
    events = _events(order)
    if isinstance(order, CommitsOrder):
        from loregraph.daemon.analysers.lessons.commits import commit_lessons

        commits = [(event_id, e) for event_id, e in events if isinstance(e, CommitSeen)]
        lessons, reverts = commit_lessons(commits)
        return Findings(order, lessons, reverts=reverts)
    from loregraph.daemon.analysers.lessons.chats import chat_lessons

    turns = ((event_id, e) for event_id, e in events if isinstance(e, TurnSeen))
    found, resumption = chat_lessons(turns, order.family, order.start)
    return Findings(order, found, *(resumption or (order.start, order.settled)))


def _events(order: Order) -> Iterator[tuple[str, Event | None]]:
    with LogReader(order.log) as log:
        for start in range(0, len(order.positions), _PAGE_EVENTS):
            page = order.positions[start : start + _PAGE_EVENTS]
            records = log.at(page)
            yield from ((records[at].id, log.event(records[at])) for at in page)
