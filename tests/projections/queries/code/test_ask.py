import pytest

from loregraph.events.support.errors import LoregraphError
from loregraph.projections.queries.code.ask import parse_question


@pytest.mark.parametrize(
    ("topic", "questions"),
    {
        "callers": "who calls X?|callers of X|Where is X called from?|which functions call X"
        "|show me all the callers of the function X|does anything call X|X's callers",
        "callees": "what does X call?|which functions are called by X|callees of X",
        "imports": "what does X import|list the imports of X|which modules does X import?",
        "imported_by": "who imports X|which files import X?|where is X imported",
        "users": "who uses X|what depends on X?|where is X used in this repo|find usages of X",
        "dependencies": "what does X depend on?|dependencies of X|what does the X class use",
        "tests": "who tests X|tests for X|is X tested?|are there any tests for X",
        "owners": "who owns X|who should I ask about X?|Who are the maintainers of X",
        "node": "where is X defined?|where's `X`|definition of X|which file defines X",
        "subclasses": "subclasses of X|what inherits from X|classes that implement X",
        "bases": "what does X inherit from?|base classes of X",
        "changes_with": "what changes with X?|which files usually change together with X",
        "children": "what is in X|methods of X",
        "history": "who last changed X|history of X",
    }.items(),
)
def test_each_topic_can_be_asked_for_in_several_ways(topic, questions):
    asked = [question.replace("X", "a/B.c") for question in questions.split("|")]
    assert {q: parse_question(q) for q in asked} == dict.fromkeys(asked, (topic, "a/B.c"))


@pytest.mark.parametrize("question", ["", "why is it slow?", "who calls", "who " * 240])
def test_an_unreadable_question_is_told_what_can_be_asked(question):
    with pytest.raises(LoregraphError, match="who calls X, what does X call"):
        parse_question(question)
