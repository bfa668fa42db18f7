"""The log and its fold, kept in step. Every write in the daemon goes through here."""

import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from loregraph import __version__
from loregraph.daemon.core.locks import ReadWriteLock
from loregraph.daemon.core.log_head import LogHead
from loregraph.daemon.core.log_swap import refuse_half_repaired
from loregraph.events.log.chain import GENESIS, Record
from loregraph.events.log.database import LOG_FORMAT, damaged
from loregraph.events.log.drafts import Draft, draft, without_secrets
from loregraph.events.log.erased_fragments import FragmentEraser
from loregraph.events.log.erasure import Eraser
from loregraph.events.log.growth import growth
from loregraph.events.log.migration import migrate
from loregraph.events.log.reader import EventFilter, LogReader
from loregraph.events.log.writer import LogWriter, create_log
from loregraph.events.secrets import mask_secrets
from loregraph.events.support.errors import LoregraphError, explain
from loregraph.events.support.files import signature, write_atomically
from loregraph.events.support.ordering import ordered_json
from loregraph.events.support.paths import Store
from loregraph.events.types.authored import EntityEdited, ErasureRule, TextErased
from loregraph.events.types.base import Event, type_of
from loregraph.events.types.lessons import blanked
from loregraph.events.types.observed import TurnGrew, TurnSeen
from loregraph.projections.audit import BrokenChain, advance
from loregraph.projections.snapshot import load_snapshot, read_snapshot, sealed, snapshot_pieces
from loregraph.projections.snapshot_file import SNAPSHOT_NAME
from loregraph.projections.state import State

logger = logging.getLogger(__name__)

E = TypeVar("E", bound=Event)

_SMALL_TURN_BYTES = 1000
# Queries are let in between the slices of a large transaction.
_EVENTS_A_FOLD = 200


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def _refuse_to_lose_knowledge(store: Store) -> None:
    """A new log's snapshot would replace the last copy of what git cannot give back."""
    state = read_snapshot(store.cache / SNAPSHOT_NAME) if LogHead(store).read() else None
    rows = state.knowledge.edits.values() if state else ()
    if state and (state.erasure_rules or any(row.unconditional for row in rows)):
        raise damaged(f"{store.log} is gone, but its snapshot holds private knowledge or erasures.")


