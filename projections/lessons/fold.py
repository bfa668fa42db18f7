"""The lessons that an analyser drew, and which of them still stand."""

import msgspec

from loregraph.events.base import Event
from loregraph.events.chain import Record


class Lessons(msgspec.Struct):
    def fold(self, event: Event, record: Record) -> None:
        pass
