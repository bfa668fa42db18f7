"""Asks the index for matches until it has enough that count."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from loregraph.projections.queries.search.filters import ContextFilter, SearchContext
from loregraph.projections.queries.search.matched_items import MatchedItem, items_of
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.reader import DocumentCount, Match
from loregraph.projections.search.terms import Term
from loregraph.projections.view import View

# BM25 counts every holder of a word, which takes too long past this many and tells little.
_COMMON = 12_000
_WIDENING = 8
_FIRST_ASKED = 250
_MOST_PIECES = 2000


class Matcher:
    def __init__(self, view: View, index: SearchIndex, context: SearchContext) -> None:
        self.view, self.index = view, index
        self.filter = ContextFilter(view, context)
        self.sizes = index.sizes()
        self._count = functools.cache(index.count)
        self._items: dict[tuple[str, str, int, int], list[MatchedItem]] = {}
        self._every: dict[str, list[Match]] = {}
        """By expression, its matches of all kinds but turns, where they were few."""

    def count(self, term: Term) -> DocumentCount:
        return self._count(term.expression)

    def rarity(self, term: Term) -> float:
        count = self.count(term).total
        if not count and term.is_pair:
            # Most likely it straddles two words, and is no rare word.
            count = max(self._count(f'"{character}"').total for character in term.words)
        return math.log(1 + self.sizes.total / (count + 1))

    def is_common(self, term: Term) -> bool:
        return self.count(term).turns > _COMMON

    def with_all(self, terms: Sequence[Term], kinds: Sequence[str], wanted: int) -> list[Match]:
        """The best first."""
        return self._by_words(" AND ", terms, kinds, wanted)

    def each_with_all(self, terms: Sequence[Term], kinds: Sequence[str]) -> Iterator[Match]:
        """As `with_all`, for as long as they are asked for. The kinds do not include turns."""
        expression, seen = " AND ".join(term.expression for term in terms), set[str]()
        done, asked = 0, _FIRST_ASKED
        while True:
            found = self._match(expression, kinds, asked)
            yield from self._each_counting(found[done:], seen)
            if len(found) < asked:
                return
            done, asked = asked, asked * _WIDENING

    def _match(self, expression: str, kinds: Sequence[str], limit: int) -> list[Match]:
        if (every := self._every.get(expression)) is not None:
            return [match for match in every if not kinds or match.kind in kinds][:limit]
        found = self.index.match(expression, kinds, limit)
        if not kinds and len(found) < limit:
            self._every[expression] = found
        return found

    def with_any(
        self,
        terms: Sequence[Term],
        kinds: Sequence[str],
        wanted: int,
        most_turns: int,
        *,
        in_output: bool = False,
    ) -> list[Match]:
        """The commonest terms are left out, past `most_turns` holders between them."""
        kept, spent = [], 0
        for term in sorted(terms, key=lambda term: self.count(term).turns):
            count = self.count(term)
            if count.total and (not spent or spent + count.turns <= most_turns):
                kept.append(term)
                spent += count.turns
        afforded = min(most_turns, _COMMON)
        return self._by_words(" OR ", kept, kinds, wanted, afforded, in_output) if kept else []

    def _by_words(
        self,
        joint: str,
        terms: Sequence[Term],
        kinds: Sequence[str],
        wanted: int,
        afforded: int = 0,
        in_output: bool = False,
    ) -> list[Match]:
        expression = joint.join(term.expression for term in terms)
        asked, holders = 2 * wanted, 0
        if self.sizes.turns and (not kinds or "turn" in kinds):
            holders = (sum if joint == " OR " else min)(self.count(term).turns for term in terms)
        while True:
            others = self._match(expression, kinds, asked)
            turns = []
            if holders:
                telling = joint.join(t.expression for t in terms if not self.is_common(t))
                turns = self.index.match_turns(
                    expression, telling, asked, holders, afforded, in_output=in_output
                )
            found = self._on_one_scale(terms, others, turns) if turns else others
            matches = self.counting(found, wanted)
            if len(matches) == wanted or max(len(others), len(turns)) < asked:
                return matches
            asked *= _WIDENING

    def _on_one_scale(
        self, terms: Sequence[Term], others: list[Match], turns: list[Match]
    ) -> list[Match]:
        """Each table weighs a word by its own documents; this weighs it by all of them."""
        counts, sizes = [self.count(term) for term in terms], self.sizes
        of_others = [_idf(count.others, sizes.others) for count in counts if count.others]
        whole = [_idf(count.total, sizes.total) for count in counts if count.others]
        others = [replace(m, score=m.score * sum(whole) / (sum(of_others) or 1)) for m in others]
        ranked = [count for count in counts if 0 < count.turns <= _COMMON]
        of_turns = sum(_idf(count.turns, sizes.turns) for count in ranked)
        of_all = sum(_idf(count.total, sizes.total) for count in counts if count.turns)
        turns = [replace(m, score=of_all * (m.score / of_turns if ranked else 1)) for m in turns]
        return sorted([*others, *turns], key=lambda match: -match.score)

    def by_meaning(self, vector: bytes | None, kinds: Sequence[str], wanted: int) -> list[Match]:
        """The nearest first."""
        return self.counting(self.near_pieces(vector, kinds, 2 * wanted), wanted)

    def near_pieces(self, vector: bytes | None, kinds: Sequence[str], wanted: int) -> list[Match]:
        """The nearest first, whether or not they count."""
        if vector is None:
            return []
        is_narrowed = bool(kinds) or not (self.filter.is_open and self.view.is_now)
        near = self.index.nearest(vector, _MOST_PIECES if is_narrowed else wanted)
        return [match for match in near if not kinds or match.kind in kinds]

    def item(self, match: Match) -> MatchedItem:
        """Of a match that `counting` gave."""
        return self._items_of(match)[match.place]

    def counting(self, found: Iterable[Match], most: int | None = None) -> list[Match]:
        """The first match of each thing that counts."""
        return list(itertools.islice(self._each_counting(found, set()), most))

    def _each_counting(self, found: Iterable[Match], seen: set[str]) -> Iterator[Match]:
        is_open = self.filter.is_open
        for one in found:
            for match in self.index.in_later_versions(one) if one.kind == "turn" else (one,):
                for place, item in enumerate(self._items_of(match)):
                    if item.id not in seen and (is_open or self.filter.admits(match.key, item)):
                        seen.add(item.id)
                        yield match if match.place == place else replace(match, place=place)

    def _items_of(self, match: Match) -> list[MatchedItem]:
        key = match.kind, match.key, match.position, match.part
        if (items := self._items.get(key)) is None:
            items = self._items[key] = items_of(self.view, match)
        return items


def _idf(holders: int, documents: int) -> float:
    """As FTS5 has it."""
    return max(math.log(max(documents - holders + 0.5, 0.5) / (holders + 0.5)), 1e-6)
