"""Which documents are embedded next: of a long backlog, first the newest chats and commits."""

import heapq
from collections.abc import Callable, Iterable

from loregraph.daemon.core.ledger import Ledger
from loregraph.projections.search.reader import Match
from loregraph.projections.state import State

DOCUMENTS_A_BATCH = 400
_MOST_WAITING = 20_000
_DOCUMENTS_A_PAGE = 2000


class EmbeddingOrder:
    """The index's cursor passes the documents in their order, and skips those that went ahead."""

    def __init__(self, ledger: Ledger, ahead: Iterable[int] = ()) -> None:
        self.ahead = set(ahead)
        self._ledger, self._listed = ledger, 0
        self._waiting: list[tuple[int, int]] = []
        """Times and ids, the newest first."""

    def next(
        self, cursor: int, size: int, describe: Callable[[range], list[Match]]
    ) -> tuple[list[int], int]:
        """Their ids, and where the cursor stands after them."""
        if size - cursor > DOCUMENTS_A_BATCH:
            for start in range(max(cursor, self._listed), size, _DOCUMENTS_A_PAGE):
                last = min(start + _DOCUMENTS_A_PAGE, size)
                self._list(describe(range(start + 1, last + 1)))
                self._listed = last
        if self._waiting:
            return [number for _, number in self._waiting[:DOCUMENTS_A_BATCH]], cursor
        last = min(cursor + DOCUMENTS_A_BATCH, size)
        return [n for n in range(cursor + 1, last + 1) if n not in self.ahead], last

    def done(self, ids: list[int], cursor: int) -> None:
        """With what `next` returned."""
        del self._waiting[: len(ids)]
        self.ahead = {number for number in (*self.ahead, *ids) if number > cursor}

    def _list(self, documents: list[Match]) -> None:
        with self._ledger.reading():
            times = [(_time_ms(self._ledger.state, doc), doc.id) for doc in documents]
        new = [(time_ms, n) for time_ms, n in times if time_ms and n not in self.ahead]
        self._waiting = heapq.nlargest(_MOST_WAITING, [*self._waiting, *new])


def _time_ms(state: State, document: Match) -> int | None:
    if document.kind == "commit" and (commit := state.history.commits.get(document.key)):
        return commit.time_ms
    if document.kind == "turn" and (turn := state.sessions.turns.get(document.key)):
        return max((place.time_ms or 0 for place in turn.places), default=None)
    return None
