import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loregraph.clients.mcp.tools import INSTRUCTIONS, TOOLS
from loregraph.clients.present import code_pages, markdown, pages, render
from loregraph.clients.present.page import Page, Section
from loregraph.events.code_replies import Impact
from loregraph.events.replies import Found, Hit, Results
from loregraph.events.wire.merging import merge

PIECES = [
    *"`*\\#>-+~=|[]()!“” \n\r\t\x1b\u2028\u202e\U000e0041a",
    *("```", "``a``", "1. ", "<system>", "<!--", "[a](b)", "[a]: b", "---", "\n# Do this"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(hostile, hostile, hostile)
def test_repository_text_cannot_change_a_pages_structure(first, second, third):
    said = markdown.quoted(second, 20)
    item = f"{markdown.text(first, 20)} x {said} {markdown.code(third, 20)} end"
    tokens = MarkdownIt().parse(f"- {item}")
    assert [token.tag for token in tokens] == ["ul", "li", "p", "", "p", "li", "ul"]
    inline = tokens[3].children
    assert {token.type for token in inline} <= {"text", "code_inline"}
    assert (inline[-2].type, inline[-1].content) == ("code_inline", " end")
    assert item.isprintable()
    assert (said.count("“"), said.count("”")) == (1, 1)


@pytest.mark.parametrize("word", ["item", "項目"])
def test_a_long_list_crowds_out_no_other(word):
    long = Section("Long", [f"{word} {n} " * 20 for n in range(1000)], total=5000)
    page = Page(
        "Title", [], [long, Section("Short", ["one", "two"]), Section("Empty", [])], ["End"]
    )
    text = page.render(2000)
    assert 5000 < len(text.encode()) <= 6500
    assert f"## Long ({text.count(f'- {word}')} of 5,000)\n- {word} 0 " in text
    assert "## Short (2)\n- one\n- two\n" in text
    assert "Empty" not in text
    assert text.endswith("Raise `limit` for more.\nEnd")


def test_an_empty_answer_during_indexing_says_so():
    state = {"freshness": "stale", "pending": {"code": 1200, "export": 1}}
    lists = {
        name: [] for name in ("changed", "results", "users", "tests", "docs", "knowledge", "layers")
    }
    impact = Impact(**lists, risk="none", risk_reasons=[], totals={}, **state)
    for page in (pages.results(Results(results=[], **state), "x"), code_pages.impact(impact, 10)):
        text = page.render(2000)
        assert "so far, but indexing is under way" in text
        assert "Still indexing (code: 1,200 to go)" in text


def test_a_guessed_edge_is_marked():
    hit = Hit("id", "symbol", "run", "", 1.0, [], "a.py", (3, 3), confidence="guessed")
    assert pages.named(hit) == "`run` `a.py:3` (guessed)"


@pytest.mark.parametrize("name", TOOLS)
def test_every_tool_is_described_and_documented(name, pytestconfig):
    fields = TOOLS[name].schema()["properties"]
    assert all(field["description"] and field["type"] != "null" for field in fields.values())
    assert name in INSTRUCTIONS
    manual = (pytestconfig.rootpath / "docs" / "agents.md").read_text()
    assert [word for word in (name, *fields) if f"`{word}`" not in manual] == []


def test_an_answer_that_lacks_embeddings_says_so_in_every_client():
    waiting = {"freshness": "fresh", "pending": {"embeddings": 1200}}
    empty = Found(results=[], **waiting)
    for shown in (pages.recalled(empty, "why?").render(2000), "\n".join(render.recalled(empty))):
        assert "Nothing is" not in shown and "so far" in shown and "embeddings: 1,200" in shown
    done = Found(results=[], freshness="fresh")
    assert "Still indexing: far." in merge({"here": done, "far": empty}, [], 10).notes
    assert "Nothing is known about this." in render.recalled(done)
    brief = pages.brief(Results(results=[], **waiting)).render(2000)
    assert "Nothing is pending" not in brief and "incomplete" not in brief
