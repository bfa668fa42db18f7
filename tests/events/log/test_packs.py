import sqlite3
from pathlib import Path

import pytest
from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.events.log.drafts import Draft
from loregraph.events.log.erasure import rules_for
from loregraph.events.log.reader import EventFilter, LogReader
from loregraph.events.support.compression import zstd
from loregraph.events.support.paths import Store
from loregraph.events.types.authored import ChatForgotten
from loregraph.projections import audit
from support.logs import commit, write_log
from support.watching import stored_bytes

LONG = " ".join(f"word{number}" for number in range(30_000))
EVENTS = [
    *(commit(f"a{n}", message=f"Mend the kettle {n} " * 5) for n in range(40)),
    ChatForgotten("a session that was forgotten", (), (), (), ""),
    Draft("1", "weather.seen", 1, None, "private", b'{\n"sky": "clear"\n}'),
    replace(commit("b", message="Use => for kestrel-7781"), author="Émile <e@example.com>"),
    commit("c", message=f"{LONG} kestrel-7781"),
    commit("d", message="x => y"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.db"


def test_bodies_come_back_as_they_were_from_a_fraction_of_the_room(path):
    records = write_log(path, EVENTS)
    with LogReader(path) as log:
        assert list(log.read()) == records
        assert [log.at([r.position])[r.position] for r in records[::-1]] == records[::-1]
    assert path.stat().st_size < sum(len(record.body) for record in records) / 3
    assert b"a session that was forgotten" in path.read_bytes()


def test_the_program_in_the_docs_reads_every_body(path):
    records, names = write_log(path, EVENTS), {"zstd": zstd}
    docs = (Path(__file__).parents[3] / "docs/formats.md").read_text()
    exec(docs.split("```python")[1].split("```")[0], names)
    database = sqlite3.connect(path)
    assert all(names["body_of"](database, r.position) == r.body for r in records)


def test_filters_look_inside_packs(path):
    write_log(path, EVENTS)
    with LogReader(path) as log:
        assert [r.position for r in log.read(only=EventFilter(author="éMILE"))] == [43]
        assert log.latest(45, EventFilter(text="KESTREL"), 5) == ([44, 43], 2)
        assert log.positions_holding("=>", 5) == [45, 43]
        assert log.positions_holding("ettle 3", 3) == [40, 39, 38]
        assert log.positions_holding("was forgot", 5) == [41]


def test_an_erasure_rewrites_the_packs_that_held_the_text(path, tmp_path):
    records = write_log(path, EVENTS)
    assert stored_bytes(tmp_path).count(b"word29999 kestrel-7781") > 0
    ledger = Ledger(Store(tmp_path))
    assert ledger.erase("kestrel-7781", rules_for("kestrel-7781"), "", lambda *_: None) == [43, 44]
    assert ledger.log.event_at(43).message == "Use => for [erased]"
    assert b"kestrel" not in stored_bytes(tmp_path)
    ledger.close()
    assert audit.verify(path, expect=records[-1].chain.hex()).ok
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sqlite3.connect(path).execute("UPDATE packs SET lines = x''")
