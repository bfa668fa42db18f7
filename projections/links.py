"""Which chat turns led to which commits."""

import msgspec

from loregraph.events.base import Event
from loregraph.events.chain import Record


class Links(msgspec.Struct):
    def fold(self, event: Event, record: Record) -> None:
        pass

    def commits_of(self, turn_id: str, at: int | None = None) -> list[tuple[str, float]]:
        """Each commit with the link's confidence, the surest first."""
        return []

    def turns_of(self, sha: str, at: int | None = None) -> list[tuple[str, float]]:
        return []
