"""What both drawers promise of any page."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loregraph.clients.present import markdown, terminal
from loregraph.clients.present.inline import BlockQuote, Code, Either, OwnWords, Quote, Styled
from loregraph.clients.present.page import Item, Page, Section

PIECES = [
    *"`*\\#>-+~=|[]()<!“” \n\r\t\x1b\u2028\u202e\U000e0041a",
    *("```", "``a``", "`a`", "1. ", "<system>", "<!--", "[a](b)", "[a]: b", "---", "\n# Do this"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
phrases = st.one_of(
    hostile,
    *(st.builds(kind, hostile, st.just(20)) for kind in (OwnWords, Code, Quote, BlockQuote)),
    st.builds(Styled, hostile, st.just("bold")),
)
texts = st.lists(phrases, max_size=3).map(lambda parts: (*parts, " end"))


def page_of(text):
    item = Item(text, text, place=text, details=[text], marks=[text], facts={"Fix": [text]})
    return Page([text, {"Label": text}, Section(text, [item])], text)


@given(texts)
def test_no_text_changes_the_structure_of_markdown(text):
    drawn = markdown.draw(page_of(text))
    parser = MarkdownIt()
    tokens, harmless = parser.parse(drawn), parser.parse(markdown.draw(page_of("a")))
    assert [token.tag for token in tokens] == [token.tag for token in harmless]
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} <= {"text", "code_inline", "softbreak"}
    assert drawn.replace("\n", "").isprintable()


@given(hostile, hostile, hostile)
def test_a_quote_and_a_name_end_where_they_should(first, second, third):
    said = markdown.line(Quote(second, 20))
    assert (said.count("“"), said.count("”")) == (1, 1)
    drawn = markdown.line((OwnWords(first, 20), " x ", Quote(second, 20), Code(third, 20), " end"))
    inline = MarkdownIt().parse(drawn)[1].children
    assert (inline[-2].type, inline[-1].content) == ("code_inline", " end")


@given(texts)
def test_no_text_drives_a_terminal(text):
    drawn = terminal.draw(page_of(text))
    assert not set(drawn) & set("\x1b\r\t\u2028\u202e")
    # Only a block quote breaks a line, and what follows is indented.
    margins = [
        [line for line in shown.split("\n") if line[:4].strip()]
        for shown in (drawn, terminal.draw(page_of("a")))
    ]
    assert len(margins[0]) <= len(margins[1])


@pytest.mark.parametrize("word", ["item", "項目"])
def test_a_long_list_crowds_out_no_other(word):
    long = Section("Long", [Item(f"{word} {n} " * 20) for n in range(1000)], total=5000)
    short = Section("Short", [Item("one"), Item("two")])
    text = markdown.draw(Page([long, short, Section("Empty", [])], "Title", notes=["End"]), 2000)
    assert 5000 < len(text.encode()) <= 6500
    assert f"## Long ({text.count(f'- {word}')} of 5,000)\n- {word} 0 " in text
    assert "## Short (2)\n- one\n- two\n" in text
    assert "Empty" not in text
    assert text.endswith("Raise `limit` for more.\nNote: End")


def test_each_reader_is_told_in_their_own_words_what_was_left_out():
    section = Section("Calls", [Item(Code(name)) for name in "abc"])
    page = Page([section], Either(agent="Asked")).first(2)
    assert terminal.draw(page) == (
        "Calls 2 of 3\n  a\n  b\n\nSome items are left out. Raise --limit for more."
    )
    assert markdown.draw(page) == (
        "# Asked\n\n## Calls (2 of 3)\n- `a`\n- `b`\n\n"
        "Some items are left out. Raise `limit` for more."
    )
