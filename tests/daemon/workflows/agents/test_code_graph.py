import pytest

from loregraph.events.support.errors import LoregraphError
from support import depots
from support.shops import build_shop, names

NO_INSIGHTS = {"insight_generation": {"max_insights": 0}}


def test_structure_is_described_and_follows_the_code(repo, lore):
    repo.commit("start", depots.FILES)
    asked = {"code_graph": {"questions": ["who calls Carrier.quote?", "is it good?"]}}
    run = lore.update(parameters=NO_INSIGHTS | asked).run
    [step] = [step for step in run.steps if step.agent == "code_graph"]
    assert step.counts == {"components": 2, "abstractions": 2}
    assert "book (depot/booking/desk.py)" in step.summary
    assert "who calls X" in step.summary

    booking = lore.show("depot/booking package").entity
    assert "`depot/booking`: Books the cheapest way to send a parcel." in booking.observations
    assert ("depends_on", "depot/carriers package") in [
        (relation.type, relation.target) for relation in booking.relations
    ]
    carrier = lore.show("Carrier class").entity
    assert "It is extended by `Air`, `Rail` and `Sea`." in carrier.observations
    assert ("depot/carriers/base.py", (1, 5)) in [(e.path, e.lines) for e in carrier.evidence]
    keeper = lore.show("Keeper interface").entity
    assert "It is implemented by `disk.Store` and `memory.Store`." in keeper.observations
    assert [hit.path for hit in lore.ask("what implements Keeper?").results] == [
        "ledger/disk/disk.go",
        "ledger/memory/memory.go",
    ]

    desk = "depot/booking/desk.py"
    repo.commit("wip", {desk: depots.FILES[desk] + "# more\n", "ledger/ledger.go": None})
    lore.update(parameters=NO_INSIGHTS)
    assert lore.show("depot/booking package").entity.observations == booking.observations
    with pytest.raises(LoregraphError):
        lore.show("Keeper interface")


def test_a_trivial_project_has_no_findings_but_answers_questions(repo, lore):
    build_shop(repo)
    [step] = [step for step in lore.update().run.steps if step.agent == "code_graph"]
    assert step.counts == {"components": 0, "abstractions": 0}
    answers = {
        "Who calls total_price?": ["Basket.checkout", "test_empty"],
        "what does ring_up call": ["Basket.checkout"],
        "what does shop.till import?": ["shop/basket.py"],
        "who uses Basket?": ["ring_up"],
        "which tests cover total_price": ["tests/test_prices.py"],
        "where is `currency()` defined?": ["currency"],
        "subclasses of Basket": [],
    }
    assert {asked: names(lore.ask(asked).results) for asked in answers} == answers
    assert names(lore.ask("what changes with prices.py?").results)[0] == "config/rates.toml"
    assert "Pricing <pricing@example.com>" in names(lore.ask("who owns shop/prices.py").results)
    assert lore.ask("who calls total_price", limit=1).truncated
    with pytest.raises(LoregraphError, match="Did you mean total_price"):
        lore.ask("who calls total_prise?")
