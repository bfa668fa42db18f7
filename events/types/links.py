"""Derived events: which chat turns led to which commits."""

from typing import Annotated

import msgspec

from loregraph.events.types.base import Event
from loregraph.events.types.fields import Id, one_of

_SIGNALS = "checkpoint note hash message content copy file time other-files transcript author"
Signal = Annotated[str, one_of(_SIGNALS)]


class TurnLink(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    turn: Id
    sha: Id
    confidence: float
    signals: tuple[Signal, ...]
    paths: tuple[str, ...] = ()
    """The files that both the turn and the commit changed, as the commit names them."""

    @property
    def is_named(self) -> bool:
        """The commit's trailer or note names the chat."""
        return "checkpoint" in self.signals or "note" in self.signals


class ChatLinks(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """How one session's links differ from those that it had."""

    session: str
    hash: Id
    """Of all that they were worked out from; empty once there is nothing to link."""
    added: tuple[TurnLink, ...] = ()
    dropped: tuple[TurnLink, ...] = ()


class ChatsLinked(Event, frozen=True, tag="chats.linked"):
    analyser: int
    chats: tuple[ChatLinks, ...]
    previous: Id | None = None
