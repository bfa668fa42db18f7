"""The shared knowledge as one file in UKB's shape. Equal knowledge gives equal bytes.

Each record has a line of its own, so git's conflicts fall between records. The stamps come
first, so a file that is cut short never has a value without its stamp.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from loregraph.events.support.dates import iso
from loregraph.events.types import registers
from loregraph.events.types.authored import FOREIGN_ORIGINS
from loregraph.projections.knowledge.change_file import one_line
from loregraph.projections.knowledge.fold import Knowledge, Totals
from loregraph.projections.knowledge.merge import Entity, Slot, Stamped
from loregraph.projections.knowledge.merged_entities import Chooser, MergedEntities, shared_now
from loregraph.projections.knowledge.rows import to_keep

EXPORT_VERSION = 1
STAMPS_KEY = "loregraph"
UKB_NAMES = {
    registers.NAME: "name",
    registers.TYPE: "entityType",
    registers.SIGNIFICANCE: "significance",
    registers.TAGS: "tags",
    registers.ABOUT: "about",
}
METADATA_SLOT = (registers.EXTRA, "metadata")
_TOP_LEVEL = (STAMPS_KEY, "entities", "relations")


class _EntityLines(msgspec.Struct, frozen=True, gc=False):
    """One entity's part of each list; empty where it has none."""

    changed: int
    stamps: bytes
    entity: bytes
    relations: bytes


class ExportRenderer:
    """Keeps each entity's lines, so that a write to a large graph renders only that entity."""

    def __init__(self) -> None:
        self._lines: dict[str, _EntityLines] = {}

    def outdated(self, knowledge: Knowledge) -> list[str]:
        lines = self._lines
        return [
            key
            for key, row in knowledge.entities.items()
            if key not in lines or lines[key].changed != row.changed
        ]

    def refresh(
        self, knowledge: Knowledge, keys: Iterable[str], chosen: Chooser = shared_now
    ) -> None:
        merged = knowledge.merged(chosen)
        for key in keys:
            self._lines[key] = _lines(merged, key, knowledge.entities[key].changed)

    def render(self, heading: dict[str, Any]) -> list[bytes]:
        """In pieces, as joining them would hold a large export in memory twice."""
        ordered = [self._lines[key] for key in sorted(self._lines)]
        return [
            b'{\n  "%b": {"version": %d, "stamps": [' % (STAMPS_KEY.encode(), EXPORT_VERSION),
            *_listed([lines.stamps for lines in ordered if lines.stamps]),
            b']},\n  "entities": [',
            *_listed([lines.entity for lines in ordered if lines.entity]),
            b'],\n  "relations": [',
            *_listed([lines.relations for lines in ordered if lines.relations]),
            b"]",
            *(b",\n  %b: %b" % (one_line(k), one_line(v)) for k, v in sorted(heading.items())),
            b"\n}\n",
        ]


def heading(merged: MergedEntities, totals: Totals, team: str) -> dict[str, Any]:
    """The top-level fields: those of this team's foreign exports, with the totals made true."""
    kept = merged.entity(registers.DOCUMENT_KEY).each(registers.EXTRA)
    fields = {
        name: found.write.value["is"]
        for owner in ("", registers.key_of(team))
        for found in kept
        for of_team, _, name in [found.write.key.partition("\t")]
        if of_team == owner and name not in _TOP_LEVEL
    }
    metadata = dict(found) if isinstance(found := fields.get("metadata"), dict) else {}
    for name, total in (("entity_count", totals.entities), ("relation_count", totals.relations)):
        if name in metadata:
            metadata[name] = total
    metadata.update(team=team, total_entities=totals.entities, total_relations=totals.relations)
    return {**fields, "metadata": metadata}


def render_export(knowledge: Knowledge, team: str, chosen: Chooser = shared_now) -> bytes:
    renderer, merged = ExportRenderer(), knowledge.merged(chosen)
    renderer.refresh(knowledge, knowledge.entities, chosen)
    entities = len(merged.living(knowledge.entities))
    totals = Totals(entities, sum(len(merged.outgoing(key)) for key in knowledge.entities))
    return b"".join(renderer.render(heading(merged, totals, team)))


