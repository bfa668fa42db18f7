"""Gives a view the code that goes with its moment."""

import bisect

from loregraph.daemon.engine import Engine
from loregraph.events.support.paths import Project
from loregraph.events.types.derived import CodeIndexed
from loregraph.projections.code.view import CodeView
from loregraph.projections.view import AsOf


def old_code(
    engine: Engine, project: Project, checkout: str, at: int | None, as_of: AsOf | None
) -> CodeView:
    source, ledger = engine.code, engine.ledger
    if as_of is not None:
        return source.view_of(
            project, as_of.commit, as_of.commit, lambda: source.keys_of(project, as_of.files)
        )
    with ledger.lock:
        positions = ledger.state.code.of(checkout).positions
        positions = positions[: bisect.bisect_right(positions, at or 0)]

    def events(wanted: list[int]) -> list[CodeIndexed]:
        found = (record.event() for _, record in sorted(ledger.log.at(wanted).items()))
        return [event for event in found if isinstance(event, CodeIndexed)]

    def keys() -> dict[str, str]:
        logged = {path: key for event in events(positions) for path, key in event.files.items()}
        return {path: key for path, key in logged.items() if key is not None}

    head = next((event.head for event in events(positions[-1:])), None)
    return source.view_of(project, tuple(positions[-1:]), head, keys)
