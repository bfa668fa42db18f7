"""What was overturned says so, and comes after what replaced it."""

import pytest

from loregraph.clients.present import markdown
from loregraph.clients.present.catalog import page_for
from loregraph.events.requests.knowledge import ListMemory
from loregraph.events.support.errors import LoregraphError
from support.studies import id_of, lesson, said, teach


def marks(answer):
    return [(hit.title, hit.superseded_by) for hit in answer.results if hit.kind != "commit"]


def test_one_entity_is_said_to_supersede_another(repo, lore):
    repo.commit("base", {"jobs.py": "a = 0\n"})
    old, new = "Cron", "A timer"
    lore.add(old, observation="Jobs run nightly.", about="jobs.py")
    for wrong in (new, "Nothing of that name"):
        with pytest.raises(LoregraphError):
            lore.add(new, supersedes=wrong)
    lore.add(new, observation="It starts jobs as cron did.", about="jobs.py", supersedes=old)
    lore.add(old, tag="touched later")

    for answer in (lore.search("cron"), lore.why("jobs.py"), lore.list()):
        assert marks(answer) == [(new, None), (old, new)]
    assert marks(lore.search("cron", limit=1)) == [(new, None)]
    assert "It starts jobs" in lore.search("nightly").results[0].related[0]
    assert lore.show(old).entity.superseded_by == new
    assert [hit.superseded_by for hit in lore.explain("jobs.py").knowledge] == [None, new]

    lore.add(old, supersedes=new)
    assert marks(lore.list()) == [(old, None), (new, old)]
    assert not lore.add("A secret", private=True).file
    assert not lore.add(old, supersedes="A secret").file
    lore.forget(old)
    assert lore.show(new).entity.superseded_by is None


def test_later_chats_overturn_lessons_and_rules(repo, lore):
    problem = "The invoice export times out on large accounts"
    first = lesson("1", problem, "Give the export a minute at the gateway")
    second = lesson("2", problem, "Index the due date, by which the export sorts")
    same = lesson("3", problem, "Added the export's missing index on the due date")
    failed = lesson("4", problem, "Restart the export's workers", outcome="failed")
    other = lesson("5", "The login page times out", "Cache the session lookup")
    error = "KeyError: 'currency_code'"
    met = lesson("6", f"Billing dies: {error}", "Default the currency", errors=(error,))
    back = lesson("7", f"It is back. {error}", "Migrate each old row's currency", errors=(error,))
    british, american = said("Use British spelling"), said("Use US English everywhere")
    redis = said("Use Redis for the queue")
    repo.commit("base", {"a.py": "a = 0\n"})
    teach(
        repo,
        {
            1: [first, british, redis],
            2: [second, american],
            3: [same, met],
            4: [failed, other, back],
        },
    )
    switch, words = "Fewer servers", "Switch the queue to Postgres instead of Redis"
    lore.add(switch, type="Decision", observation=words)

    answer = lore.list(kind=["lesson", "rule", "entity"], limit=20)
    assert {hit.id: hit.superseded_by for hit in answer.results if hit.superseded_by} == {
        id_of(first): id_of(same),
        id_of(met): id_of(back),
        id_of(british): id_of(american),
        id_of(redis): switch,
    }
    assert "Former fix" in markdown.draw(page_for(ListMemory(), answer))
    assert lore.show(id_of(first), as_of="2026-03-01").entity.superseded_by is None

    lore.relate(switch, "complements", id_of(redis))
    assert lore.show(id_of(redis)).entity.superseded_by is None
    lore.add(id_of(other), supersedes=id_of(failed))
    assert lore.show(id_of(failed)).entity.superseded_by == id_of(other)
