"""Derived events: which chat turns led to which commits."""

import msgspec

from loregraph.events.base import Event


class Link(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    turn: str
    sha: str
    confidence: float
    signals: tuple[str, ...]
    """Some of: hash, message, content, copy, file, time, other-files, transcript, author."""
    paths: tuple[str, ...] = ()
    """The files that both the turn and the commit changed, as the commit names them."""


class ChatLinks(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """How one session's links differ from those that it had."""

    session: str
    hash: str
    """Of all that they were worked out from; empty once there is nothing to link."""
    added: tuple[Link, ...] = ()
    dropped: tuple[Link, ...] = ()


class ChatsLinked(Event, frozen=True, tag="chats.linked"):
    analyser: int
    chats: tuple[ChatLinks, ...]
    previous: str | None = None


EVENTS: tuple[type[Event], ...] = (ChatsLinked,)
