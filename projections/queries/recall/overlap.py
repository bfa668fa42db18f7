"""How much of a question a text holds: its rare words, and its very error."""

import itertools
import string

import msgspec

from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.terms import Term
from loregraph.projections.text.words import stem

_SPACED = bytes.maketrans((string.punctuation + string.whitespace).encode(), b" " * 38)
Held = frozenset[int]
"""The numbers of the terms that a text holds."""


class Overlap(msgspec.Struct, frozen=True):
    spellings: list[tuple[int, str]]
    """Each with the number of its term."""
    rarities: list[float]
    """Of each term."""
    errors: list[list[str]]
    """Each as its pairs of words."""
    unknown: float
    """The share of the terms that nothing in the index holds."""
    has_unknown_name: bool

    def held_by(self, text: str) -> Held:
        flat = _flat(text)
        return frozenset([number for number, form in self.spellings if form in flat])

    def share(self, *held: Held) -> float:
        """Of the question, a rare word counting for more."""
        numbers = frozenset().union(*held)
        return sum([self.rarities[n] for n in numbers]) / sum(self.rarities) if numbers else 0.0

    def missing(self, *held: Held) -> list[float]:
        """The rarities of the other terms."""
        numbers = frozenset().union(*held)
        return [rarity for number, rarity in enumerate(self.rarities) if number not in numbers]

    def error_share(self, text: str) -> float:
        flat = _flat(text) if self.errors else ""
        shares = (sum(pair in flat for pair in pairs) / len(pairs) for pairs in self.errors)
        return max(shares, default=0.0)


def overlap_with(matcher: Matcher, question: Question) -> Overlap:
    terms = question.terms
    total = sum(map(matcher.rarity, terms)) or 1.0
    return Overlap(
        [(number, form) for number, term in enumerate(terms) for form in _spellings(term)],
        list(map(matcher.rarity, terms)),
        [_pairs(error) for error in question.errors],
        sum(matcher.rarity(term) for term in terms if not matcher.count(term).total) / total,
        any(not matcher.count(name).total for name in question.names),
    )


def _flat(text: str) -> str:
    # As bytes, because one letter outside ASCII makes `str.translate` many times slower.
    spaced = text.lower().encode(errors="replace").translate(_SPACED).decode()
    return f" {' '.join(spaced.split())} "


def _spellings(term: Term) -> set[str]:
    words = term.words
    if not term.text.isascii():
        return {"".join(words), " ".join(words)}
    if len(words) > 1:
        return {_flat(term.text), f" {' '.join(words)}", "".join(words)}
    # A long stem is also found inside a name.
    start = stem(words[0])
    return {start if len(start) > 4 else f" {start}" if len(words[0]) > 3 else f" {words[0]} "}


def _pairs(signature: str) -> list[str]:
    flat = _flat(signature)
    return [f" {first} {second} " for first, second in itertools.pairwise(flat.split())] or [flat]
