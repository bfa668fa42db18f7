import pytest

from loregraph.projections.text.sentences import split_sentences
from loregraph.projections.text.shortening import cut, first_sentence, gist, shorten


@pytest.mark.parametrize("test", ["id=? AND", "id = ? AND", "id IN (?, ?) AND"])
def test_a_placeholder_of_sql_ends_no_sentence(test):
    query = f"It runs WHERE {test} paid twice."
    assert split_sentences(f"{query} Why? Nobody knows.") == [query, "Why?", "Nobody knows."]


def test_code_ends_no_sentence():
    assert split_sentences("Call `a. B` first. Then go.") == ["Call `a. B` first.", "Then go."]


def test_a_text_is_shortened_to_fit():
    assert shorten("one\n two three", 10) == "one two t…"
    assert cut("call `one two three`", 16) == "call `one two`…"
    reason = "The export of all the old invoices is broken, because they have no currency. Sorry."
    assert gist(reason, 60) == "The export of all the old invoices is broken"
    assert first_sentence("Opens a\n:class:`~io.File`. Then more.") == "Opens a `File`."
