"""An exchange is what a person said, and all that the agent did until they spoke again."""

import bisect
import itertools

import msgspec

from loregraph.projections.sessions import Place, Turn
from loregraph.projections.view import View


class Exchange(msgspec.Struct, frozen=True):
    transcript: str
    start: int
    end: int
    """Indexes of turns, as in a slice."""


class Exchanges:
    """Cuts each transcript once for one answer."""

    def __init__(self, view: View) -> None:
        self._view, self._sessions = view, view.state.sessions
        self._starts: dict[str, list[int]] = {}

    def around(self, place: Place) -> Exchange:
        if place.until is not None:
            # The transcript has been rewritten since, and no longer says what stood near it.
            return Exchange(place.transcript, -1 - place.index, -1 - place.index)
        if (starts := self._starts.get(place.transcript)) is None:
            starts = self._starts[place.transcript] = self._cut(place.transcript)
        after = bisect.bisect_right(starts, place.index)
        return Exchange(place.transcript, starts[after - 1], starts[after])

    def turn_ids(self, exchange: Exchange) -> list[str]:
        return self._sessions.transcripts[exchange.transcript].turns[exchange.start : exchange.end]

    def turns(self, exchange: Exchange) -> list[tuple[str, Turn, Place]]:
        """Those that the view has."""
        transcript, turns = self._sessions.transcripts[exchange.transcript], self._sessions.turns
        return [
            (turn_id, turns[turn_id], place)
            for index, turn_id in enumerate(self.turn_ids(exchange), exchange.start)
            if self._view.stands(place := self._sessions.place_of(transcript, index))
        ]

    def _cut(self, key: str) -> list[int]:
        turns = self._sessions.turns
        spoke = [turns[turn_id].by_person for turn_id in self._sessions.transcripts[key].turns]
        pairs = enumerate(itertools.pairwise(spoke), 1)
        return [0, *(index for index, (before, now) in pairs if now and not before), len(spoke)]
