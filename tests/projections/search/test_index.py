"""Queries ask the index side by side, while one thread writes to it."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from loregraph.projections.search.drafts import path_draft
from loregraph.projections.search.index import SearchIndex


@pytest.fixture
def index(tmp_path):
    with contextlib.closing(SearchIndex(tmp_path / "search.db")) as opened:
        opened.add_paths(["kettle.py"])
        yield opened


def test_readers_see_what_stands_while_drafts_come_and_go(index):
    def ask(_):
        found = [match.key for match in index.match('"kettle"', ["file"], 5)]
        return found, index.count('"kettle"').total

    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(ask, range(200))
        for number in range(20):
            index.add_paths([f"oven_{number}.py"])
            index.end_drafts(set(), {path_draft(f"oven_{number}.py")})
        assert list(answers) == [(["kettle.py"], 1)] * 200


def test_a_count_that_a_deletion_overtakes_is_not_remembered(index):
    read_row = index._row

    def delete_after_counting(query, *values):
        row = read_row(query, *values)
        if "count(*) FROM words" in query:
            index.end_drafts(set(), {path_draft("kettle.py")})
        return row

    index._row = delete_after_counting
    assert index.count('"kettle"').total == 1
    assert index.count('"kettle"').total == 0
