"""Tells an instruction whose object was named somewhere else. It reads English grammar only."""

import re

from loregraph.projections.text.fences import without_code
from loregraph.projections.text.words import STOP_WORDS, topic_of, word_list

_WORD = re.compile(r"[\w']+|[^\w\s]")
_NEXT_CLAUSE = re.compile(r"[,;:] | (?:if|when|that) ")
_FEWEST_CLAUSE_WORDS = 3
_POINTING = word_list("it that this these those them")
_BEFORE_A_VERB = (STOP_WORDS - _POINTING) | word_list(
    """always never ever not no do don't dont please you must should shouldn't will can stop just
    again now anymore but ok okay next time going forward future like"""
)
_ENDS_AN_OBJECT = word_list(". ! , ; again anymore ever unless without")
_PREPOSITIONS = word_list("on in at for to with from by before after when if until")


def points_elsewhere(instruction: str) -> bool:
    """As in "never do that again": a pronoun stands alone, with no more than a verb before it."""
    words, verbs = [*_WORD.findall(without_code(instruction).lower().replace("’", "'")), "."], 0
    for number, word in enumerate(words):
        if word in _POINTING:
            before, after = words[number - 1], words[number + 1]
            # It may point ahead, as in "note this, the API is versioned by date".
            _, *clauses = _NEXT_CLAUSE.split(" ".join(words[number:]))
            if len(topic_of(" ".join(clauses))) >= _FEWEST_CLAUSE_WORDS:
                return False
            # "That" may open a clause, as in "remember that in tests …".
            is_pronoun = word != "that" or before in ("do", "doing", "like")
            return after in _ENDS_AN_OBJECT or (is_pronoun and after in _PREPOSITIONS)
        verbs += word[0].isalnum() and word not in _BEFORE_A_VERB
        if verbs > 1:
            break
    return False
