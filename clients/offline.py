"""Auditing a copy of a log, with no daemon and no repository."""

import time
from pathlib import Path

from loregraph.clients.client.connection import OnProgress
from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Progress, Replayed, Verified
from loregraph.events.requests.base import Moment
from loregraph.projections import audit


def verify(log: Path, expect: str | None, on_progress: OnProgress | None) -> Verified:
    return audit.verify(log, expect, on_progress=_counting(on_progress))


def replay(
    log: Path, at: Moment | None, out: Path | None, on_progress: OnProgress | None
) -> Replayed:
    with LogReader(log) as reader:
        position = None if at is None else reader.position_at(at, time.time_ns() // 1_000_000)
        return audit.replay(reader, position, out, on_progress=_counting(on_progress))


def _counting(on_progress: OnProgress | None) -> audit.OnProgress | None:
    if on_progress is None:
        return None
    return lambda done, total: on_progress({"events": Progress(done, total)})
