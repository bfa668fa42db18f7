"""The quick ways to read a text give what the plain ones do."""

import random
import shlex

import pytest

from loregraph.projections.learned.classifier import classifier
from loregraph.projections.learned.features import sentence_features, sentence_groups
from loregraph.projections.search.terms import index_text
from loregraph.projections.text.prose import Sentence
from loregraph.projections.text.shell import Simple


def test_a_command_is_split_as_a_shell_would():
    chance = random.Random(1)
    for _ in range(2000):
        text = "".join(chance.choices("ab  \t\xa0'\"", k=chance.randrange(10)))
        try:
            expected = shlex.split(text)
        except ValueError:
            expected = []
        assert Simple(text, "a", 0).words() == expected, text


def test_features_weigh_the_same_in_groups():
    sentence = Sentence(0, "The cause is that the port is not set, so it fails:", "item", "Cause")
    told = classifier("told")
    by_name = told.chances(sentence_features(sentence))
    assert told.chances_of(sentence_groups(sentence)) == pytest.approx(by_name, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "extras"),
    [
        ("12→getPort(a_b)", "get Port aǂb"),
        ("über_all→C#, C++ and a#b", "überǂall Cǃ Cǁǁ"),
        (f"{'someName,' * 300} otherName", "other Name"),
    ],
    ids=["signs", "letters", "minified"],
)
def test_names_are_indexed_by_their_parts_whatever_surrounds_them(text, extras):
    assert index_text(text) == f"{text} {extras} "
