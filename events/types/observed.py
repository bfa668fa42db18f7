"""Observed events: what a source saw in the repository.

A state that can recur (a ref going A, B, A) names the event before it in `previous`, so that
each occurrence has an id of its own.
"""

from typing import Annotated, Any, Literal

import msgspec

from loregraph.events.types.base import Event
from loregraph.events.types.fields import BatchName, Disposable, Id, Quoted

# How much of a commit's diff the clone could show: all, all but edited renames (no blobs),
# nothing (no trees), or nothing because the commit is the edge of a shallow clone.
Detail = Literal["full", "exact-renames", "no-changes", "cut"]
Role = Literal["user", "agent", "tool", "note"]
# The user deleted its file; another transcript has its turns; no branch holds it; the settings
# leave it out; the user ran `forget`.
Cause = Literal["deleted", "replaced", "dropped", "excluded", "forgotten"]
BlockKind = Literal["prose", "thinking", "call", "output"]


class PathChange(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One path in a commit. `status` is git's letter: A, M, D, T, or R with an `old_path`."""

    status: str
    path: str
    old_path: str | None = None


class CommitSeen(Event, frozen=True, tag="commit.seen"):
    sha: Id
    parents: tuple[Id, ...]
    author: str
    """`Name <address>` as committed; `IdentitiesMapped` applies the mailmap."""
    authored_ms: int
    committer: str
    committed_ms: int
    message: str
    changes: tuple[PathChange, ...] = ()
    detail: Detail = "full"
    branch: str | None = None
    """A branch that held the commit when it was first seen."""
    previous: Id | None = None

    def occurred_ms(self) -> int:
        return self.committed_ms


class RefMoved(Event, frozen=True, tag="ref.moved"):
    name: str
    target: Id | None
    """The commit, or None once the ref is deleted."""
    previous: Id | None = None


class IdentitiesMapped(Event, frozen=True, tag="identities.mapped"):
    canonical: dict[str, str]
    """The identities whose spelling by the mailmap changed, each with its new one."""
    previous: Id | None = None


class CheckoutChanged(Event, frozen=True, tag="checkout.changed"):
    checkout: str
    """git's name for a linked worktree; empty for the main one."""
    head: Id | None
    branch: str | None
    files: dict[str, Id | None] = {}
    """The paths that differ from the previous event, each with its blob, or None if gone."""
    previous: Id | None = None


class CheckoutVanished(Event, frozen=True, tag="checkout.vanished"):
    checkout: str
    previous: Id | None = None


class Block(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Consecutive lines of a turn. `offset` counts lines from the turn's first."""

    kind: BlockKind
    offset: int
    text: str


class TurnSeen(Event, frozen=True, tag="turn.seen"):
    """What was said. It holds no path or line number, so moving a turn does not repeat it."""

    role: Role
    blocks: tuple[Block, ...]
    time_ms: int | None = None
    """The time written on the turn itself."""
    sidechain: bool = False
    model: str | None = None
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(block.text for block in self.blocks)

    def occurred_ms(self) -> int | None:
        return self.time_ms


class UnchangedPart(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """How much of a turn is unchanged: whole blocks, characters of the next, items of each list."""

    blocks: int
    chars: int
    read: int
    written: int
    commands: int


class TurnGrew(Event, frozen=True, tag="turn.grew"):
    """The turn at position `base` was saved again, longer. It has the whole new turn's id."""

    base: int
    kept: UnchangedPart
    rest: TurnSeen

    def occurred_ms(self) -> int | None:
        return self.rest.time_ms


class Placement(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Where a turn stands in a transcript, and its own time or the nearest one before it."""

    turn: Id
    first_line: int
    last_line: int
    time_ms: int | None


class Bookmark(msgspec.Struct, frozen=True, gc=False):
    """Where to go on reading a transcript whose first `chars` characters still hash to `hash`."""

    chars: int
    hash: Id
    turns: int
    parser: dict[str, str | int | bool | None]
    """What the parser needs to resume there."""


class TranscriptRead(Event, frozen=True, tag="transcript.read"):
    """A transcript now holds the first `kept` of its former turns, then `placed`."""

    checkout: str
    path: str
    hash: Id
    kept: int
    placed: tuple[Placement, ...]
    session: str | None = None
    title: Annotated[str | None, Quoted] = None
    agent: str | None = None
    started_ms: int | None = None
    bookmark: Annotated[Bookmark | None, Quoted, Disposable] = None
    previous: Id | None = None
    branch: str | None = None
    """The last that the chat says it was on."""


class TranscriptVanished(Event, frozen=True, tag="transcript.vanished"):
    """Its turns leave the answers."""

    checkout: str
    path: str
    previous: Id | None = None
    cause: Cause | None = None
    """None in a log of release 0.3, which let go of every chat whose file had gone."""


class TranscriptKept(Event, frozen=True, tag="transcript.kept"):
    """Its file is gone, or git has put an older version there, and its turns stay."""

    checkout: str
    path: str
    previous: Id | None = None
    by_branch: bool = False
    """Only for as long as a branch holds the file."""
    shortened: bool = False
    """The older version is there."""


class ChangesRead(Event, frozen=True, tag="changes.read"):
    """The version of a file that git would call `blob` holds these edits."""

    blob: BatchName
    path: str
    edits: tuple[Id, ...]
    whole: bool = False
    """It is a whole export, and not a change file."""
    flawed: bool = False
    """Some of it could not be read."""


class ChangesMoved(Event, frozen=True, tag="changes.moved"):
    """Files of knowledge, named by blob, came into reach or left it."""

    reached: tuple[BatchName, ...] = ()
    left: tuple[BatchName, ...] = ()
    """Also own changes, by file name, that are no longer held as such."""
    trusted: tuple[BatchName, ...] = ()
    """Whole exports whose knowledge is to outlast them."""
    reverted: tuple[BatchName, ...] = ()
    """Change files whose edits a whole export may no longer hold."""
    restored: tuple[BatchName, ...] = ()
    previous: Id | None = None


class ChangesHeard(Event, frozen=True, tag="changes.heard"):
    """The organisation's stream now gives these change files, named by blob, these ranks."""

    ranks: dict[BatchName, int]
    """0 for one that it does not hold."""
    previous: Id | None = None


class ForeignGraphRead(Event, frozen=True, tag="graph.read"):
    """Understand Anything's graph, whole; None once its file is gone."""

    source: str
    hash: Id | None
    graph: dict[str, Any] | None
    previous: Id | None = None


class EventLost(Event, frozen=True, tag="event.lost"):
    """Stands where a repair could not keep an event, so that later positions stay true."""

    position: int
    readable: bool = False
    """It was whole, but only said how things differed from a lost one."""


class LogRepaired(Event, frozen=True, tag="log.repaired"):
    folder: str
    """Where in the store the damaged log was set aside."""
    unchanged: int
    """Up to this position, the chain is that log's own."""
    lost: int
