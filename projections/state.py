"""The fold of the whole log.

An event goes to each method named `fold_…`, of the state or of one of its fields, whose `event`
parameter has its type.
"""

import typing
from collections.abc import Callable

import msgspec

from loregraph.events.log.chain import GENESIS, Record
from loregraph.events.replies import Counts, Digests
from loregraph.events.types.authored import ErasureRule, TextErased
from loregraph.events.types.base import Event
from loregraph.events.types.derived import UpdateCompleted
from loregraph.events.types.observed import (
    CheckoutChanged,
    CheckoutVanished,
    EventLost,
    LogRepaired,
)
from loregraph.projections.chats.fold import Sessions
from loregraph.projections.chats.links import CommitLinks
from loregraph.projections.code.state import CodeState
from loregraph.projections.git.checkouts import Checkout
from loregraph.projections.git.history import CommitHistory
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.lessons.fold import Lessons
from loregraph.projections.runs.fold import LlmReplies, RunRows

# Raise this when a fold or its structs change, or more secrets are recognised: snapshots with
# another number are replayed, and what a replay reads is masked again.
PROJECTION_VERSION = 18


class State(msgspec.Struct):
    position: int = 0
    chain: bytes = GENESIS
    history: CommitHistory = msgspec.field(default_factory=CommitHistory)
    checkouts: dict[str, Checkout] = {}
    sessions: Sessions = msgspec.field(default_factory=Sessions)
    knowledge: Knowledge = msgspec.field(default_factory=Knowledge)
    code: CodeState = msgspec.field(default_factory=CodeState)
    lessons: Lessons = msgspec.field(default_factory=Lessons)
    links: CommitLinks = msgspec.field(default_factory=CommitLinks)
    runs: RunRows = msgspec.field(default_factory=RunRows)
    llm: LlmReplies = msgspec.field(default_factory=LlmReplies)
    erasure_rules: list[ErasureRule] = []
    last_erasure: int = 0
    """Its position. Whatever was built from the log before it may hold the erased text."""
    last_update: UpdateCompleted | None = None
    last_published_update: UpdateCompleted | None = None
    """The last with new commits: one that only private chats caused may not show."""
    unread: dict[str, int] = {}
    """How many events of each type are from a newer release, and so not folded."""

    @property
    def sources_version(self) -> object:
        """Changes with the commits and the chats that count."""
        return self.history.content.total, self.sessions.content.total

    def checkout(self, name: str) -> Checkout:
        return self.checkouts.get(name) or Checkout(present=False)

    def counts(self, checkout: str = "") -> Counts:
        return Counts(
            events=self.position,
            commits=self.history.total,
            sessions=self.sessions.total,
            user_turns=self.sessions.user_turns,
            files=len(self.checkout(checkout).files),
            symbols=self.code.of(checkout).symbols,
            entities=self.knowledge.whole.entities,
            relations=self.knowledge.whole.relations,
        )

    def digests(self, checkout: str = "") -> Digests:
        return Digests(
            history=self.history.digest(),
            sessions=self.sessions.content.hex(),
            code=self.checkout(checkout).content.hex(self.code.of(checkout).content.total),
            knowledge=self.knowledge.whole.content.hex(),
            shared=self.knowledge.shared.content.hex(),
        )

    def fold(self, record: Record, event: Event | None) -> None:
        """Take in the next record. `event` is its decoded body, or None if that is unreadable."""
        self.position, self.chain = record.position, record.chain
        if not (folds := _FOLDS.get(type(event))):
            self.unread[record.type] = self.unread.get(record.type, 0) + 1
        for field, fold in folds or ():
            fold(getattr(self, field) if field else self, event, record)

    def fold_checkout(self, event: CheckoutChanged, record: Record) -> None:
        checkout = self.checkouts.setdefault(event.checkout, Checkout())
        self.history.move_tip(checkout.head, event.head, record.position)
        checkout.fold_change(event, record)

    def fold_vanishing(self, event: CheckoutVanished, record: Record) -> None:
        files = dict.fromkeys(self.checkout(event.checkout).files)
        self.fold_checkout(CheckoutChanged(event.checkout, None, None, files), record)
        self.checkouts[event.checkout].present = False

    def fold_erasure(self, event: TextErased, record: Record) -> None:
        self.erasure_rules += event.rules
        self.last_erasure = record.position

    def fold_update(self, event: UpdateCompleted, record: Record) -> None:
        self.last_update = event
        if event.commits:
            self.last_published_update = event

    def fold_repair(self, event: EventLost | LogRepaired, record: Record) -> None:
        """They change nothing, and are only for whoever reads the log."""


def _folds_by_type() -> dict[type, list[tuple[str, Callable[..., None]]]]:
    """Each with the name of the field that it is a method of."""
    found: dict[type, list[tuple[str, Callable[..., None]]]] = {}
    for field, owner in {"": State, **State.__annotations__}.items():
        for fold in (getattr(owner, name) for name in dir(owner) if name.startswith("fold_")):
            taken = fold.__annotations__["event"]
            for kind in typing.get_args(taken) or (taken,):
                found.setdefault(kind, []).append((field, fold))
    return found


_FOLDS = _folds_by_type()
