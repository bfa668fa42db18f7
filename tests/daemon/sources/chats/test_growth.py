"""A turn that is saved again and again while it grows."""

import shutil

from hypothesis import given
from hypothesis import strategies as st

from loregraph.events.log.growth import grown, growth
from loregraph.events.types.observed import Block, TurnSeen
from support import chats
from support.repos import HISTORY, Repo
from support.watching import bodies, fresh_digests, running_daemon, stored_bytes

A = f"{HISTORY}/a.md"
OPENING = chats.header() + chats.user("go on") + "_**Agent**_\n\n"
words = st.text("ab\n", max_size=4)
turns = st.builds(
    TurnSeen,
    st.just("agent"),
    st.lists(st.builds(Block, st.sampled_from(["prose", "call"]), st.integers(0, 1), words)).map(
        tuple
    ),
    commands=st.lists(words, max_size=3).map(tuple),
)


def paragraph(number):
    return f"Step{number} " + " ".join(f"w{number}x{n}" for n in range(100)) + "\n\n"


@given(turns, turns)
def test_any_turn_is_told_by_how_it_differs_from_any_other(base, turn):
    assert grown(base, growth(1, base, turn)) == turn


def test_it_costs_little_more_than_separate_turns(tmp_path):
    sizes = []
    for name, save in (("one", paragraph), ("many", lambda n: chats.agent(paragraph(n)))):
        repo = Repo.create(tmp_path / name)
        repo.write(A, OPENING)
        with running_daemon(repo) as daemon:
            daemon.catch_up()
            for number in range(120):
                repo.write(A, save(number), "a")
                daemon.workers["transcripts"].run_to_end()
            daemon.catch_up()
        sizes.append(len(stored_bytes(repo.store)))
    assert sizes[0] < 2.5 * sizes[1]


def test_all_of_it_is_found_erased_and_replayed(repo, lore):
    repo.write(A, OPENING)
    for number in range(24):
        repo.write(
            A, "Doe. " * (number == 21) + paragraph(number) + "Ask Jane\n" * (number == 20), "a"
        )
        position = lore.search("").position
    assert len(bodies(lore, "turn.grew")) > 15
    assert lore.status().digests == fresh_digests(repo)

    def check():
        lines = (repo.root / A).read_text().split("\n")
        for word in ("Step0", "Step12", "Step23"):
            [hit] = lore.search(word).results
            assert word in "\n".join(lines[hit.lines[0] - 1 : hit.lines[1]])

    check()
    assert lore.search("Step3", at=position - 20).results
    lore.erase("Jane Doe", yes=True)
    assert "Ask [erased]\n. Step21" in lore.show(f"{A}:20").entity.observations[0]
    lore.daemon("stop")
    shutil.rmtree(repo.store / "cache")
    lore.update()
    check()
    assert lore.verify().ok
