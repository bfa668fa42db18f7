"""Which edits count, and what they add up to.

An author's private edit always counts. Any other counts while a batch holds it: a file within
reach, a change of our own that has not landed yet, or a finding of our analysis. A whole export
cannot hold what a reverted change file brought, or a revert would never undo anything.
"""

import sys

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.types import registers
from loregraph.events.types.authored import (
    ANALYSIS_ORIGIN,
    FOREIGN_ORIGINS,
    ChangesKept,
    EntityEdited,
)
from loregraph.events.types.observed import ChangesHeard, ChangesMoved, ChangesRead
from loregraph.events.types.runs import FindingsKept
from loregraph.projections.knowledge.merge import identities
from loregraph.projections.knowledge.merged_entities import (
    Chooser,
    MergedEntities,
    all_now,
    shared_now,
)
from loregraph.projections.knowledge.rows import (
    EditBatch,
    EditRow,
    EntityRow,
    EntitySummary,
    Standing,
    to_keep,
)
from loregraph.projections.support.digest import SetDigest, hash_of
from loregraph.projections.support.periods import periods_after

_REMEMBERED_REQUESTS = 4096


class Totals(msgspec.Struct):
    entities: int = 0
    relations: int = 0
    content: SetDigest = msgspec.field(default_factory=SetDigest)

    def replace(self, old: EntitySummary, new: EntitySummary) -> None:
        self.entities += new.entities - old.entities
        self.relations += new.relations - old.relations
        self.content.shift(int.from_bytes(new.hash) - int.from_bytes(old.hash))


