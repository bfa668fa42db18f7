"""The shortcuts of `History` give what a walk over all commits gives."""

from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.events.types.observed import RefMoved
from loregraph.projections.git import history as module
from loregraph.projections.git.history import CommitHistory
from support.logs import commit

PARENTS = {"a1": (), "a2": ("a1",), "b1": ("a1",), "b2": ("a2", "b1"), "c": ("b2",), "d": ("a2",)}
shas = st.sampled_from(list(PARENTS))
steps = st.lists(
    st.one_of(
        shas.map(lambda sha: commit(sha, *PARENTS[sha])),
        # As the edge of a shallow clone.
        shas.map(commit),
        st.builds(RefMoved, st.sampled_from("xy"), st.none() | shas),
    ),
    max_size=20,
)
whole = [*(commit(sha, *parents) for sha, parents in PARENTS.items()), RefMoved("x", "c")]


def walk(history, sha):
    found = history.commits.get(sha)
    return {sha}.union(*(walk(history, parent) for parent in found.parents)) if found else set()


def fold(history, event, position):
    if isinstance(event, RefMoved):
        history.fold_ref(event, SimpleNamespace(id="", position=position))
    else:
        history.fold_commit(event, SimpleNamespace(position=position))


@settings(max_examples=100)
@given(st.sampled_from([[], whole]), steps, st.lists(shas, min_size=1, max_size=3))
def test_shortcuts_agree_with_a_walk(first, later, asked):
    history = CommitHistory()
    for position, event in enumerate([*first, *later], start=1):
        fold(history, event, position)
        for sha in asked:
            assert history.ancestors(sha) == walk(history, sha)
            assert history.starting_with(sha[0]) == sorted(
                other for other in history.commits if other[0] == sha[0]
            )
        for since in range(position + 1):
            changed = {
                s for s, c in history.commits.items() if max((c.position, *c.periods)) > since
            }
            assert changed <= set(history.changed_after(since))


def test_only_the_latest_changes_are_remembered(monkeypatch):
    monkeypatch.setattr(module, "_REMEMBERED_CHANGES", 3)
    history = CommitHistory()
    for position, sha in enumerate("abcdef", start=1):
        fold(history, commit(sha), position)
    assert history.changed_after(4).keys() == {"e", "f"}
    assert set(history.changed_after(1)) >= set("bcdef")
