import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.events.log.drafts import draft
from loregraph.events.log.reader import LogReader
from loregraph.events.types import observed
from loregraph.projections.audit import advance
from loregraph.projections.snapshot import encode_snapshot, load_snapshot, sealed, snapshot_pieces
from loregraph.projections.state import State
from support.logs import commit, write_log

PARENTS = {"a": (), "b": ("a",), "c": ("a",), "d": ("b", "c"), "e": ("d",), "f": ("b",)}
TURNS = [observed.TurnSeen("user", (observed.Block("prose", 2, text),)) for text in "xyz"]

tips = st.none() | st.sampled_from(list(PARENTS))
names = st.sampled_from(["one", "two"])
once = st.uuids().map(str)
placements = st.lists(
    st.sampled_from(TURNS).map(lambda turn: observed.Placement(draft(turn).id, 1, 3, None)),
    max_size=4,
).map(tuple)
events = st.lists(
    st.one_of(
        st.sampled_from([commit(sha, *parents) for sha, parents in PARENTS.items()]),
        st.builds(observed.RefMoved, names, tips, once),
        st.builds(observed.CheckoutChanged, names, tips, names, st.dictionaries(names, tips), once),
        st.builds(observed.CheckoutVanished, names, once),
        st.builds(
            observed.TranscriptRead,
            *(st.just(""), names, once, st.integers(0, 3), placements),
            session=st.none() | names,
        ),
        st.builds(observed.TranscriptVanished, st.just(""), names, once),
    ),
    max_size=30,
)


@settings(max_examples=60)
@given(events, st.data())
def test_snapshot_plus_tail_equals_replay(events, data):
    with tempfile.TemporaryDirectory() as folder:
        records = write_log(Path(folder, "log"), [*TURNS, *events])
        saved = Path(folder, "snapshot")
        with LogReader(Path(folder, "log")) as log:
            cut = data.draw(st.integers(0, len(records)))
            saved.write_bytes(sealed(list(snapshot_pieces(advance(State(), log, cut)))))
            resumed = advance(load_snapshot(saved, log), log)
            replayed = advance(State(), log)
    assert encode_snapshot(resumed) == encode_snapshot(replayed)

    history = replayed.history
    stack = [ref.target for ref in history.refs.values()]
    stack += [checkout.head for checkout in replayed.checkouts.values()]
    reached = set()
    while stack:
        if (sha := stack.pop()) in history.commits:
            reached.add(sha)
            stack += PARENTS[sha]
    assert {sha for sha, seen in history.commits.items() if seen.counts} == reached
    assert replayed.counts().commits == len(reached)


def test_a_damaged_or_foreign_snapshot_is_ignored(tmp_path):
    write_log(tmp_path / "log", [commit("a")])
    write_log(tmp_path / "other", [commit("b")])
    saved = tmp_path / "snapshot"
    with LogReader(tmp_path / "log") as log, LogReader(tmp_path / "other") as other:
        whole = encode_snapshot(advance(State(), log))
        saved.write_bytes(whole)
        assert load_snapshot(saved, log).position == 1
        assert load_snapshot(saved, other) is None
        for damaged in (whole[:-1], whole[:-9] + b"x" + whole[-8:], b"", whole[3:]):
            saved.write_bytes(damaged)
            assert load_snapshot(saved, log) is None
