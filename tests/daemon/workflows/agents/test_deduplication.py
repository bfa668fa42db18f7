import pytest

from loregraph.clients import Client
from loregraph.events.types.findings import RelationTo
from loregraph.projections.text.claims import claim_of
from support.benches import bench_of, finding

KEEP = ("deduplication", "persistence")
DB = {"about": ("db.py",)}


@pytest.fixture
def shop(repo):
    repo.commit("Start", {"db.py": "x = 1\n", "web.py": "y = 1\n"})
    return repo


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Drop Python 3.7", "Drop Python 3.8"),
        ("Add the response cache", "Remove the response cache"),
        ("Replace MySQL with Postgres", "Replace Postgres with MySQL"),
        ("Deprecate send_file", "Deprecate send_mail"),
        ("Cache the prices", "Don't cache the prices"),
        ("Cache the prices", "Revert “Cache the prices”"),
    ],
)
def test_titles_that_only_sound_alike_conflict(one, other):
    assert claim_of(one).conflicts(claim_of(other))
    assert not claim_of(one).conflicts(claim_of(f"{one} (#12)"))


def test_repeats_merge_namesakes_part_and_another_run_changes_nothing(shop):
    found = [
        finding(1, "Pool database connections", **DB),
        finding(2, "Pool the database connection", **DB),
        finding(3, "Pool database connections", about=("web.py",)),
        finding(
            4, "Drop Python 3.7", relations=(RelationTo("uses", "Pool the database connection"),)
        ),
        finding(5, "Drop Python 3.8"),
    ]
    with bench_of(shop) as bench:
        first, repeat, namesake, seven, eight = bench.run(found, *KEEP)
        assert (repeat.name, repeat.is_repeat, first.is_repeat) == (first.name, True, False)
        assert namesake.name == "Pool database connections (1970-01-04)"
        assert seven.relations == (RelationTo("uses", first.name),) and eight == found[4]
        assert bench.outputs["deduplication"].counts == {"candidates": 5, "merged": 1, "renamed": 1}
        entity = bench.daemon.ledger.state.knowledge.merged().entity(first.name.lower())
        assert len(entity.each("evidence")) == 2

        digests = bench.digests
        for again in (found, found[::-1], found[1:2], found[2:3], found[:1]):
            bench.run(again, *KEEP)
            assert bench.digests == digests
        (late,) = bench.run([finding(6, "Pooling of database connections", **DB)], *KEEP)
        assert (late.name, late.is_repeat) == (first.name, True)


def test_a_persons_entity_leads_and_nothing_private_touches_a_shared_one(shop):
    with Client(shop, timeout=60) as lore:
        lore.add("Pooled database connections", observation="They ran out.")
        lore.add("Signed session cookies", observation="A secret plan.", private=True)
    assert shop.cli("daemon", "stop").returncode == 0
    found = [
        finding(1, "Retry failed payments", private=True),
        finding(2, "Retry failed payments"),
        finding(3, "Pool database connections"),
        finding(4, "Sign session cookies"),
    ]
    with bench_of(shop) as bench:
        private, shared, pooled, signed = bench.run(found, "deduplication")
    assert (shared, signed) == (found[1], found[3])
    assert private.name != shared.name and not private.is_repeat
    assert (pooled.name, pooled.is_repeat) == ("Pooled database connections", True)


@pytest.mark.usefixtures("with_model")
def test_the_model_sees_through_wording_but_not_past_a_different_choice(shop):
    names = ["Store sessions in Redis", "Store session data in Redis", "Store sessions in cookies"]
    with bench_of(shop) as bench:
        after = bench.run([finding(n, name, **DB) for n, name in enumerate(names, 1)], *KEEP)
    assert [one.is_repeat for one in after] == [False, True, False]
