"""An exchange is what a person said, and all that the agent did until they spoke again."""

from collections.abc import Container

import msgspec

from loregraph.projections.chats.rows import Place, Turn
from loregraph.projections.view import View


class Exchange(msgspec.Struct, frozen=True):
    transcript: str
    start: int
    end: int
    """Indexes of turns, as in a slice."""

    def turn_ids(self, view: View) -> list[str]:
        return view.state.sessions.transcripts[self.transcript].turns[self.start : self.end]

    def turns(
        self, view: View, only: Container[int] | None = None
    ) -> list[tuple[str, Turn, Place]]:
        """Those that the view has. `only` are indexes."""
        sessions = view.state.sessions
        transcript = sessions.transcripts[self.transcript]
        return [
            (turn_id, sessions.turns[turn_id], place)
            for index, turn_id in enumerate(self.turn_ids(view), self.start)
            if only is None or index in only
            if view.has_place(place := sessions.place_of(transcript, index))
        ]

    def reply(self, view: View) -> list[tuple[str, Place]]:
        """The turn that opens the next exchange, if there is one."""
        after = Exchange(self.transcript, self.end, self.end + 1)
        return [(turn_id, place) for turn_id, _, place in after.turns(view)] if self.end > 0 else []


def exchange_around(view: View, place: Place) -> Exchange:
    if place.until is not None:
        # The transcript has been rewritten since, and no longer says what stood near it.
        return Exchange(place.transcript, -1 - place.index, -1 - place.index)
    turn_ids, turns = view.chat_of(place).turns, view.state.sessions.turns

    def opens(index: int) -> bool:
        return turns[turn_ids[index]].by_person and not turns[turn_ids[index - 1]].by_person

    start = next(filter(opens, range(place.index, 0, -1)), 0)
    end = next(filter(opens, range(place.index + 1, len(turn_ids))), len(turn_ids))
    return Exchange(place.transcript, start, end)
