"""Finds where in a matched text the query's words stand."""

import functools
import re
from collections import Counter
from collections.abc import Iterator

import msgspec

from loregraph.projections.search.terms import Term
from loregraph.projections.text.shortening import SNIPPET_CHARS, shorten
from loregraph.projections.text.words import stem


class Excerpt(msgspec.Struct, frozen=True):
    first: int
    last: int
    """Indexes of the fewest consecutive lines that hold the terms."""
    snippet: str


class Finder:
    def __init__(self, query: str, terms: list[Term]) -> None:
        self._literal = " ".join(query.split())[:2000]
        self._terms = terms
        self._patterns: dict[tuple[int, bool], re.Pattern[str]] = {}

    @functools.cached_property
    def _whole(self) -> re.Pattern[str]:
        edge = r"(?!\w)" if self._literal[-1:].isalnum() and self._literal.isascii() else ""
        return re.compile(r"\s+".join(map(re.escape, self._literal.split())) + edge, re.I)

    def exactness(self, text: str, names: tuple[str, ...] = ()) -> float:
        """What a score is multiplied by for holding the query as typed, or nearly."""
        if self._literal.lower() in map(str.lower, names):
            return 5.0 if self._literal in names else 4.0
        if not (found := self._find_whole(text, text.lower())):
            return 1.0
        return 2.2 if found[0] == self._literal or self._literal in text else 2.0

    def excerpt(self, text: str, *, all_terms: bool) -> Excerpt:
        """`all_terms`: the index found them all here, so one that we miss widens the excerpt."""
        lowered = text.lower()
        if whole := self._find_whole(text, lowered):
            first = text.count("\n", 0, whole.start())
            return Excerpt(first, first + whole[0].count("\n"), _snippet(text, whole.start()))
        marks = sorted(
            (offset, number)
            for number in range(len(self._terms))
            for offset in self._offsets(number, text, lowered)
        )
        present = len({number for _, number in marks})
        start, end = _tightest(marks, present)
        if not marks or (all_terms and present < len(self._terms)):
            return Excerpt(0, text.count("\n"), _snippet(text, start))
        return Excerpt(text.count("\n", 0, start), text.count("\n", 0, end), _snippet(text, start))

    def _find_whole(self, text: str, lowered: str) -> re.Match[str] | None:
        start = self._literal.partition(" ")[0].lower()
        if len(lowered) == len(text) and start not in lowered:
            return None
        return next(_matches(self._whole, start, text, lowered), None)

    def _offsets(self, number: int, text: str, lowered: str) -> list[int]:
        term = self._terms[number]
        for stemmed, start in ((False, term.words[0]), (True, stem(term.words[0]))):
            if start in lowered:
                if (number, stemmed) not in self._patterns:
                    self._patterns[number, stemmed] = term.pattern(stemmed=stemmed)
                found = _matches(self._patterns[number, stemmed], start, text, lowered)
                if offsets := [match.start() for match in found]:
                    return offsets
        return []


def _matches(
    pattern: re.Pattern[str], start: str, text: str, lowered: str
) -> Iterator[re.Match[str]]:
    """Tries the pattern only where its first word stands, which is many times quicker."""
    if len(lowered) != len(text):
        yield from pattern.finditer(text)
        return
    offset = lowered.find(start)
    while offset >= 0:
        if found := pattern.match(text, offset):
            yield found
        offset = lowered.find(start, offset + 1)


def _tightest(marks: list[tuple[int, int]], wanted: int) -> tuple[int, int]:
    best = (marks[0][0], marks[-1][0]) if marks else (0, 0)
    inside: Counter[int] = Counter()
    left = 0
    for end, number in marks:
        inside[number] += 1
        while inside[marks[left][1]] > 1:
            inside[marks[left][1]] -= 1
            left += 1
        if len(inside) == wanted and end - marks[left][0] < best[1] - best[0]:
            best = (marks[left][0], end)
    return best


def _snippet(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset) + 1
    clipped = offset - start > SNIPPET_CHARS // 2
    if clipped:
        start = offset - SNIPPET_CHARS // 4
        start = text.find(" ", start, offset) + 1 or start
    return ("…" if clipped else "") + shorten(text[start : start + 4 * SNIPPET_CHARS])
