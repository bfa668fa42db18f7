"""What has reached this log since a position, however long ago it was said."""

from collections.abc import Iterable

from loregraph.projections.support.periods import counted_at
from loregraph.projections.view import View


def absent_at(view: View, position: int, hit_ids: Iterable[str]) -> set[str]:
    """Of these entities, lessons, rules and chats, those that the log did not hold then."""
    state, then = view.state, View(view.state, view.checkout, position)
    chats = {
        chat.session_id
        for chat in state.sessions.transcripts.values()
        if counted_at(chat.periods, position)
    }

    def was_there(hit_id: str) -> bool:
        kind, _, name = hit_id.partition(":")
        if kind == "session":
            return name in chats
        if kind == "entity":
            # Most have not changed, and need no merging.
            is_same = state.knowledge.entities[name].changed <= position
            return is_same or bool(then.knowledge.entity(name).alive)
        holdings = state.lessons.holdings.get(name)
        return holdings is None or any(counted_at(held.periods, position) for held in holdings)

    return {hit_id for hit_id in hit_ids if not was_there(hit_id)}
