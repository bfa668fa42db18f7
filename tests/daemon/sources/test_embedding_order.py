"""The order in which a backlog is embedded."""

import contextlib
import threading
from types import SimpleNamespace

from loregraph.daemon.services.embedding.right_of_way import is_right_of_way_taken, right_of_way
from loregraph.daemon.sources.embedding_order import DOCUMENTS_A_BATCH, EmbeddingOrder

SIZE = 3 * DOCUMENTS_A_BATCH


def test_the_newest_go_first_and_each_document_once_though_the_daemon_restarts():
    # Each third document is of a file, and the commits are not in the order of their times.
    times = {n: 1 + n * 7 % 1201 for n in range(1, SIZE + 1) if n % 3}
    commits = {n: SimpleNamespace(time_ms=time) for n, time in times.items()}
    state = SimpleNamespace(history=SimpleNamespace(commits=commits))
    ledger = SimpleNamespace(state=state, reading=contextlib.nullcontext)

    def describe(ids):
        return [SimpleNamespace(id=n, key=n, kind="commit" if n % 3 else "doc") for n in ids]

    order, cursor, done = EmbeddingOrder(ledger), 0, []
    while cursor < SIZE:
        ids, cursor = order.next(cursor, SIZE, describe)
        order.done(ids, cursor)
        done += ids
        if len(done) == DOCUMENTS_A_BATCH:
            order = EmbeddingOrder(ledger, done)
    assert done[: len(times)] == sorted(times, key=times.get, reverse=True)
    assert sorted(done) == list(range(1, SIZE + 1)) and not order.ahead


def test_an_init_has_right_of_way_only_for_its_own_user(monkeypatch, tmp_path):
    with right_of_way():
        assert is_right_of_way_taken(anywhere=False) and is_right_of_way_taken(anywhere=True)
        with monkeypatch.context() as patch:
            patch.setenv("HOME", str(tmp_path))
            assert not is_right_of_way_taken(anywhere=True)
    assert not is_right_of_way_taken(anywhere=True)


def test_an_import_does_not_wait_for_an_inits_right_of_way_nor_end_it():
    def take_and_leave():
        with right_of_way():
            pass

    with right_of_way():
        (other := threading.Thread(target=take_and_leave, daemon=True)).start()
        other.join(10)
        assert not other.is_alive()
        assert is_right_of_way_taken(anywhere=False)
    assert not is_right_of_way_taken(anywhere=False)
