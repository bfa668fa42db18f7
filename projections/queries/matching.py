"""Asks the index for matches until it has enough that count."""

from collections.abc import Iterable, Sequence

from loregraph.projections.queries import hits
from loregraph.projections.queries.context import Context, ContextFilter
from loregraph.projections.queries.exchanges import Exchanges
from loregraph.projections.search.index import Match, SearchIndex
from loregraph.projections.view import View

_WIDENING = 8
_MOST_PIECES = 5000


class Matcher:
    def __init__(self, view: View, index: SearchIndex, context: Context) -> None:
        self.view, self.index = view, index
        self.exchanges = Exchanges(view)
        self.filter = ContextFilter(view, context, self.exchanges)

    def by_words(self, expression: str, kinds: Sequence[str], wanted: int) -> list[Match]:
        """The best first."""
        asked = 2 * wanted
        while True:
            found, is_all = self.index.match_recent(expression, kinds, asked)
            if len(matches := self.counting(found, wanted)) == wanted or is_all:
                return matches
            asked *= _WIDENING

    def by_meaning(self, vector: bytes | None, kinds: Sequence[str], wanted: int) -> list[Match]:
        """The nearest first."""
        if vector is None:
            return []
        is_narrowed = bool(kinds) or not (self.filter.is_open and self.view.is_now)
        near = self.index.nearest(vector, _MOST_PIECES if is_narrowed else 2 * wanted)
        return self.counting((m for m in near if not kinds or m.kind in kinds), wanted)

    def counting(self, found: Iterable[Match], most: int | None = None) -> list[Match]:
        """The first match of each thing that counts."""
        best: dict[str, Match] = {}
        for match in (placed for one in found for placed in hits.in_each_place(self.view, one)):
            identity = hits.identity(self.view, match)
            if identity is not None and identity not in best and self.filter.admits(match):
                best[identity] = match
                if len(best) == most:
                    break
        return list(best.values())
