"""One entity as `show` gives it, and every write to it as `history` does."""

import contextlib
from collections.abc import Iterable
from typing import Any

import msgspec

from loregraph.events import replies
from loregraph.events.support.dates import DAY_MS, iso, iso_or_none
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited, Write
from loregraph.events.types.registers import key_of
from loregraph.events.types.values import Evidence
from loregraph.projections.knowledge.authoring import no_entity
from loregraph.projections.knowledge.merge import Entity, Identity, Stamped, stamped
from loregraph.projections.knowledge.merged_entities import MergedEntities
from loregraph.projections.queries.knowledge.staleness import present_places, stale_reasons
from loregraph.projections.support.periods import counted_at
from loregraph.projections.view import View

# An edit with no time is at 0, and each one that supersedes it a moment later.
_UNDATED_MS = DAY_MS
_UNREAD = (*registers.BOOKKEEPING, registers.NAME, registers.ANCHOR)


def show(view: View, name: str) -> replies.Shown:
    entity = view.knowledge.entity(key_of(name))
    if entity.alive is False:
        raise no_entity(name, "It was forgotten; `loregraph history` says when and by whom.")
    if not entity.alive:
        raise no_entity(name)
    return replies.Shown(entity=describe(view, entity.key))


def describe(view: View, key: str) -> replies.Entity:
    merged = view.knowledge
    entity, shared = merged.entity(key), merged.shared.entity(key)
    related = {(r.edit.key, r.write.key): r for r in (*merged.outgoing(key), *merged.incoming(key))}
    extras = {found.write.key: found.write.value["is"] for found in entity.each(registers.EXTRA)}
    about, reasons = present_places(view, entity), stale_reasons(view, entity)
    hidden = list(filter(merged.is_private, entity.shown.values()))
    public_about = present_places(view, shared) if hidden else about
    return replies.Entity(
        name=entity.name,
        type=entity.type,
        observations=_observations(entity.shown.values()),
        significance=entity.significance,
        tags=entity.tags,
        about=about,
        relations=relations_of(merged, related.values()),
        evidence=evidence_of(entity),
        private=not shared.alive,
        updated=iso_or_none(updated_ms(entity)),
        fields=extras,
        stale=bool(reasons),
        stale_because=reasons,
        confirmed=iso_or_none(entity.confirmed_ms),
        private_observations=_observations(hidden),
        private_tags=[tag for tag in entity.tags if tag not in shared.tags],
        private_about=[place for place in about if place not in public_about],
        private_relations=relations_of(merged, filter(merged.is_private, related.values())),
        private_evidence=_cited(hidden),
        private_fields=[
            found.write.key or found.write.field
            for found in hidden
            if found.write.field in (registers.TYPE, registers.SIGNIFICANCE, registers.EXTRA)
        ],
    )


def relations_of(merged: MergedEntities, found: Iterable[Stamped]) -> list[replies.Relation]:
    return [
        replies.Relation(*merged.ends(r), registers.relation_type(r.write.value)) for r in found
    ]


def _observations(shown: Iterable[Stamped]) -> list[str]:
    return [found.text for found in shown if found.write.field == registers.OBSERVATION]


def updated_ms(entity: Entity) -> int | None:
    return entity.changed_ms if entity.changed_ms >= _UNDATED_MS else None


def evidence_of(entity: Entity) -> list[Evidence]:
    authors = dict.fromkeys(found.edit.author for found in entity.shown.values())
    return [*_cited(entity.shown.values()), *(Evidence(author=name) for name in authors)]


def _cited(shown: Iterable[Stamped]) -> list[Evidence]:
    cited = []
    for found in shown:
        if found.write.field == registers.EVIDENCE:
            # An item in a shape that a later release gave it is kept, but not shown.
            with contextlib.suppress(msgspec.ValidationError):
                cited.append(msgspec.convert(found.write.value, Evidence))
    return cited


def published(view: View, edits: Iterable[EntityEdited]) -> list[replies.Published]:
    """What teammates would read in these edits."""
    found = []
    for edit in (one for one in edits if not one.private):
        names = (item.value for item in edit.writes if item.field == registers.NAME)
        values = [_named(item) for item in edit.writes if item.field not in _UNREAD]
        told = [pair for pair in values if pair[0] != registers.STANDS_FOR]
        found.append(replies.Published(next(names, view.knowledge.entity(edit.key).name), told))
    return found


def _named(write: Write) -> tuple[str, Any]:
    """An extra goes by its own name."""
    is_extra = write.field == registers.EXTRA and write.value is not None
    return (write.key, write.value["is"]) if is_extra else (write.field, write.value)


def history(view: View, name: str, limit: int) -> replies.History:
    key, knowledge = key_of(name), view.state.knowledge
    entity = view.knowledge.entity(key)
    edit_ids = knowledge.entities[key].edits if key and key in knowledge.entities else []
    rows = [row for edit_id in edit_ids if view.knew(edit_id, row := knowledge.edits[edit_id])]
    if not rows:
        raise no_entity(name)
    listed: dict[Identity, replies.Written] = {}
    texts = {}
    for row in sorted(rows, key=lambda row: (row.ms, row.position)):
        counts = counted_at(row.periods, view.at)
        for found in stamped(row.edit):
            former = listed.get(found.identity)
            if found.write.value is not None:
                texts[found.write.slot] = found.write.value
            if former is None or (counts and not former.counts):
                removed = texts.get(found.write.slot) if found.write.value is None else None
                listed[found.identity] = _written(entity, found, row.position, counts, removed)
    writes = [one for identity, one in listed.items() if identity[0] != registers.SEQUENCE]
    return replies.History(writes=writes[-limit:], truncated=len(writes) > limit)


def _written(
    entity: Entity, found: Stamped, position: int, counts: bool, removed: Any
) -> replies.Written:
    write, edit = found.write, found.edit
    winner = entity.winners.get(write.slot)
    won = counts and winner is not None and winner.identity == found.identity
    field, value = _named(write)
    hideable = write.value is not None and write.field not in registers.BOOKKEEPING
    return replies.Written(
        field=field,
        value=value,
        removed=removed,
        author=edit.author,
        time=iso(edit.ms),
        origin=edit.origin,
        rank="authored" if edit.rank >= AUTHORED_RANK else "derived",
        visibility=edit.visibility(),
        position=position,
        counts=counts,
        won=won,
        hidden=won and hideable and write.slot not in entity.shown,
    )
