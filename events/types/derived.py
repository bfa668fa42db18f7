"""Derived events: what loregraph concluded, recorded so that a replay need not work it out."""

import msgspec

from loregraph.events.types.base import Event
from loregraph.events.types.code_facts import FileFacts
from loregraph.events.types.fields import ContentKey, Id


class UpdateCompleted(Event, frozen=True, tag="update.completed"):
    """An `update` took in the log up to position `covered`; the next one starts there."""

    covered: int
    head: Id | None
    last_session: str | None
    commits: int
    sessions: int
    tracked_sessions: int
    ended_ms: int
    duration_ms: int
    full: bool = False
    with_analysis: bool = False
    """False if it is from a release that only observed."""
    entities: int = 0
    relations: int = 0
    insights: int = 0
    """The shared ones that it created."""


class BlobParsed(Event, frozen=True, tag="blob.parsed"):
    key: ContentKey
    """The blob, the language that it was read as, and the analyser's version."""
    facts: FileFacts

    def quotes(self) -> bool:
        return True


class KeptRows(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """`count` rows from `start` on, which now begin at row `at`."""

    at: int
    start: int
    count: int
    lines: int
    """What is added to their lines."""
    symbols: int
    """What is added to the number of the symbol that each is in, if it is in one."""


class BlobEdited(Event, frozen=True, tag="blob.edited"):
    """A `BlobParsed`, whose id it has, as what differs from the facts of the key `base`."""

    key: ContentKey
    base: ContentKey
    kept: tuple[tuple[KeptRows, ...], ...]
    """Of the base's symbols, bindings, references and untraced names."""
    rest: FileFacts
    """With only the rows that go between those."""

    def quotes(self) -> bool:
        return True


class CodeIndexed(Event, frozen=True, tag="code.indexed"):
    """The paths of a checkout's HEAD that now have another content key, or none."""

    checkout: str
    head: Id | None
    files: dict[str, ContentKey | None]
    previous: Id | None = None
