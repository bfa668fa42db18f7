"""Whether a text bears on the question at all, as something always ranks first."""

import functools
import itertools
import string
from collections import defaultdict

from loregraph.projections.queries.recall.clues import Clues
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.text.stems import stem
from loregraph.projections.text.words import Term

ENOUGH = 0.54
"""For there to be an answer."""
ENOUGH_BESIDE = 0.35
"""For a further result, once there is one."""

_WORDS_WEIGHT = 0.4
_ERROR_WEIGHT = 0.5
# Errors share stock phrases, so it takes more than this share of one to count in its favour.
_CHANCE_SHARE = 0.4
_UNKNOWN_NAME_COST = 0.3
_NOVELTY_COST = 0.4
_UNKNOWN_NEARNESS = 0.15
_COMMON = 200
_SPACED = bytes.maketrans((string.punctuation + string.whitespace).encode(), b" " * 38)


class Support:
    """A text's cosine to the question, raised for holding its rare words and its very error."""

    def __init__(self, question: Question, clues: Clues, index: SearchIndex) -> None:
        self._index, self._asked = index, question.terms
        total = sum(clues.weights) or 1.0
        self._terms = [
            (_spellings(term.words, term.text), weight / total)
            for term, weight in zip(question.terms, clues.weights, strict=True)
        ]
        self._errors = [_pairs(error) for error in question.errors]
        is_foreign = any(not index.count(name.expression).total for name in question.names)
        # An error's unknown words are its paths and ids.
        novelty = 0.0 if question.errors else clues.novelty
        self._handicap = max(_UNKNOWN_NAME_COST * is_foreign, _NOVELTY_COST * novelty)

    def of(self, texts: list[str], nearness: float | None) -> float:
        """`nearness` is None for what has no embedding, and words then stand in for it."""
        flat = [_flat(text) for text in texts]
        held = max(map(self._share_of_words, flat), default=0.0)
        if nearness is None:
            nearness = _UNKNOWN_NEARNESS + _WORDS_WEIGHT * held
        support = nearness + _WORDS_WEIGHT * held - self._handicap
        if self._errors:
            support += _ERROR_WEIGHT * (self._share_of_error(flat) - _CHANCE_SHARE)
        return support

    def at_most(self, nearness: float | None) -> float:
        """What `of` would give the text of the index that holds the most of the question."""
        held, of_error = self._in_index
        nearness = _UNKNOWN_NEARNESS + _WORDS_WEIGHT * held if nearness is None else nearness
        support = nearness + _WORDS_WEIGHT * held - self._handicap
        return support + (_ERROR_WEIGHT * (of_error - _CHANCE_SHARE) if self._errors else 0.0)

    @functools.cached_property
    def _in_index(self) -> tuple[float, float]:
        """The shares of the words and of the error."""
        words = [
            (_beginnings(term, forms), weight)
            for term, (forms, weight) in zip(self._asked, self._terms, strict=True)
        ]
        errors = ([(_phrase(pair), 1 / len(pairs)) for pair in pairs] for pairs in self._errors)
        return self._heaviest(words), max(map(self._heaviest, errors), default=0.0)

    def _heaviest(self, parts: list[tuple[str | None, float]]) -> float:
        """The most weight in one document. What is common, or cannot be asked for, is in all."""
        in_all, in_each = 0.0, defaultdict[int, float](float)
        for expression, weight in parts:
            holders = self._index.holders(expression, _COMMON) if expression else None
            in_all += weight * (holders is None)
            for document in holders or ():
                in_each[document] += weight
        return in_all + max(in_each.values(), default=0.0)

    def _share_of_words(self, text: str) -> float:
        return sum(weight for forms, weight in self._terms if any(form in text for form in forms))

    def _share_of_error(self, texts: list[str]) -> float:
        return max(
            (
                sum(pair in text for pair in pairs) / len(pairs)
                for pairs in self._errors
                for text in texts
            ),
            default=0.0,
        )


def _flat(text: str) -> str:
    # As bytes, because one letter outside ASCII makes `str.translate` many times slower.
    spaced = text.lower().encode(errors="replace").translate(_SPACED).decode()
    return f" {' '.join(spaced.split())} "


def _phrase(text: str) -> str | None:
    return f'"{text.strip()}"' if text.isascii() and text.isprintable() else None


def _beginnings(term: Term, forms: set[str]) -> str | None:
    phrases = [_phrase(form) for form in forms]
    if not (term.text.isascii() and all(phrases)):
        return None
    return " OR ".join([term.expression, *(f"{phrase}*" for phrase in phrases)])


def _spellings(words: tuple[str, ...], typed: str) -> set[str]:
    if not typed.isascii():
        return {"".join(words), " ".join(words)}
    if len(words) == 1:
        return {f" {stem(words[0])}" if len(words[0]) > 3 else f" {words[0]} "}
    return {_flat(typed), f" {' '.join(words)}", "".join(words)}


def _pairs(signature: str) -> list[str]:
    words = _flat(signature).split()
    return [f" {first} {second} " for first, second in itertools.pairwise(words)] or [
        _flat(signature)
    ]
