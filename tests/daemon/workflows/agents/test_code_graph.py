import pytest

from loregraph.events.support.errors import LoregraphError
from support import depots
from support.shops import build_shop, names


def test_the_step_answers_questions_and_records_nothing(repo, lore):
    repo.commit("start", depots.FILES)
    asked = {"questions": ["who calls Carrier.quote?", "is it good?"], "max_components": 5}
    updated = lore.update(parameters={"code_graph": asked})
    [step] = [step for step in updated.run.steps if step.agent == "code_graph"]
    assert "book (depot/booking/desk.py)" in step.summary
    assert "who calls X" in step.summary
    assert updated.stats.total_entities == 0
    assert [hit.path for hit in lore.ask("what implements Keeper?").results] == [
        "ledger/disk/disk.go",
        "ledger/memory/memory.go",
    ]


def test_ask_answers_in_plain_words(repo, lore):
    build_shop(repo)
    lore.update()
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