class Knowledge(msgspec.Struct):
    edits: dict[str, EditRow] = {}
    entities: dict[str, EntityRow] = {}
    batches: dict[str, EditBatch] = {}
    """By blob, or by file name for a change of our own."""
    about: dict[str, set[str]] = {}
    """The entities that were ever about each path or symbol."""
    lessons: set[str] = set()
    """The entities that were ever lessons."""
    adopters: dict[str, set[str]] = {}
    """The entities that ever stood for each drawn lesson, rule or chat."""
    found: dict[str, tuple[str, ...]] = {}
    """The edits of each finding that this clone's analysis holds."""
    requests: list[str] = []
    moved_event_id: str | None = None
    heard: dict[str, int] = {}
    """The rank of each change file that the organisation's stream holds, by blob."""
    heard_event_id: str | None = None
    changed: int = 0
    """The position at which any entity was last merged anew."""
    whole: Totals = msgspec.field(default_factory=Totals)
    shared: Totals = msgspec.field(default_factory=Totals)

    def merged(self, chosen: Chooser = all_now) -> MergedEntities:
        return MergedEntities(self.entities, self.edits, chosen)

    def fold_edit(self, event: EntityEdited, record: Record) -> None:
        # Interned, an id or a key is held once however many rows and batches name it.
        edit_id, key = sys.intern(record.id), sys.intern(event.key)
        row = self.edits.setdefault(edit_id, EditRow())
        row.key, row.position, row.body = key, record.position, to_keep(record.body)
        row.ms, row.private = event.ms, event.private
        row.is_analysis = event.origin == ANALYSIS_ORIGIN
        row.unconditional = event.private and not (
            row.is_analysis or event.origin in FOREIGN_ORIGINS
        )
        self._entity(key).edits.append(edit_id)
        for write in event.writes:
            match write.field:
                case registers.RELATION:
                    self._entity(registers.relation_target(write.key)).sources.add(key)
                case registers.TYPE if registers.is_lesson_type(write.value):
                    self.lessons.add(key)
                case registers.EXTRA if write.key == registers.STANDS_FOR and write.value:
                    self.adopters.setdefault(str(write.value["is"]), set()).add(key)
                case registers.ABOUT:
                    for place in write.value or ():
                        for name in (place, place.partition(":")[0]):
                            self.about.setdefault(name, set()).add(key)
        is_held = row.firm_holders or row.export_holders or row.findings
        if row.unconditional or is_held or row.reverts:
            self._remerge({key}, record.position)

    def fold_kept(self, event: ChangesKept, record: Record) -> None:
        if event.request is not None:
            self.requests.append(event.request)
            del self.requests[:-_REMEMBERED_REQUESTS]
        if event.file is not None:
            batch = EditBatch(event.file, event.edits, whole=event.from_export, own=True, held=True)
            self._remerge(self._put(event.file, batch), record.position)

    def fold_found(self, event: FindingsKept, record: Record) -> None:
        touched: set[str] = set()
        for finding, edit_ids in event.held.items():
            for sign, held in ((-1, self.found.pop(finding, ())), (+1, edit_ids)):
                for edit_id in held:
                    row = self.edits.setdefault(edit_id, EditRow())
                    row.findings += sign
                    touched.update([row.key] if row.key is not None else ())
            if edit_ids:
                self.found[finding] = edit_ids
        self._remerge(touched, record.position)

    def fold_read(self, event: ChangesRead, record: Record) -> None:
        batch = self.batches.get(event.blob) or EditBatch(event.path, ())
        batch = msgspec.structs.replace(
            batch, edits=event.edits, whole=event.whole, flawed=event.flawed
        )
        self._remerge(self._put(event.blob, batch), record.position)

    def fold_heard(self, event: ChangesHeard, record: Record) -> None:
        self.heard = {blob: rank for blob, rank in (self.heard | event.ranks).items() if rank}
        self.heard_event_id = record.id

    def fold_moved(self, event: ChangesMoved, record: Record) -> None:
        self.moved_event_id = record.id
        touched: set[str] = set()
        for names, flag, value in (
            (event.reached, "held", True),
            (event.left, "held", False),
            (event.trusted, "trusted", True),
            (event.reverted, "reverted", True),
            (event.restored, "reverted", False),
        ):
            for name in names:
                if batch := self.batches.get(name):
                    touched |= self._put(name, msgspec.structs.replace(batch, **{flag: value}))
        self._remerge(touched, record.position)

    def _entity(self, key: str) -> EntityRow:
        if key not in self.entities:
            self.entities[key] = EntityRow()
        return self.entities[key]

    def _put(self, name: str, batch: EditBatch) -> set[str]:
        """Store a batch in place of its former self. Returns the entities that it may change."""
        former, batch.edits = self.batches.get(name), tuple(map(sys.intern, batch.edits))
        touched = (self._tally(former, -1) if former else set()) | self._tally(batch, +1)
        if batch.own and not batch.held:
            self.batches.pop(name, None)
        else:
            self.batches[name] = batch
        return touched

    def _tally(self, batch: EditBatch, sign: int) -> set[str]:
        touched = set()
        for edit_id in batch.edits if batch.held or batch.reverted else ():
            row = self.edits.get(edit_id) or self.edits.setdefault(edit_id, EditRow())
            row.reverts += sign * batch.reverted
            if batch.whole:
                row.export_holders += sign * batch.held
            else:
                row.firm_holders += sign * batch.held
                row.was_filed = True
            if row.key is not None:
                touched.add(row.key)
        return touched

    def _remerge(self, touched: set[str], position: int) -> None:
        changed = {key for key in touched if self._recount(self.entities[key], position)}
        whole, shared = (
            MergedEntities(self.entities, self.edits, c, changed) for c in (all_now, shared_now)
        )
        affected = set()
        for key in changed:
            row = self.entities[key]
            before = (row.whole.standing, row.shared.standing)
            self._summarise(key, whole, shared, position)
            if row.sources and before != (after := (row.whole.standing, row.shared.standing)):
                # A new spelling shows in the export of their relations, but in no summary.
                for source in row.sources:
                    self.entities[source].changed = position
                if list(map(_bar, before)) != list(map(_bar, after)):
                    affected |= row.sources
        for key in affected - changed:
            self._summarise(key, whole, shared, position)

    def _recount(self, entity: EntityRow, position: int) -> bool:
        """Bring each edit's periods up to date. True if any of them changed."""
        rows = [self.edits[edit_id] for edit_id in entity.edits]
        reverted = {one for row in rows if row.reverts for one in identities(row.edit)}
        changed = False
        for row in rows:
            counts = row.unconditional or row.firm_holders > 0 or row.findings > 0
            if not counts and row.export_holders:
                counts = not reverted or not reverted.issuperset(identities(row.edit))
            changed |= counts != row.counts
            row.periods = periods_after(row.periods, counts, position)
        return changed

    def _summarise(
        self, key: str, whole: MergedEntities, shared: MergedEntities, position: int
    ) -> None:
        row = self.entities[key]
        summary = shared_summary = _summary(key, whole)
        targets = {found.target for found in whole.entity(key).each(registers.RELATION)}
        ends = [self.edits[edit] for end in {key, *targets} for edit in self.entities[end].edits]
        unusual = [edit for edit in ends if edit.private or edit.is_analysis]
        if any(edit.private for edit in unusual):
            shared_summary = _summary(key, shared)
        if any(edit.is_analysis for edit in unusual):
            # Teammates compare this, and one of them may not have run the analysis yet.
            said = self.merged(lambda i, row: shared_now(i, row) and not row.is_analysis)
            shared_summary = msgspec.structs.replace(shared_summary, hash=_summary(key, said).hash)
        self.whole.replace(row.whole, summary)
        self.shared.replace(row.shared, shared_summary)
        row.whole, row.shared = summary, shared_summary
        row.changed = self.changed = position


def _bar(standing: Standing | None) -> int | None:
    """The time before which relations to the entity do not stand. None: not one does."""
    alive, reset_ms, _ = standing or (None, 0, "")
    return None if alive is False else reset_ms


def _summary(key: str, merged: MergedEntities) -> EntitySummary:
    entity, writes = merged.entity(key), [found.write for found in merged.content(key)]
    # The values are hashed, and not their stamps' hashes, so that an erasure shows.
    values = sorted([(w.field, w.key, registers.hash_value(w.value)) for w in writes])
    return EntitySummary(
        entities=int(bool(entity.alive)),
        relations=[write.field for write in writes].count(registers.RELATION),
        hash=hash_of((key, values)).to_bytes(32) if values else b"",
        standing=(entity.alive, entity.reset_ms, entity.name),
    )
