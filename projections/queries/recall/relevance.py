"""Whether a text bears on the question at all, as something always ranks first."""

import functools
import itertools
import string
from collections import defaultdict
from collections.abc import Iterable

from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.terms import Term
from loregraph.projections.text.words import stem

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
_WELL_READ = 20_000
_UNKNOWN_NEARNESS = 0.15
_COMMON = 200
_SPACED = bytes.maketrans((string.punctuation + string.whitespace).encode(), b" " * 38)


class Relevance:
    """A text's cosine to the question, raised for holding its rare words and its very error."""

    def __init__(self, matcher: Matcher, question: Question) -> None:
        self._index, terms = matcher.index, question.terms
        total = sum(map(matcher.rarity, terms)) or 1.0
        self._terms = [(term, _spellings(term), matcher.rarity(term) / total) for term in terms]
        self._errors = [_pairs(error) for error in question.errors]
        is_foreign = any(not matcher.count(name).total for name in question.names)
        unknown = sum(matcher.rarity(term) for term in terms if not matcher.count(term).total)
        # Words that nothing holds say little in a small index. Of an error, they are its ids.
        novelty = 0 if self._errors else unknown / total * min(matcher.sizes.total / _WELL_READ, 1)
        self._handicap = max(_UNKNOWN_NAME_COST * is_foreign, _NOVELTY_COST * novelty)

    def of(self, texts: list[str], nearness: float | None) -> float:
        """`nearness` is None for what has no embedding, and words then stand in for it."""
        flat = [_flat(text) for text in texts]
        of_words = (
            sum(weight for _, forms, weight in self._terms if any(form in text for form in forms))
            for text in flat
        )
        of_error = (
            sum(pair in text for pair in pairs) / len(pairs)
            for pairs in self._errors
            for text in flat
        )
        return self._weigh(nearness, max(of_words, default=0.0), max(of_error, default=0.0))

    def at_most(self, nearness: float | None) -> float:
        """What `of` would give the text of the index that holds the most of the question."""
        return self._weigh(nearness, *self._in_index)

    def _weigh(self, nearness: float | None, of_words: float, of_error: float) -> float:
        """For a text that holds these shares of the question's words and of its error."""
        if nearness is None:
            nearness = _UNKNOWN_NEARNESS + _WORDS_WEIGHT * of_words
        relevance = nearness + _WORDS_WEIGHT * of_words - self._handicap
        return relevance + (_ERROR_WEIGHT * (of_error - _CHANCE_SHARE) if self._errors else 0.0)

    @functools.cached_property
    def _in_index(self) -> tuple[float, float]:
        words = ((_beginnings(term, forms), weight) for term, forms, weight in self._terms)
        errors = ([(_phrase(pair), 1 / len(pairs)) for pair in pairs] for pairs in self._errors)
        return self._heaviest(words), max(map(self._heaviest, errors), default=0.0)

    def _heaviest(self, parts: Iterable[tuple[str | None, float]]) -> float:
        """The most weight in one document. What is common, or cannot be asked for, is in all."""
        in_all, in_each = 0.0, defaultdict[int, float](float)
        for expression, weight in parts:
            holders = self._index.holders(expression, _COMMON) if expression else None
            in_all += weight * (holders is None)
            for document in holders or ():
                in_each[document] += weight
        return in_all + max(in_each.values(), default=0.0)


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


def _spellings(term: Term) -> set[str]:
    words = term.words
    if not term.text.isascii():
        return {"".join(words), " ".join(words)}
    if len(words) == 1:
        return {f" {stem(words[0])}" if len(words[0]) > 3 else f" {words[0]} "}
    return {_flat(term.text), f" {' '.join(words)}", "".join(words)}


def _pairs(signature: str) -> list[str]:
    flat = _flat(signature)
    return [f" {first} {second} " for first, second in itertools.pairwise(flat.split())] or [flat]
