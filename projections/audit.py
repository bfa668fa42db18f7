"""Replaying and checking a log. Needs nothing but the log."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

from loregraph.events.log.chain import Record, fault_in
from loregraph.events.log.database import REPAIR_ADVICE
from loregraph.events.log.reader import EventFilter, LogReader
from loregraph.events.replies import Replayed, Verified
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import DEFAULT_TEAM
from loregraph.events.support.spelling import is_hex, numbers_in
from loregraph.events.types.authored import TextErased
from loregraph.events.types.base import type_of
from loregraph.projections.graph import build_graph, graphml
from loregraph.projections.knowledge.export import render_export
from loregraph.projections.snapshot import encode_snapshot
from loregraph.projections.snapshot_file import SNAPSHOT_NAME
from loregraph.projections.state import State

OnProgress = Callable[[int, int], None]
_PROGRESS_EVENTS = 2000
_CACHE_ADVICE = "Stop the daemon and delete the store's cache/ folder."


class BrokenChain(LoregraphError):
    def __init__(self, log: LogReader, position: int, cause: str) -> None:
        finding = f"{log.path} is damaged at position {position}: {cause}."
        super().__init__("log_damaged", f"{finding} {REPAIR_ADVICE}")
        self.position = position


def advance(
    state: State, log: LogReader, until: int | None = None, on_progress: OnProgress | None = None
) -> State:
    """Fold the events after the state's position into it, checking each against the chain."""
    for _ in _folding(state, log, until, on_progress):
        pass
    return state


def replay(
    log: LogReader,
    at: int | None = None,
    out: Path | None = None,
    checkout: str = "",
    on_progress: OnProgress | None = None,
) -> Replayed:
    state = advance(State(), log, at, on_progress)
    paths = []
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
        contents = {
            SNAPSHOT_NAME: bytes(encode_snapshot(state)),
            "graph.graphml": graphml(build_graph(state)),
            "export.json": render_export(state.knowledge, DEFAULT_TEAM),
        }
        for name, content in contents.items():
            write_atomically(out / name, content)
            paths.append(str(out / name))
    counts, digests = state.counts(checkout), state.digests(checkout)
    return Replayed(state.position, state.chain.hex(), counts, digests, paths)


def verify(
    path: Path,
    expect: str | None = None,
    projection: tuple[int, bytearray] | None = None,
    on_progress: OnProgress | None = None,
) -> Verified:
    """Check the chain; that it holds the hash `expect`; and that a replay gives `projection`.

    `projection` is a position and the snapshot of a state at it.
    """
    state, awaited = State(), _parse_hash(expect)
    folded_to, snapshot = projection or (0, None)

    def verdict(ok: bool, position: int, message: str) -> Verified:
        return Verified(ok, position, state.chain.hex(), str(path), message)

    try:
        with LogReader(path) as log:
            found = 0 if awaited == state.chain else None
            for record in _folding(state, log, None, on_progress):
                if record.chain == awaited:
                    found = record.position
                if record.position == folded_to and snapshot != encode_snapshot(state):
                    finding = f"The projections differ from a replay at position {folded_to}."
                    return verdict(False, folded_to, f"{finding} {_CACHE_ADVICE}")
            if fault := log.structural_fault():
                rows = numbers_in(fault) if fault.startswith("row ") else []
                raise BrokenChain(log, rows[0] if rows else state.position, fault)
    except BrokenChain as error:
        return verdict(False, error.position, error.message)
    except LoregraphError as error:
        if error.code != "log_damaged":
            raise
        first = state.position + 1
        return verdict(False, first, f"Position {first} cannot be read. {error.message}")
    if folded_to > state.position:
        first = state.position + 1
        finding = f"The log has lost its events from position {first} on."
        return verdict(False, first, f"{finding} {REPAIR_ADVICE}")
    if awaited is not None and found is None:
        return verdict(
            False,
            state.position,
            f"No event up to position {state.position} has the chain hash {awaited.hex()}: "
            "the log was cut short or rewritten, or it is another log.",
        )
    noted = "" if found is None else f" The expected hash is at position {found}."
    noted += " It records that text was erased." if state.last_erasure else ""
    return verdict(True, state.position, f"All {state.position} events verify.{noted}")


def _parse_hash(text: str | None) -> bytes | None:
    if text is None:
        return None
    if not is_hex(text.strip().lower(), 64, 64):
        raise bad_request("--expect takes the 64 hex digits that `verify` printed as the chain.")
    return bytes.fromhex(text)


def _masked_hashes(log: LogReader) -> dict[int, str]:
    """By position, the latest erasure's word. The erasures are checked when the fold gets there."""
    erasures = (record.event() for record in log.read(only=EventFilter([type_of(TextErased)])))
    return dict(pair for e in erasures if isinstance(e, TextErased) for pair in e.masked)


def _folding(
    state: State, log: LogReader, until: int | None, on_progress: OnProgress | None
) -> Iterator[Record]:
    total = log.length() if until is None else until
    masked_hashes = functools.cache(lambda: _masked_hashes(log))
    for record in log.read(state.position, total):
        if record.position != state.position + 1:
            raise BrokenChain(log, state.position + 1, "that event is missing")
        try:
            masked_hash = None if record.salt else masked_hashes().get(record.position)
            fault = fault_in(record, state.chain, masked_hash)
        except TypeError:
            fault = "a column has the wrong type"
        if fault:
            raise BrokenChain(log, record.position, fault)
        state.fold(record, log.event(record))
        if on_progress and record.position % _PROGRESS_EVENTS == 0:
            on_progress(record.position, total)
        yield record
