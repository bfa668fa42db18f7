import pytest

from loregraph.events.support.jsonc import parse_jsonc


def test_comments_and_trailing_commas_are_passed_over_but_not_in_strings():
    text = '{ // why\n "url": "http://a/*b*/,}", /* "c": 1, */ "d": [1,],\n}'
    assert parse_jsonc(text) == {"url": "http://a/*b*/,}", "d": [1]}


def test_an_error_has_its_true_place():
    with pytest.raises(ValueError, match="line 2 column 8"):
        parse_jsonc("/* one\ntwo */ oops")


@pytest.mark.parametrize("text", ["/* " * 300_000, '"' + '\\"' * 300_000], ids=["comment", "text"])
def test_a_text_in_which_nothing_closes_is_refused(text):
    with pytest.raises(ValueError, match="line 1 column 1"):
        parse_jsonc(text)
