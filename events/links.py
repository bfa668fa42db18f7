"""Derived events: which chat turns led to which commits."""

from loregraph.events.base import Event

EVENTS: tuple[type[Event], ...] = ()
