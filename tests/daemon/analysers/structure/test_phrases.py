import pytest

from loregraph.daemon.analysers.structure.descriptions import purpose_of
from loregraph.events.types.code_facts import Symbol


@pytest.mark.parametrize(
    ("doc", "is_kept"), [("CartInfo is cart information.", False), ("What a guest will buy.", True)]
)
def test_a_doc_that_spells_out_the_name_is_no_purpose(doc, is_kept):
    assert bool(purpose_of(Symbol("CartInfo", "CartInfo", "struct", 1, 2, doc=doc))) == is_kept
