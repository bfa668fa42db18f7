"""Facts that are logged as an edit come back whole."""

import random
from pathlib import Path

import msgspec
import pytest

from loregraph.daemon.analysers.code.extract import extract
from loregraph.events.types.code_facts import Binding, FileFacts, Reference, Symbol
from loregraph.events.types.derived import BlobParsed
from loregraph.projections.code import edited_facts, file_history

LINES = Path(file_history.__file__).read_text().split("\n")


def edit_of(before, after):
    base, whole = (extract("\n".join(lines), "python") for lines in (before, after))
    edit = edited_facts.as_edit(
        BlobParsed("aaaa:python:1", base), BlobParsed("bbbb:python:1", whole)
    )
    assert edited_facts.edited(base, edit) == whole
    return len(msgspec.json.encode(edit)) / len(msgspec.json.encode(whole))


def test_a_function_at_the_top_moves_everything_and_costs_little():
    assert edit_of(LINES, ["def first():", "    return second()", *LINES]) < 0.1


@pytest.mark.parametrize("seed", range(8))
def test_any_edit_comes_back(seed):
    chance, lines = random.Random(seed), list(LINES)
    for _ in range(seed + 1):
        cut, copied = (chance.randrange(len(lines)) for _ in range(2))
        lines[cut : cut + chance.randrange(30)] = lines[copied : copied + chance.randrange(30)]
    edit_of(LINES, lines)


def test_no_field_is_left_out_of_the_comparison():
    """A new field must be added to `edited_facts`, or a change of it alone would be lost."""
    counts = [len(row.__struct_fields__) for row in (Symbol, Binding, Reference, FileFacts)]
    assert counts == [13, 3, 5, 8]
