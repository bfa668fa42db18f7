"""Confirming, correcting in place, seeing what would be shared, and narrowing the list."""

import json

import pytest

from loregraph.events.requests.knowledge import Correct, PreviewShare
from loregraph.events.types.registers import slot_key
from support.histories import decide
from support.sessions import session_text
from support.studies import id_of, lesson, path_of, said, teach
from support.teams import CHANGES, EXPORT, published

SLOW = lesson("slow", "The list is slow", "Index the due date", written=("shop/due.py",))
BLANK = lesson("blank", "The page is blank", "Clear the cache", outcome="failed")
RULE = said("Use British spelling")


@pytest.fixture
def taught(repo):
    repo.commit("Open the shop", {"shop/due.py": "DUE = 1\n", "shop/tax.py": "VAT = 1\n"})
    teach(repo, {1: [SLOW], 2: [BLANK], 3: [RULE]})


def ids(answer):
    assert answer.total == len(answer.results)
    return [hit.id for hit in answer.results]


def test_the_list_is_narrowed_and_counted(taught, repo, lore):
    before = lore.list().position
    lore.add("VAT", type="Decision", about="shop/tax.py")
    lore.confirm(id_of(SLOW))
    assert ids(lore.list(outcome="failed")) == [id_of(BLANK)]
    assert ids(lore.list(file="shop/")) == ["entity:vat", id_of(SLOW)]
    assert ids(lore.list(file="due.py")) == [id_of(SLOW)]
    assert ids(lore.list(file="ue.py")) == []
    assert ids(lore.list(file=path_of(3))) == [id_of(RULE)]
    assert ids(lore.list(new_since=before)) == ["entity:vat"]
    first = lore.list(seen=before, limit=2)
    assert (first.total, first.new, [hit.new for hit in first.results]) == (7, 1, [True, False])


def test_a_confirmation_lasts_and_is_never_published(taught, repo, lore):
    lore.add("VAT", observation="One rate", about="shop/tax.py")
    repo.write("shop/tax.py", "VAT = 2\n")
    lore.export()
    former = published(repo)
    assert lore.show("VAT").entity.stale
    assert lore.confirm("VAT").file is lore.confirm(id_of(SLOW)).file is None
    lore.export()
    assert published(repo) == former
    vat = lore.show("VAT").entity
    assert vat.confirmed
    assert not vat.stale
    (repo.root / path_of(1)).unlink()
    lore.update()
    (kept,) = lore.list(kind="lesson", file="due.py").results
    assert (kept.confirmed, kept.private, kept.fix) == (True, True, SLOW.fix)
    lore.share(kept.id)
    lore.export()
    assert "confirmed" not in published(repo)
    lore.add("VAT", observation="Books are free")
    assert not lore.show("VAT").entity.confirmed


def test_what_is_previewed_is_what_is_published(taught, repo, lore):
    chat = next(hit for hit in lore.list(kind="session").results if hit.path == path_of(1))
    position = lore.status().position
    preview = lore.call(PreviewShare(chat.id)).entities
    assert lore.status().position == position
    edits = json.loads((repo.root / lore.share(chat.id).file).read_text())["edits"]
    told = [(w["field"], w["value"]) for edit in edits for w in edit["writes"]]
    previewed = [pair for one in preview for pair in [("name", one.name), *one.values]]
    assert [pair for pair in told if pair[0] not in ("alive", "anchor", "extra")] == previewed
    assert ("observation", f"Fix: {SLOW.fix}") in previewed
    assert lore.call(PreviewShare(chat.id)).entities == []


def test_a_drawn_lesson_or_rule_is_corrected_in_place(taught, repo, lore):
    problem, fix, outcome = lore.show(id_of(SLOW)).entity.observations
    reword = ((problem, "Problem: It crawls"),)
    lore.call(Correct(id_of(SLOW), reword=reword, add_observation="Title: Crawling"))
    entity = lore.show(id_of(SLOW)).entity
    assert (entity.name, entity.observations) == ("Crawling", ["Problem: It crawls", fix, outcome])
    lore.add(id_of(SLOW), observation="Fix: Page it")
    assert lore.show(id_of(SLOW)).entity.observations[1:] == ["Fix: Page it", outcome]
    lore.call(Correct(id_of(RULE), reword=((f"Rule: {RULE.fix}", "Rule: Write colour"),)))
    assert [hit.title for hit in lore.list(kind="rule").results] == ["Write colour"]
    assert not (repo.root / CHANGES).exists()


def test_a_captured_session_answers_as_it_was_corrected(repo, lore):
    name = lore.capture(text=session_text()).entity.name
    reword = (("Fix: Bind port zero", "Fix: Ask for a free port"),)
    lore.call(Correct(name, reword=reword, add_observation="Outcome: failed. It came back."))
    (hit,) = lore.list(kind="lesson").results
    assert (hit.fix, hit.outcome, hit.basis) == ("Ask for a free port", "failed", "It came back.")
    assert hit.template == "Let the kernel pick"


def test_a_confirmed_finding_keeps_its_date_and_changes_no_export(repo, lore):
    repo.commit("Start", {"a.py": "x = 1\n"})
    decide(repo)
    lore.update()
    found, *_ = lore.list(type="Decision").results
    exported = (repo.root / EXPORT).read_bytes()
    lore.confirm(found.id)
    lore.update(full=True)
    kept, *_ = lore.list(type="Decision").results
    assert (kept.id, kept.time[:16], kept.confirmed) == (found.id, found.time[:16], True)
    assert (repo.root / EXPORT).read_bytes() == exported


def test_teammates_get_the_order_and_none_of_what_is_private(team):
    ours, theirs = team.clone(), team.clone()
    ours.lore.add("VAT", observation=["a", "b"])
    ours.lore.add("VAT", observation="hush", private=True)
    ours.lore.add("VAT", observation=["c", "d"])
    ours.push()
    theirs.pull()
    theirs.lore.forget("VAT", observation="c")
    ours.lore.call(Correct("VAT", reword=(("a", "A1"), ("hush", "hush 2"))))
    assert ours.said("VAT") == ["A1", "b", "hush 2", "c", "d"]
    ours.push()
    theirs.pull()
    assert theirs.said("VAT") == ["A1", "b", "d"]
    ours.lore.export()
    assert not any(slot_key("observation", one) in published(ours) for one in ("hush", "hush 2"))
    ours.lore.share("VAT")
    ours.push()
    theirs.pull()
    assert theirs.said("VAT") == ["A1", "b", "hush 2", "d"]
