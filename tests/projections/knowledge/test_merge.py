from msgspec.structs import replace

from loregraph.events.types.authored import DERIVED_RANK
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.authoring import Addition
from support.replicas import Replica


def test_names_that_differ_only_in_spelling_are_one_key():
    assert key_of(" Straße  Café ") == key_of("STRASSE cafe\u0301") == key_of("Ｓtrasse café")


def test_analysis_never_undoes_a_person():
    person, analyser = Replica("a"), Replica("b")
    person.do(1000, "add", Addition(name="Cache", type="Decision"))
    [later], _ = analyser.do(9000, "add", Addition(name="Cache", type="Guess"))
    person.take([replace(later, rank=DERIVED_RANK)])
    assert person.show("Cache").type == "Decision"
    person.do(1001, "forget", "Cache")
    person.take([replace(later, rank=DERIVED_RANK, ms=99_000)])
    assert not person.has("Cache")


def test_an_add_that_did_not_see_the_deletion_brings_the_whole_entity_back():
    a, b = Replica("a"), Replica("b")
    b.receive(a.do(1000, "add", Addition(name="Cache", observations=["old"]))[1])
    a.do(2000, "forget", "Cache")
    a.receive(b.do(3000, "add", Addition(name="Cache", observations=["new"]))[1])
    assert a.show("Cache").observations == ["old", "new"]


def test_an_add_that_saw_the_deletion_starts_anew_without_old_relations():
    lore = Replica()
    lore.do(1000, "add", Addition(name="Cache", type="Decision", observations=["old"]))
    lore.do(1000, "add", Addition(name="Queue"))
    lore.do(9000, "relate", "Queue", "uses", "Cache")
    lore.do(2000, "forget", "Cache")
    assert lore.state.counts().relations == 0
    lore.do(3000, "add", Addition(name="Cache", observations=["new"]))
    shown = lore.show("Cache")
    assert (shown.type, shown.observations, shown.relations) == ("Note", ["new"], [])


def test_a_shared_write_also_beats_a_private_one_from_a_later_clock():
    lore = Replica()
    lore.do(1000, "add", Addition(name="Cache"))
    lore.do(9000, "add", Addition(name="Cache", type="Draft", private=True))
    lore.do(2000, "add", Addition(name="Cache", type="Decision"))
    assert lore.show("Cache").type == "Decision"
    lore.do(2001, "forget", "Cache")
    assert not lore.has("Cache")
