"""What is being asked: the gist of a question, an error or a whole log."""

import re

import msgspec

from loregraph.events.requests.base import several
from loregraph.events.requests.search import Recall
from loregraph.projections.learned.language import is_foreign
from loregraph.projections.search.terms import Term, parse_query, phrases_of
from loregraph.projections.text.error_signatures import (
    MARKED,
    error_lines,
    rated_errors,
    signatures_of,
)
from loregraph.projections.text.words import word_list

MOST_ALSO = 3
_MOST_QUESTION_CHARS = 1200
_MOST_ERRORS = 4
_LAST_LINES = 10

# Few texts have the words that ask, so they would weigh much.
_FOREIGN_STOP_WORDS = word_list(
    """aber als am auf aus bei das dass dem den der des die ein eine einem einen einer eigentlich es
    für gibt haben hat hatten ich im ist kann mal man mit nach nicht noch oder schon sich sie sind
    so um und uns von war warum was welche wenn werden weshalb wie wieso wir wird wo woran zu zum
    为什 什么 为啥 怎么 咋回 回事 如何 是什 我们 当初 之前 以前 哪里"""
)
_FEWEST_QUOTED_WORDS = 3
_QUOTED = re.compile(r"`+([^`\n]+)`+")
_IN_QUOTES = re.compile(r"(?<!\w)[\"“'‘`]([^\"“”`\n]+?)[\"”'’`](?!\w)")
_GLUE = re.compile(r"[=\"`]+")
_CIRCUMSTANCE = re.compile(r"\W*(?:\d+[.:][\d.:]*[a-zµ]{0,2}|\d{4}[-/]\d\d\S*)\W*")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]{2,}(?=[\s,?]|\.(?!\w)|$)")


class Question(msgspec.Struct, frozen=True):
    gist: str
    """What is searched for and embedded."""
    terms: list[Term]
    signatures: tuple[str, ...]
    """Of all that may be an error in it, the most telling first."""
    errors: list[str]
    """The signatures of those that surely are, or else of what it quotes."""
    names: list[Term]
    """Proper names in its prose, which no paraphrase could stand in for."""
    phrases: list[Term]
    """The whole of it, and then its parts. A text that has one as it stands is about it."""

    @property
    def kind(self) -> str:
        """The weights know what the common openings, such as "why", ask for."""
        return "error" if self.errors else self.gist.partition(" ")[0].lower()


def phrasings_of(request: Recall) -> list[Question]:
    texts = dict.fromkeys([request.text, *several(request.also)[:MOST_ALSO]])
    return list(map(read_question, texts))


def read_question(text: str) -> Question:
    lines = error_lines(text)
    gist = text.strip()
    if is_log := len(gist) > _MOST_QUESTION_CHARS:
        last = gist[-_MOST_QUESTION_CHARS:].splitlines()[-_LAST_LINES:]
        gist = "\n".join(lines[:_MOST_ERRORS] or last)
    gist = _POSSESSIVE.sub("", gist)
    quotes = [] if is_log else [quote for quote in _QUOTED.findall(text) if " " in quote]
    sure = [
        line
        for rating, line in rated_errors("\n".join(lines))
        if (rating >= MARKED and not quotes) or any(line in quote for quote in quotes)
    ]
    errors = [error for error in signatures_of(sure[:_MOST_ERRORS]) if " " in error] or [
        quote for quote in signatures_of(quotes) if quote.count(" ") + 1 >= _FEWEST_QUOTED_WORDS
    ]
    terms = parse_query(_without_circumstance(gist) if lines or errors else gist)
    names = [] if errors or is_log else parse_query(" ".join(_NAME.findall(_QUOTED.sub("", gist))))
    if not is_log and is_foreign(gist):
        # In German, every noun has a capital.
        telling = [term for term in terms if "".join(term.words) not in _FOREIGN_STOP_WORDS]
        terms, names = [term.with_any_ending() for term in telling or terms], []
    return Question(
        gist,
        [term for term in terms if not term.is_asking_word] or terms,
        signatures_of([*lines, *([] if is_log else [text, *quotes])]),
        errors,
        names,
        [] if errors or is_log else _phrases(text),
    )


def _phrases(text: str) -> list[Term]:
    quotes = [q for q in _IN_QUOTES.findall(text) if len(q.split()) >= _FEWEST_QUOTED_WORDS]
    return [phrase for part in (text, *quotes[:_MOST_ERRORS]) for phrase in phrases_of(part)]


def _without_circumstance(gist: str) -> str:
    """A log's times are rare, and so would weigh much, but they tell nothing."""
    words = _GLUE.sub(" ", gist).split()
    return " ".join(word for word in words if not _CIRCUMSTANCE.fullmatch(word))
