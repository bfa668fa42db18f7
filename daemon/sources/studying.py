"""Studies one chat or some commits. Worker processes load it, so it imports no source."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from loregraph.daemon.analysers.lessons.lesson import PlacedLesson
from loregraph.daemon.batches import batched
from loregraph.daemon.services.embedding.model import ModelFolder
from loregraph.daemon.services.embedding.shared import SharedEncoder
from loregraph.events.log.reader import LogReader
from loregraph.events.types.base import Event
from loregraph.events.types.lessons import ChatStudied, CommitsStudied
from loregraph.events.types.observed import CommitSeen, TurnSeen

_PAGE_EVENTS = 50

Studied = ChatStudied | CommitsStudied
Result = tuple[Studied, list[PlacedLesson]]


class StudyOrder(msgspec.Struct, frozen=True):
    """It says where to read in the log, so that any process can carry it out."""

    log: Path
    positions: list[int]
    chars: int
    studied: Studied
    """The event that will record it, still without what is found."""
    family: str = ""
    model: ModelFolder | None = None


def carry_out(order: StudyOrder) -> Result:
    # Each analyser loads its weights, which a query after a restart would wait for.
    studied, events = order.studied, _read(order)
    if isinstance(studied, CommitsStudied):
        from loregraph.daemon.analysers.lessons.commits import commit_lessons

        commits = [(event_id, e) for event_id, e in events if isinstance(e, CommitSeen)]
        lessons, reverted = commit_lessons(commits)
        return replace(studied, reverted=reverted), lessons
    from loregraph.daemon.analysers.lessons.chats import study_chat

    turns = ((event_id, e) for event_id, e in events if isinstance(e, TurnSeen))
    model = order.model
    encoder = SharedEncoder(model) if model else None
    embed = (lambda text: encoder.encode_few([text])[0]) if encoder else None
    study = study_chat(turns, order.family, studied.start, embed)
    resume, settled = study.resumption or (studied.resume, studied.settled)
    done = replace(studied, start=study.start, resume=resume, settled=settled)
    return replace(done, multilingual=bool(model)), study.found


def _read(order: StudyOrder) -> Iterator[tuple[str, Event | None]]:
    with LogReader(order.log) as log:
        for page in batched(order.positions, _PAGE_EVENTS):
            records = log.at(page)
            yield from ((records[at].id, log.event(records[at])) for at in page)
