import pytest

from loregraph.daemon.analysers.structure.phrases import purpose_of
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.code_facts import Symbol
from loregraph.projections.queries.code.ask import read_question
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


@pytest.mark.parametrize(
    ("topic", "questions"),
    {
        "callers": "who calls X?|callers of X|Where is X called from?|which functions call X"
        "|show me all the callers of the function X|does anything call X|X's callers",
        "callees": "what does X call?|which functions are called by X|callees of X",
        "imports": "what does X import|list the imports of X|which modules does X import?",
        "imported_by": "who imports X|which files import X?|where is X imported",
        "users": "who uses X|what depends on X?|where is X used in this repo|find usages of X",
        "dependencies": "what does X depend on?|dependencies of X|what does the X class use",
        "tests": "who tests X|tests for X|is X tested?|are there any tests for X",
        "owners": "who owns X|who should I ask about X?|Who are the maintainers of X",
        "node": "where is X defined?|where's `X`|definition of X|which file defines X",
        "subclasses": "subclasses of X|what inherits from X|classes that implement X",
        "bases": "what does X inherit from?|base classes of X",
        "changes_with": "what changes with X?|which files usually change together with X",
        "children": "what is in X|methods of X",
        "history": "who last changed X|history of X",
    }.items(),
)
def test_wordings(topic, questions):
    asked = [question.replace("X", "a/B.c") for question in questions.split("|")]
    assert {q: read_question(q) for q in asked} == dict.fromkeys(asked, (topic, "a/B.c"))


@pytest.mark.parametrize("question", ["", "why is it slow?", "who calls", "who " * 240])
def test_an_unreadable_question_is_told_what_can_be_asked(question):
    with pytest.raises(LoregraphError, match="who calls X, what does X call"):
        read_question(question)


@pytest.mark.parametrize(
    ("doc", "is_kept"), [("CartInfo is cart information.", False), ("What a guest will buy.", True)]
)
def test_a_doc_that_spells_out_the_name_is_no_purpose(doc, is_kept):
    assert bool(purpose_of(Symbol("CartInfo", "CartInfo", "struct", 1, 2, doc=doc))) == is_kept
