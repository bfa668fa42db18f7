"""Finds a symbol in another version of its file, or in the file that it came from."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.chats.edits import bare

_EDGE_LINES = 5
_LEAST_LIKENESS = 0.6
_LEAST_LIKENESS_RENAMED = 0.75
_MOST_CHARS_COMPARED = 20_000


@dataclass
class Version:
    """Of a file. Parsing is most of the cost, so it is put off until the text cannot tell."""

    path: str
    text: str
    parse: Callable[[], Sequence[Symbol]]

    @functools.cached_property
    def symbols(self) -> Sequence[Symbol]:
        return self.parse()

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def names(self) -> set[str]:
        return {symbol.qualname for symbol in self.symbols}

    def at(self, symbol: Symbol) -> "Sighting":
        is_overloaded = f"{_unnumbered(symbol.qualname)}#2" in self.names
        return Sighting(
            self, symbol.qualname, symbol.first_line - 1, symbol.last_line, is_overloaded
        )


@dataclass
class Sighting:
    """A symbol in one version, where its lines are `start:end`."""

    version: Version
    qualname: str
    start: int
    end: int
    is_overloaded: bool

    @functools.cached_property
    def words(self) -> str:
        return bare("".join(self.version.lines[self.start : self.end]))

    @property
    def name(self) -> str:
        return _unnumbered(self.qualname).rpartition(".")[2]


def same_symbol(known: Sighting, other: Version) -> Sighting | None:
    """By the lines at its edges; or by its name; or as one that is like it and then went."""
    if other.text == known.version.text:
        return replace(known, version=other)
    if found := _by_edges(known, other):
        return found
    qualname = _unnumbered(known.qualname)
    namesakes = [other.at(s) for s in other.symbols if _unnumbered(s.qualname) == qualname]
    if not namesakes:
        return likest(known, gone_from(other, known.version))
    found = max(namesakes, key=lambda one: (_likeness(known, one), one.qualname == known.qualname))
    if not known.is_overloaded:
        return found
    # It may be the predecessor of another overload.
    siblings = (s for s in known.version.symbols if _unnumbered(s.qualname) == qualname)
    rivals = [_likeness(known.version.at(symbol), found) for symbol in siblings]
    is_new = len(rivals) > len(namesakes) and max(rivals) > _likeness(known, found)
    return None if is_new else found


def gone_from(before: Version, after: Version | None) -> list[Sighting]:
    return [before.at(s) for s in before.symbols if not after or s.qualname not in after.names]


def likest(known: Sighting, others: Iterable[Sighting]) -> Sighting | None:
    """A class is much like its only method, so under another name more likeness is asked."""
    margins = [
        (_likeness(known, one) - (_LEAST_LIKENESS if is_namesake else _LEAST_LIKENESS_RENAMED), one)
        for one in others
        for is_namesake in [one.name == known.name]
    ]
    margin, best = max(margins, key=lambda pair: pair[0], default=(-1, None))
    return best if margin >= 0 else None


def _by_edges(known: Sighting, other: Version) -> Sighting | None:
    """Each edge has the nearest line outside, so that what was cut off there is noticed."""
    lines, start, end = known.version.lines, known.start, known.end
    above = next((n for n in range(start - 1, -1, -1) if lines[n].strip()), 0)
    below = next((n + 1 for n in range(end, len(lines)) if lines[n].strip()), len(lines))

    def shift(first: int, last: int) -> int | None:
        # The file's own start and end are edges too.
        edge = "\n".join(["\0" * (first == 0), *lines[first:last], "\0" * (last == len(lines))])
        here, there = f"\0\n{known.version.text}\n\0", f"\0\n{other.text}\n\0"
        if here.count(edge) != 1 or there.count(edge) != 1:
            return None
        return there.count("\n", 0, there.index(edge)) - first

    head = shift(above, min(start + _EDGE_LINES, end))
    tail = shift(max(end - _EDGE_LINES, start), below)
    if head is None or tail is None or start + head >= end + tail:
        return None
    return replace(known, version=other, start=start + head, end=end + tail)


def _likeness(one: Sighting, other: Sighting) -> float:
    from rapidfuzz.distance import Indel

    texts = (each.words[:_MOST_CHARS_COMPARED] for each in (one, other))
    return float(Indel.normalized_similarity(*texts))


def _unnumbered(qualname: str) -> str:
    name, _, number = qualname.rpartition("#")
    return name if number.isdigit() else qualname
