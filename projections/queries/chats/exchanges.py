"""An exchange is what a person said, and all that the agent did until they spoke again."""

import msgspec

from loregraph.projections.chats.rows import Place, Turn
from loregraph.projections.view import View


class Exchange(msgspec.Struct, frozen=True):
    transcript: str
    start: int
    end: int
    """Indexes of turns, as in a slice."""


class Exchanges:
    def __init__(self, view: View) -> None:
        self._view, self._sessions = view, view.state.sessions

    def around(self, place: Place) -> Exchange:
        if place.until is not None:
            # The transcript has been rewritten since, and no longer says what stood near it.
            return Exchange(place.transcript, -1 - place.index, -1 - place.index)
        turn_ids, turns = self._sessions.transcripts[place.transcript].turns, self._sessions.turns

        def opens(index: int) -> bool:
            return turns[turn_ids[index]].by_person and not turns[turn_ids[index - 1]].by_person

        start = next(filter(opens, range(place.index, 0, -1)), 0)
        end = next(filter(opens, range(place.index + 1, len(turn_ids))), len(turn_ids))
        return Exchange(place.transcript, start, end)

    def turn_ids(self, exchange: Exchange) -> list[str]:
        return self._sessions.transcripts[exchange.transcript].turns[exchange.start : exchange.end]

    def reply(self, exchange: Exchange) -> list[tuple[str, Place]]:
        """The turn that opens the next exchange, if there is one."""
        after = Exchange(exchange.transcript, exchange.end, exchange.end + 1)
        found = self.turns(after) if exchange.end > 0 else []
        return [(turn_id, place) for turn_id, _, place in found]

    def turns(self, exchange: Exchange) -> list[tuple[str, Turn, Place]]:
        """Those that the view has."""
        transcript, turns = self._sessions.transcripts[exchange.transcript], self._sessions.turns
        return [
            (turn_id, turns[turn_id], place)
            for index, turn_id in enumerate(self.turn_ids(exchange), exchange.start)
            if self._view.has_place(place := self._sessions.place_of(transcript, index))
        ]
