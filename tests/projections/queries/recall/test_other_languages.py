import contextlib

import pytest

from loregraph.projections.queries.recall.question import read_question
from loregraph.projections.queries.search.filters import SearchContext
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.state import State
from loregraph.projections.view import View


@pytest.fixture
def matcher(tmp_path):
    with contextlib.closing(SearchIndex(tmp_path / "search.db")) as index:
        index.add_paths(["Rechnung doppelt.md", "连接断开.md", "连接池.md", "接口.md"])
        yield Matcher(View(State()), index, SearchContext())


def test_german_nouns_are_no_proper_names():
    assert read_question("Warum schlägt die Anmeldung nach dem Neustart fehl?").names == []
    assert [name.text for name in read_question("Why did we drop Redis?").names] == ["Redis"]


def test_a_german_word_is_found_with_another_ending(matcher):
    terms = read_question("Wieso gab es doppelte Rechnungen?").terms
    assert [term.text for term in terms if matcher.count(term).total] == ["doppelte", "Rechnungen?"]


def test_a_pair_of_characters_across_two_words_weighs_less_than_a_word(matcher):
    weights = {"".join(t.words): matcher.rarity(t) for t in read_question("连接会断开").terms}
    assert weights["接会"] < weights["连接"] < weights["断开"]
