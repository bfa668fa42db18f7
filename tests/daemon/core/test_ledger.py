import contextlib
import threading

import pytest

from loregraph.daemon.core import ledger as module
from loregraph.daemon.core.ledger import Ledger
from loregraph.events.support.paths import find_project
from loregraph.events.types.observed import RefMoved
from loregraph.projections.snapshot import encode_snapshot, read_snapshot
from loregraph.projections.snapshot_file import SNAPSHOT_NAME
from loregraph.projections.state import State
from support.watching import wait_until


@pytest.fixture
def store(repo):
    store = find_project(repo).store
    store.path.mkdir()
    return store


@pytest.fixture
def ledger(store):
    with contextlib.closing(Ledger(store)) as opened:
        yield opened


def refs(count, prefix="a"):
    return [RefMoved(f"refs/tags/{prefix}{n}", f"{n:040x}", None) for n in range(count)]


def position_on_another_thread(ledger, seen):
    def read():
        with ledger.reading():
            seen.append((ledger.state.position, len(ledger.state.history.refs)))

    (reader := threading.Thread(target=read)).start()
    return reader


def test_a_query_reads_a_whole_prefix_in_the_middle_of_a_large_write(ledger, monkeypatch):
    fold, seen = State.fold, []

    def fold_and_ask(state, record, event):
        if record.position == 1:
            position_on_another_thread(ledger, seen)
            wait_until(lambda: ledger._lock._queued)
        fold(state, record, event)

    monkeypatch.setattr(State, "fold", fold_and_ask)
    ledger.append(refs(1000))
    [(position, folded)] = seen
    assert 0 < position == folded < 1000 == ledger.position


@pytest.mark.parametrize("count", [0, 33, 1015, 1016, 2000])
def test_a_snapshot_saved_in_pieces_is_the_state(store, ledger, count):
    ledger.append(refs(count))
    assert ledger.save_snapshot()
    saved = read_snapshot(store.cache / SNAPSHOT_NAME)
    assert encode_snapshot(saved) == encode_snapshot(ledger.state)


def test_a_snapshot_lets_queries_in_and_gives_way_to_a_write(store, ledger, monkeypatch):
    pieces, seen = module.snapshot_pieces, []
    writer = threading.Thread(target=ledger.append, args=[refs(1, "b")])

    def interrupted(state):
        position_on_another_thread(ledger, seen).join()
        writer.start()
        wait_until(lambda: ledger._lock.is_wanted)
        yield from pieces(state)

    ledger.append(refs(3))
    monkeypatch.setattr(module, "snapshot_pieces", interrupted)
    assert not ledger.save_snapshot()
    writer.join()
    assert seen == [(3, 3)] and ledger.unsaved_events == 4
    assert not (store.cache / SNAPSHOT_NAME).exists()
