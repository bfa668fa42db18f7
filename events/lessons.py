"""Derived events: the lessons that an analyser drew from chats and commits."""

from loregraph.events.base import Event

EVENTS: tuple[type[Event], ...] = ()
