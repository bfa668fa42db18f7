import pytest

from loregraph.daemon.analysers.insights.quotes import found_in, is_long_enough

TEXT = "It’s unsafe to call `a != b` on a “closed” pool — the\n  socket is gone."
TEXT += " 连接池关闭后不能再调用。"


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ('it\'s unsafe to call a != b on a "closed" pool', TEXT[:47]),
        ("pool - the socket is gone…", "pool — the\n  socket is gone."),
        ("safe to call \\`a != b\\`", "unsafe to call `a != b`"),
        ("连接池关闭后不能再调用", "连接池关闭后不能再调用"),
        ("unsafe to call a == b", None),
        ("It's unsafe … the socket is gone", None),
        ("“”", None),
    ],
)
def test_a_quote_is_found_as_its_source_spells_it(quote, found):
    assert found_in(quote, TEXT) == found


def test_a_few_words_are_no_quote():
    assert not any(
        map(is_long_enough, ["the pool", "a b c d e", "-- " * 20, "one_very_long_identifier_name"])
    )
    assert all(map(is_long_enough, ["the socket is already gone", "连接池关闭后不能再调用"]))
