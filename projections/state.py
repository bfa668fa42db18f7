"""The fold of the whole log."""

import msgspec

from loregraph.events.log.chain import GENESIS, Record
from loregraph.events.replies import Counts, Digests
from loregraph.events.types import authored, derived, lessons, links, llm, observed, runs
from loregraph.events.types.base import Event
from loregraph.projections.chats.links import Links
from loregraph.projections.chats.sessions import Sessions
from loregraph.projections.code.indexed import Code
from loregraph.projections.git.checkouts import Checkout
from loregraph.projections.git.history import History
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.lessons.fold import Lessons
from loregraph.projections.runs.fold import Runs
from loregraph.projections.runs.llm_replies import Replies

# Raise this when a fold or its structs change, or more secrets are recognised: snapshots with
# another number are replayed, and what a replay reads is masked again.
PROJECTION_VERSION = 11


class State(msgspec.Struct):
    position: int = 0
    chain: bytes = GENESIS
    history: History = msgspec.field(default_factory=History)
    checkouts: dict[str, Checkout] = {}
    sessions: Sessions = msgspec.field(default_factory=Sessions)
    knowledge: Knowledge = msgspec.field(default_factory=Knowledge)
    code: Code = msgspec.field(default_factory=Code)
    lessons: Lessons = msgspec.field(default_factory=Lessons)
    links: Links = msgspec.field(default_factory=Links)
    runs: Runs = msgspec.field(default_factory=Runs)
    llm: Replies = msgspec.field(default_factory=Replies)
    erasure_rules: list[authored.ErasureRule] = []
    last_erasure: int = 0
    """Its position. Whatever was built from the log before it may hold the erased text."""
    last_update: derived.UpdateCompleted | None = None
    last_published_update: derived.UpdateCompleted | None = None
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
        match event:
            case observed.CommitSeen():
                self.history.fold_commit(event, record.position)
            case observed.TurnSeen():
                self.sessions.fold_turn(event, record.id, record.position)
                self.links.fold_turn(event, record.id)
            case observed.RefMoved():
                self.history.fold_ref(event, record.id, record.position)
            case observed.IdentitiesMapped():
                self.history.fold_identities(event, record.id)
            case observed.CheckoutChanged():
                checkout = self.checkouts.setdefault(event.checkout, Checkout())
                self.history.move_tip(checkout.head, event.head, record.position)
                checkout.fold_change(event, record.id, record.position)
            case observed.CheckoutVanished():
                checkout = self.checkouts.setdefault(event.checkout, Checkout())
                self.history.move_tip(checkout.head, None, record.position)
                checkout.fold_vanishing(event.checkout, record.id, record.position)
            case observed.TranscriptRead():
                self.sessions.fold_read(event, record.id, record.position)
            case observed.TranscriptVanished():
                self.sessions.fold_vanishing(event, record.id, record.position)
            case observed.TranscriptKept():
                self.sessions.fold_kept(event, record.id)
            case authored.ChatForgotten():
                self.sessions.forgotten.append(event)
            case authored.EntityEdited():
                self.knowledge.fold_edit(event, record)
            case authored.ChangesKept():
                self.knowledge.fold_kept(event, record.position)
            case observed.ChangesRead():
                self.knowledge.fold_read(event, record.position)
            case observed.ChangesHeard():
                self.knowledge.fold_heard(event, record.id)
            case observed.ChangesMoved():
                self.knowledge.fold_moved(event, record.id, record.position)
            case authored.TextErased():
                self.erasure_rules += event.rules
                self.last_erasure = record.position
            case derived.BlobParsed():
                self.code.fold_parsed(event, record.id, record.position)
            case derived.CodeIndexed():
                self.code.fold_indexed(event, record.id, record.position)
            case observed.ForeignGraphRead():
                self.code.foreign[event.source] = (record.position, record.id, event.hash)
            case derived.UpdateCompleted():
                self.last_update = event
                if event.commits:
                    self.last_published_update = event
            case llm.LlmReplied():
                self.llm.fold(event, record.position)
            case runs.FindingsKept():
                self.knowledge.fold_found(event, record.position)
                self.runs.fold_kept(event)
            case Event() if isinstance(event, runs.RUN_EVENTS):
                self.runs.fold(event, record.position)
            case Event() if isinstance(event, lessons.EVENTS):
                self.lessons.fold(event, record)
            case Event() if isinstance(event, links.EVENTS):
                self.links.fold(event, record)
            case observed.EventLost() | observed.LogRepaired():
                pass
            case _:
                self.unread[record.type] = self.unread.get(record.type, 0) + 1
