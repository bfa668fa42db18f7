"""Finds where in a matched text the query's words stand."""

import functools
import re
from collections import Counter
from collections.abc import Iterator

import msgspec

from loregraph.projections.search.terms import WORD_END, WORD_START, Term
from loregraph.projections.text.shortening import SNIPPET_CHARS, shorten
from loregraph.projections.text.words import stem

AS_TYPED = 2.2
"""The greatest exactness of what has no name."""
_Span = tuple[int, int]
_WORD_START, _WORD_END = re.compile(WORD_START), re.compile(WORD_END)
_NAME_END, _SPACES = re.compile(r"(?!\w)"), re.compile(r"\s+")


class Excerpt(msgspec.Struct, frozen=True):
    first: int
    last: int
    """Indexes of the fewest consecutive lines that hold the terms."""
    snippet: str


class Finder:
    def __init__(self, query: str, terms: list[Term]) -> None:
        self._literal = " ".join(query.split())[:2000]
        self._lowered = self._literal.lower()
        self._words = self._lowered.split(" ")
        self._terms = terms
        self._patterns: dict[tuple[int, bool], re.Pattern[str]] = {}

    @functools.cached_property
    def _whole(self) -> re.Pattern[str]:
        edge = r"(?!\w)" if self._literal[-1:].isalnum() and self._literal.isascii() else ""
        return re.compile(r"\s+".join(map(re.escape, self._literal.split())) + edge, re.I)

    def exactness(self, text: str, names: tuple[str, ...] = ()) -> float:
        """What a score is multiplied by for holding the query as typed, or nearly."""
        if self._lowered in map(str.lower, names):
            return 5.0 if self._literal in names else 4.0
        if not self._find_whole(text, text.lower()):
            return 1.0
        return AS_TYPED if self._literal in text else 2.0

    def excerpt(self, text: str, *, all_terms: bool) -> Excerpt:
        """`all_terms`: the index found them all here, so one that we miss widens the excerpt."""
        lowered = text.lower()
        if whole := self._find_whole(text, lowered):
            first = text.count("\n", 0, whole[0])
            return Excerpt(first, first + text.count("\n", *whole), _snippet(text, whole[0]))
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

    def _find_whole(self, text: str, lowered: str) -> _Span | None:
        if len(lowered) != len(text) or not self._literal.isascii():
            matches = _matches(self._whole, self._words[0], text, lowered)
            return next((found.span() for found in matches), None)
        # The same, without compiling a pattern, which takes longer than all its uses.
        for start in _places(self._words[0], lowered):
            end = start + len(self._words[0])
            for word in self._words[1:]:
                if not ((gap := _SPACES.match(text, end)) and lowered.startswith(word, gap.end())):
                    break
                end = gap.end() + len(word)
            else:
                if not self._literal[-1:].isalnum() or _NAME_END.match(text, end):
                    return start, end
        return None

    def _offsets(self, number: int, text: str, lowered: str) -> list[int]:
        term = self._terms[number]
        for stemmed, start in ((False, term.words[0]), (True, stem(term.words[0]))):
            if start not in lowered:
                continue
            if len(term.words) == 1 and term.words[0].isascii() and len(lowered) == len(text):
                offsets = [
                    offset
                    for offset in _places(start, lowered)
                    if _WORD_START.match(text, offset)
                    if stemmed or _WORD_END.match(text, offset + len(start))
                ]
            else:
                if (number, stemmed) not in self._patterns:
                    self._patterns[number, stemmed] = term.pattern(stemmed=stemmed)
                found = _matches(self._patterns[number, stemmed], start, text, lowered)
                offsets = [match.start() for match in found]
            if offsets:
                return offsets
        return []


def _matches(
    pattern: re.Pattern[str], start: str, text: str, lowered: str
) -> Iterator[re.Match[str]]:
    """Tries the pattern only where its first word stands, which is many times quicker."""
    if len(lowered) != len(text):
        yield from pattern.finditer(text)
    else:
        yield from filter(None, (pattern.match(text, at) for at in _places(start, lowered)))


def _places(word: str, text: str) -> Iterator[int]:
    offset = text.find(word)
    while offset >= 0:
        yield offset
        offset = text.find(word, offset + 1)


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