def _try_to_migrate(store: Store) -> str | None:
    try:
        if migrate(store.log):
            logger.info("Migrated the log to format %d", LOG_FORMAT)
    except (LoregraphError, OSError) as error:
        logger.warning("The log was not migrated: %s", error)
        return explain(error).message
    return None


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store
        refuse_half_repaired(store)
        self._head = LogHead(store)
        if not store.log.exists():
            _refuse_to_lose_knowledge(store)
            self._head.forget()
            create_log(store.log)
        self._writing = threading.Lock()
        with LogReader(store.log) as log:
            self._head.check(log)
        self.unmigrated = _try_to_migrate(store)
        """Why the log is still in an older format."""
        self.log = LogReader(store.log)
        self._lock = ReadWriteLock()
        self.reading = self._lock.reading
        """Hold this to read `state`, except for a part that only the calling source changes."""
        self.changing = self._lock.writing
        """Hold this, for a moment only, to change what queries read."""
        self.damage: str | None = None
        """What the last `verify` found wrong."""
        self._inode = store.log.stat().st_ino
        self.on_append: list[Callable[[], object]] = []
        self._handing_over = threading.Lock()
        self._just_appended: deque[list[tuple[Record, Event | None]]] = deque(maxlen=3)
        saved = load_snapshot(store.cache / SNAPSHOT_NAME, self.log) or State()
        self._saved_position = saved.position
        self.state = advance(saved, self.log)
        self.position = self.state.position
        """That of the last transaction that is folded whole."""
        # Only now, as a writer folds the WAL into the log when it closes, damaged or not.
        self._writer = LogWriter(store.log)
        self._head.note(self.log, self.state)
        self._eraser = Eraser(self.state.erasure_rules)
        self._mask_secrets_after(self._saved_position)
        self.scrubbed = self._saved_position
        """Our other files hold nothing that was erased up to this position."""
        if self.may_have_leftovers:
            self._finish_erasure()
        logger.info("Loaded %d events, %d from a snapshot", saved.position, self._saved_position)

    def append(self, events: Iterable[Event | Draft]) -> list[Record]:
        """Record the events as one durable transaction, and fold those that were new."""
        drafts = [event if isinstance(event, Draft) else draft(event) for event in events]
        if not drafts:
            return []
        with self._writing:
            if self._eraser:
                drafts = [self._without_erased(drafted) for drafted in drafts]
            records = self._writer.append(drafts, now_ms())
            # Folding what was stored, not what was passed, is what makes a replay agree.
            decoded = [(record, self.log.event(record)) for record in records]
            for start in range(0, len(decoded), _EVENTS_A_FOLD):
                with self.changing():
                    for record, event in decoded[start : start + _EVENTS_A_FOLD]:
                        self.state.fold(record, event)
            if records:
                with self._handing_over:
                    self._just_appended.append(decoded)
                    self.position = self.state.position
                self._head.note(self.log, self.state)
        for listener in self.on_append if records else ():
            listener()
        return records

    def take_after(self, position: int) -> list[tuple[Record, Event | None]]:
        """Some of the next events, for the indexer: from memory while it keeps up."""
        with self._handing_over:
            newest = self.position
            while self._just_appended and self._just_appended[0][0][0].position <= position + 1:
                batch = self._just_appended.popleft()
                if batch[0][0].position == position + 1:
                    return batch
            if self._just_appended:
                newest = self._just_appended[0][0][0].position - 1
        return [(record, self.log.event(record)) for record in self.log.page(position, newest)]

    def events_of(self, kind: type[E]) -> Iterator[E]:
        """All of that type, in order."""
        events = (record.event() for record in self.log.read(only=EventFilter([type_of(kind)])))
        return (event for event in events if isinstance(event, kind))

    def events_at(self, positions: Sequence[int], kind: type[E]) -> list[E]:
        """In the order of `positions`, without any that is of another type."""
        found = self.log.events_at(positions)
        return [event for position in positions if isinstance(event := found[position], kind)]

    def as_stored(self, text: str) -> str:
        """How the log spells a name. Compare by this, or a masked name would never match."""
        return self._eraser.mask_text(mask_secrets(text))

    def edit_as_stored(self, edit: EntityEdited) -> EntityEdited:
        masked = self._without_erased(draft(edit)).event() if self._eraser else edit
        return masked if isinstance(masked, EntityEdited) else edit

    def as_growth(self, turn: Draft, position: int) -> Draft:
        """The turn as what it adds to the one at `position`, if that is much the smaller."""
        if len(turn.body) < _SMALL_TURN_BYTES:
            return turn
        base, whole = self.log.event_at(position), self._without_erased(turn).event()
        if not (isinstance(base, TurnSeen) and isinstance(whole, TurnSeen)):
            return turn
        body = ordered_json(growth(position, base, whole))
        is_smaller = 2 * len(body) < len(turn.body)
        return replace(turn, type=type_of(TurnGrew), body=body) if is_smaller else turn

    def origin(self) -> str:
        """This clone's name in stamps. The first event's salt makes it random."""
        return (self.log.chain_at(1) or GENESIS)[:6].hex()

    def erase(
        self,
        text: str,
        rules: tuple[ErasureRule, ...],
        author: str,
        on_progress: Callable[[int, int], None],
    ) -> list[int]:
        """Mask a text in every event, and in all later ones. Returns the positions that held it."""

        def records() -> Iterator[Record]:
            for record in self.log.read():
                if record.position % 1000 == 0:
                    on_progress(record.position, self.state.position)
                yield record

        with self._writing:
            bodies = _masked_bodies(self.log, records(), FragmentEraser(text, rules).mask)
            self._replace(bodies, rules, Eraser(rules).mask_text(self.as_stored(author)))
            self._finish_erasure()
        for listener in self.on_append:
            listener()
        return list(bodies)

    def _mask_secrets_after(self, position: int) -> None:
        """A release that knew fewer secrets may have written what our snapshot does not cover."""
        if bodies := _masked_bodies(self.log, self.log.read(position), without_secrets):
            self._replace(bodies, (), f"loregraph {__version__}")

    def _replace(
        self, bodies: dict[int, bytes], rules: tuple[ErasureRule, ...], author: str
    ) -> None:
        hashes = tuple((position, sha256(body).hexdigest()) for position, body in bodies.items())
        self._delete_snapshots()
        self._writer.erase(bodies, draft(TextErased(rules, hashes, author)), now_ms())
        self.log.forget_turns()
        state = advance(State(), self.log)
        with self.changing(), self._handing_over:
            self.state, self._eraser = state, Eraser(state.erasure_rules)
            self.position = state.position
            self._just_appended.clear()
            # A reader may have been putting an old turn together as the bodies were replaced.
            self.log.forget_turns()
        self._head.note(self.log, state)

    @property
    def may_have_leftovers(self) -> bool:
        """Bodies were masked, and other files may still hold what they did."""
        return self.state.last_erasure > self.scrubbed

    def check_not_erased_since(self, last_erasure: int) -> None:
        """For work that began under that erasure's rules, before it is shown or kept."""
        if self.state.last_erasure != last_erasure:
            raise LoregraphError("changed", "Text was erased meanwhile. Ask again.")

    def is_in_place(self) -> bool:
        """False once the log's file was deleted or replaced; appends would go nowhere."""
        return (found := signature(self._store.log)) is not None and found[0] == self._inode

    def _without_erased(self, drafted: Draft) -> Draft:
        # A growth is cut from a turn that was masked whole.
        if not self._eraser or drafted.type == type_of(TurnGrew):
            return drafted
        # The id stays, so that seeing the same thing again still appends nothing.
        return replace(drafted, body=self._eraser.mask_body(drafted.body, drafted.event()))

    def _finish_erasure(self) -> None:
        """Also run at a start, in case the daemon died before it got this far."""
        self._delete_snapshots()
        self._writer.scrub()

    def _delete_snapshots(self) -> None:
        for file in self._store.cache.glob(f"*{SNAPSHOT_NAME}*"):
            file.unlink()
        self._saved_position = 0

    @property
    def unsaved_events(self) -> int:
        """0 while files are to be scrubbed: a snapshot tells the next start that they were."""
        return 0 if self.may_have_leftovers else self.position - self._saved_position

    def save_snapshot(self) -> bool:
        """False if it gave way to a write, for which a query may be waiting."""
        with self.reading():
            position, pieces = self.state.position, snapshot_pieces(self.state)
            content = sealed(itertools.takewhile(lambda _: not self._lock.is_wanted, pieces))
            # A writer that has come is still waiting, as this lock is held.
            if self._lock.is_wanted:
                return False
        self._store.cache.mkdir(exist_ok=True)
        write_atomically(self._store.cache / SNAPSHOT_NAME, content)
        self._saved_position = position
        return True

    def shrink(self) -> None:
        with self._writing:
            self._writer.shrink()

    def close(self) -> None:
        # The writer goes last, as only it can fold the WAL into the log's one file.
        self.log.close()
        with self._writing:
            self._writer.close()


def _masked_bodies(
    log: LogReader, records: Iterable[Record], mask: Callable[[Any], Any]
) -> dict[int, bytes]:
    """By position, those that `mask` changes. It is given events, and returns them masked."""
    bodies: dict[int, bytes] = {}
    masked_ids: set[str] = set()
    for record in records:
        if (stored := record.event()) is None and not record.is_intact():
            raise BrokenChain(log, record.position, "its body does not match its hash")
        whole = log.event(record) if isinstance(stored, TurnGrew) else None
        value = whole or stored or msgspec.json.decode(record.body)
        masked = mask(value)
        if masked != value:
            masked_ids.add(record.id)
        if isinstance(stored, TurnGrew) and value != stored:
            # The text may lie across two saves, so the turn is masked whole and cut anew.
            if masked != value or stored.base in bodies:
                base = mask(log.event_at(stored.base))
                bodies[record.position] = ordered_json(growth(stored.base, base, masked))
        elif (blank := blanked(stored, masked_ids)) or masked != value:
            bodies[record.position] = blank or ordered_json(masked)
        # Masking a tampered body would make it verify.
        if record.position in bodies and not record.is_intact():
            raise BrokenChain(log, record.position, "its body does not match its hash")
    return bodies
