"""The ranking of `impact` follows each history, and is sensible with none."""

import random

import msgspec
import pytest

from loregraph.daemon.analysers.code.extract import extract
from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.observed import PathChange
from loregraph.projections.code.companions.network import network
from loregraph.projections.code.companions.ranker import Ranker
from loregraph.projections.code.companions.replay import Replay
from loregraph.projections.code.content import Content
from loregraph.projections.code.file_history import FileHistory, SavedFileHistory
from loregraph.projections.code.view import CodeView
from loregraph.projections.git.history import Commit, CommitHistory
from loregraph.projections.queries.code.dependents import ReachedFiles

MODULES = [f"{folder}/part{n}.py" for folder in ("north", "south", "east") for n in range(20)]
SHOP = {
    "shop/prices.py": "def total():\n    pass\n",
    "shop/basket.py": "from shop.prices import total\n\ndef pay():\n    total()\n",
    "shop/mail.py": "def send():\n    pass\n",
    "tests/test_prices.py": "from shop.prices import total\n\ndef test_it():\n    total()\n",
    "tests/test_mail.py": "from shop.mail import send\n",
}


def code_of(texts):
    code = CodeView()
    code.update({p: (p, Content(lines=50, facts=extract(t, "python"))) for p, t in texts.items()})
    return code


def history_of(commits):
    history = CommitHistory(commits={})
    for n, paths in enumerate(commits):
        changes = [p if isinstance(p, PathChange) else PathChange("M", p) for p in paths]
        parents, packed = (str(n - 1),) if n else (), msgspec.msgpack.encode(changes)
        history.commits[str(n)] = Commit(n, parents, "Ada", n * DAY_MS, "", packed, "full", ())
    return history


def past_of(commits):
    return FileHistory().advanced_to(history_of(commits), str(len(commits) - 1))


def paired(partner, count=300):
    chance = random.Random(0)
    return [[path, partner(path, chance)] for path in chance.choices(MODULES, k=count)]


def neighbour(path, chance):
    return chance.choice([p for p in MODULES if p[0] == path[0] and p != path])


def namesake(path, chance):
    return chance.choice([p for p in MODULES if p.endswith(path[-7:]) and p != path])


@pytest.fixture(scope="module")
def modules():
    return code_of(dict.fromkeys([*MODULES, "north/fresh.py", "south/fresh.py"], ""))


@pytest.mark.parametrize(("habit", "first"), [(neighbour, "north/part"), (namesake, "south/fresh")])
def test_a_file_with_no_past_is_ranked_by_its_repositorys_habits(modules, habit, first):
    likeliest, *_ = Ranker(modules, past_of(paired(habit))).companions("north/fresh.py")
    assert likeliest.path.startswith(first)


def test_where_only_counting_tells_it_finds_what_counting_finds(modules):
    shuffled = random.Random(1).sample(MODULES, len(MODULES))
    partners = dict(zip(shuffled, reversed(shuffled), strict=True))
    past = past_of(paired(lambda path, _: partners[path]))
    ranker = Ranker(modules, past)
    assert {p: next(ranker.companions(p)).path for p in MODULES if past.of(p)} == {
        p: partner for p, partner in partners.items() if past.of(p)
    }


def test_no_commit_is_foretold_from_itself_or_a_later_one():
    pairs = [[one, other] for n, one in enumerate(MODULES) for other in MODULES[:n]]
    questions = list(Replay(past_of(random.Random(0).sample(pairs, 300))).questions())
    assert len(questions) > 100
    assert not any(q.candidates.signs["count"] @ q.answer for q in questions)


def test_the_weights_depend_on_the_history_alone_and_are_kept(monkeypatch):
    def weights_of(past):
        return Replay.of(past).weights(past)

    commits = paired(neighbour, 130)
    history = history_of(commits)
    grown = FileHistory().advanced_to(history, "99")
    earlier = weights_of(grown)
    grown.advance(history, "126")
    assert earlier != weights_of(grown) == weights_of(past_of(commits))
    saved = msgspec.msgpack.decode(msgspec.msgpack.encode(grown.saved()), type=SavedFileHistory)
    monkeypatch.delattr(Replay, "questions")
    resumed = FileHistory.resumed(saved).advanced_to(history, "129")
    assert weights_of(resumed) == grown.fit.weights


def test_the_networks_were_fitted_on_the_signs_that_there_are(modules):
    past = past_of(paired(neighbour, 50))
    assert Ranker(modules, past).candidates(MODULES[0]).signs.keys() == {
        *network("companions").signs
    }
    replayed = next(Replay(past).questions()).candidates
    assert replayed.signs.keys() == {*network("companions_without_code").signs}


def test_with_no_history_the_test_and_the_user_come_first_and_a_guess_says_so():
    ranked = ReachedFiles(code_of(SHOP), FileHistory(), {"shop/prices.py": None}).ranked()
    assert [path for path, _ in ranked[:2]] == ["tests/test_prices.py", "shop/basket.py"]
    assert dict(ranked)["shop/mail.py"].why == "a guess: it is in the folder of prices.py"


def test_a_deleted_file_keeps_its_companions_and_is_nobodys():
    code, past = code_of(SHOP), past_of([["shop/gone.py", "shop/mail.py"]] * 4)
    (first, found), *_ = ReachedFiles(code, past, {"shop/gone.py": None}).ranked()
    assert (first, found.why) == ("shop/mail.py", "changed with gone.py in 4 of 4 commits")
    assert "shop/gone.py" not in dict(ReachedFiles(code, past, {"shop/mail.py": None}).ranked())


@pytest.mark.parametrize("symbols", [None, ["total"]])
def test_users_beyond_the_candidates_and_of_a_sweep_are_all_listed(symbols):
    users = {f"app/user{n}.py": SHOP["shop/basket.py"] for n in range(150)}
    code = code_of(SHOP | users | dict.fromkeys(MODULES, ""))
    for others in ({}, dict.fromkeys(MODULES)):
        reach = ReachedFiles(
            code, past_of(paired(neighbour, 60)), others | {"shop/prices.py": symbols}
        )
        assert users.keys() <= {path for path, found in reach.ranked() if found.edge}


@pytest.mark.parametrize("commits", [[["a.py"]] * 30, [["a.py", *MODULES]] * 30])
def test_a_lone_file_and_a_history_of_sweeps_rank_nothing(commits):
    assert ReachedFiles(code_of({"a.py": ""}), past_of(commits), {"a.py": None}).ranked() == []