def _listed(lines: list[bytes]) -> list[bytes]:
    pieces = [b",\n    "] * (2 * len(lines))
    pieces[1::2] = lines
    return [b"\n    ", *pieces[1:], b"\n  "] if lines else []


def _lines(merged: MergedEntities, key: str, changed: int) -> _EntityLines:
    entity = merged.entity(key)
    record, visible = _record(entity) if entity.alive else (None, set())
    relations = []
    for relation in sorted(merged.outgoing(key), key=lambda found: found.write.key):
        value = relation.write.value
        spelled = dict(zip(("from", "to"), merged.ends(relation), strict=True))
        relations.append(one_line({**spelled, **value, **spelled}))
        if spelled.items() <= value.items():
            visible.add(relation.write.slot)
    stamps = _stamps(entity, visible)
    return _EntityLines(
        changed,
        to_keep(one_line({"key": key, "edits": stamps})) if stamps else b"",
        to_keep(one_line(record)) if record else b"",
        b",\n    ".join(relations),
    )


def _record(entity: Entity) -> tuple[dict[str, Any], set[Slot]]:
    """The entity as UKB would write it, and the registers whose values that shows unaltered."""
    record: dict[str, Any] = {"name": entity.name, "entityType": registers.DEFAULT_TYPE}
    record["observations"] = [found.write.value for found in entity.each(registers.OBSERVATION)]
    visible = {slot for slot in entity.shown if slot[0] == registers.OBSERVATION}
    for field, name in UKB_NAMES.items():
        if (field, "") in entity.shown:
            record[name] = entity.value(field)
            visible.add((field, ""))
    for found in sorted(entity.each(registers.EXTRA), key=lambda found: found.write.key):
        if found.write.key not in record:
            record[found.write.key] = found.write.value["is"]
            visible.add(found.write.slot)
    if has_own_times(found.edit.origin for found in entity.winners.values()):
        times = [found.edit.ms for found in entity.shown.values()] or [entity.newest_ms]
        kept = record["metadata"] if isinstance(record.get("metadata"), dict) else {}
        created = {"created_at": iso(min(filter(None, times), default=0))}
        record["metadata"] = {**created, **kept, "last_updated": iso(entity.newest_ms)}
        visible.discard(METADATA_SLOT)
    return record, visible


def has_own_times(origins: Iterable[str]) -> bool:
    """Once we have written to an entity, its `metadata` tells our times and is never read back."""
    return not FOREIGN_ORIGINS.issuperset(origins)


def _stamps(entity: Entity, visible: set[Slot]) -> list[dict[str, Any]]:
    """The winners by stamp. A value stands here only if the records do not show it."""
    edits: dict[tuple[int, int, str, str], list[list[Any]]] = {}
    needed = [found for found in entity.winners.values() if _is_needed(entity, found)]
    needed.sort(key=lambda one: (one.edit.ms, one.edit.origin, one.write.order, one.write.slot))
    for found in needed:
        edit, write = found.edit, found.write
        entry = [write.field, write.key, write.order, write.hash]
        entry += [] if write.slot in visible else [write.value]
        edits.setdefault((edit.rank, edit.ms, edit.origin, edit.author), []).append(entry)
    return [
        {"stamp": [rank, ms, origin], "author": author, "writes": writes}
        for (rank, ms, origin, author), writes in edits.items()
    ]


def _is_needed(entity: Entity, found: Stamped) -> bool:
    """What is forgotten or hidden is left out, but never the write that forgets or hides it."""
    write = found.write
    if write.field == registers.SEQUENCE:
        return bool(entity.alive) and found.edit.ms >= entity.reset_ms
    return write.slot in entity.shown or write.value is None or write.field in registers.BOOKKEEPING
