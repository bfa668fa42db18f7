"""Common words are ranked outside FTS5, and must be ranked as it would."""

import contextlib
import random

import pytest

from loregraph.projections.search import reader
from loregraph.projections.search.contents import IndexedContent, IndexedSection
from loregraph.projections.search.index import SearchIndex

WORDS = ["kettle", "kettles", "boiling", "oven", "café", "the", "the", "the", "x9"]
ASKED = [
    '("kettle")',
    '("the")',
    '("cafe")',
    '("boiled") AND ("oven")',
    '("kettle") AND ("kettles")',
    '("x9") OR ("oven") OR ("absent")',
]


def add(index, chance, name, count, drafts=()):
    def text(most):
        return " ".join(chance.choices(WORDS, k=chance.randrange(most)))

    # Some are long enough for their lengths to take two bytes.
    sections = [
        IndexedSection(kind, f"#{name}{n}", text(3), text(5 if n % 9 else 300), text(4), None)
        for n, kind in enumerate(chance.choices(["symbol", "doc"], k=count))
    ]
    index.add_contents([IndexedContent(name, b"", sections)], drafts)


def test_they_come_in_the_same_order_with_the_same_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_MANY_MATCHES", 10)
    chance, path = random.Random(0), tmp_path / "search.db"
    with (
        contextlib.closing(SearchIndex(path)) as index,
        contextlib.closing(reader.IndexReader(path)) as plain,
    ):
        add(index, chance, "first", 200)
        index.prepare_ranking()
        monkeypatch.setattr(index, "_matches", only_described(index._matches))
        for change in (
            lambda: None,
            lambda: add(index, chance, "draft", 100, drafts={"draft"}),
            lambda: index.end_drafts(set(), {"draft"}),
            lambda: add(index, chance, "last", 30),
        ):
            change()
            for asked in [(e, k, n) for e in ASKED for k in ([], ["doc"]) for n in (7, 1000)]:
                ours, theirs = index.match(*asked), plain.match(*asked)
                assert [m.id for m in ours] == [m.id for m in theirs] != []
                assert [m.score for m in ours] == pytest.approx([m.score for m in theirs], 1e-12)


def only_described(matches):
    def checked(query, *values):
        assert "bm25" not in query
        return matches(query, *values)

    return checked
