"""Derived events: the lessons that an analyser drew from chats and commits.

A lesson holds no transcript's path or line, so a chat that is moved or copied repeats none. The
study of a chat or of history says which lessons it holds.
"""

from collections.abc import Container
from typing import Literal

import msgspec

from loregraph.events.support.ordering import ordered_json
from loregraph.events.types.base import Event
from loregraph.events.types.fields import Id
from loregraph.events.types.values import Outcome


class Cited(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Lines of a turn, counted from its first."""

    turn: Id
    first: int
    last: int


DrawnKind = Literal["lesson", "rule", "decision", "command"]
CAUSE_LABEL = "Cause: "
"""The stored event has one field for a problem and its cause."""


class LessonDrawn(Event, frozen=True, tag="lesson.drawn"):
    """Of a kind other than a lesson, `fix` has the words that were said or the command that ran,
    and `problem` has the reason."""

    analyser: int
    hash: Id
    """Names the lesson: it is the same in each revision."""
    title: str = ""
    """Empty once an erasure has blanked the lesson."""
    problem: str = ""
    fix: str = ""
    outcome: Outcome = "unknown"
    """As far as its own chat or message shows. Commits and reverts are weighed when asked."""
    basis: str = ""
    failed_attempts: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    """Paths as the chat or the commit spelled them."""
    cited: tuple[Cited, ...] = ()
    """Every turn that it quotes. The first tells the fix."""
    edits: tuple[Id, ...] = ()
    """The turns that made the last fix."""
    only_ci_can_tell: bool = False
    """Committing such a fix is how it gets tried, and so proves nothing."""
    sha: Id | None = None
    origin: Id | None = None
    """The id of that commit's event."""
    reverted: tuple[Id, ...] = ()
    time_ms: int | None = None
    branch: str | None = None
    previous: Id | None = None
    """The same lesson as it was before it was blanked."""
    kind: DrawnKind = "lesson"
    is_clear: bool = False
    """It very likely reads well alone, as an entity must."""
    is_mishap: bool = False
    """An agent met it on its way and mended it. Only its error finds it, as most are trivial."""

    def occurred_ms(self) -> int | None:
        return self.time_ms

    def quotes(self) -> bool:
        return True


class Stretch(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A lesson's event, and the indexes of its first and last turns in a transcript."""

    target: Id
    first: int
    last: int


class ChatStudied(Event, frozen=True, tag="chat.studied"):
    """As it was at position `covered`, a transcript held these lessons from turn `start` on."""

    analyser: int
    checkout: str
    path: str
    covered: int
    start: int
    lessons: tuple[Stretch, ...]
    resume: int
    """The next study may start at this turn, if the first `settled` turns are still the same."""
    settled: int
    previous: Id | None = None
    multilingual: bool = False
    """The model for other languages was at hand."""


class CommitsStudied(Event, frozen=True, tag="commits.studied"):
    """The commits from position `after` to position `covered` hold the lessons in `reached`."""

    analyser: int
    after: int
    covered: int
    reached: tuple[Id, ...]
    reverted: tuple[tuple[Id, Id], ...] = ()
    """Each commit that one of them reverts, and that one."""
    previous: Id | None = None


class LessonsRetired(Event, frozen=True, tag="lessons.retired"):
    left: tuple[Id, ...]
    """Each lesson's `hash`."""


def blanked(event: Event | None, masked_ids: Container[str]) -> bytes | None:
    """An empty body for a lesson that quotes one of these events.

    It cuts and reflows what it quotes, so a mask could miss a part. It is drawn again instead.
    """
    if not isinstance(event, LessonDrawn):
        return None
    quoted = [event.origin or "", *(cited.turn for cited in event.cited)]
    if not any(event_id in masked_ids for event_id in quoted):
        return None
    return ordered_json(LessonDrawn(event.analyser, event.hash))
