"""Entities and relations in pages, and how many there are of each type."""

from collections import Counter

import msgspec

from loregraph.events.replies import Relation
from loregraph.events.requests.base import several
from loregraph.events.requests.viewer import ListEntities, ListRelations
from loregraph.events.support.dates import iso_or_none
from loregraph.events.types import registers
from loregraph.events.types.registers import key_of
from loregraph.events.viewer_replies import Census, Entities, ListedEntity, Relations
from loregraph.projections.queries.knowledge.entities import describe, relations_of
from loregraph.projections.queries.knowledge.overviews import EntityOverview, overviews
from loregraph.projections.view import View


def list_entities(view: View, asked: ListEntities, span_ms: tuple[int, int]) -> Entities:
    types, text = set(map(key_of, several(asked.type))), key_of(asked.text)

    def passes(one: EntityOverview) -> bool:
        fits = asked.source in (None, one.source) and one.confidence >= asked.min_confidence
        fits = fits and (not types or key_of(one.type) in types)
        return fits and span_ms[0] <= one.updated_ms <= span_ms[1] and _says(view, one.key, text)

    def order(one: EntityOverview) -> tuple[float, str]:
        numbers = {"updated": one.updated_ms, "created": one.created_ms, "name": 0}
        rated = {"confidence": one.confidence, "significance": one.significance or 0}
        return (numbers | rated)[asked.sort], one.key

    found = sorted(filter(passes, overviews(view)), key=order, reverse=not asked.ascending)
    page = [
        ListedEntity(
            **msgspec.structs.asdict(describe(view, one.key)),
            id=one.id,
            source=one.source,
            confidence=one.confidence,
            created=iso_or_none(one.created_ms or None),
        )
        for one in found[asked.offset : asked.offset + asked.limit]
    ]
    is_cut = asked.offset + len(page) < len(found)
    return Entities(entities=page, total=len(found), truncated=is_cut)


def list_relations(view: View, asked: ListRelations) -> Relations:
    end = None if asked.entity is None else key_of(asked.entity.removeprefix("entity:"))
    found = [
        relation
        for relation in _relations(view)
        if end in (None, key_of(relation.source), key_of(relation.target))
        if asked.type is None or key_of(asked.type) == key_of(relation.type)
    ]
    page = found[: asked.limit]
    return Relations(relations=page, total=len(found), truncated=len(page) < len(found))


def census(view: View) -> Census:
    found = list(overviews(view))
    kinds = Counter((one.source, one.type) for one in found)
    return Census(
        entities=[(*kind, count) for kind, count in sorted(kinds.items())],
        relations=dict(sorted(Counter(relation.type for relation in _relations(view)).items())),
        updated=iso_or_none(max((one.updated_ms for one in found), default=0) or None),
    )


def _relations(view: View) -> list[Relation]:
    merged, rows = view.knowledge, view.state.knowledge.entities
    sources = sorted({source for row in rows.values() for source in row.sources})
    return relations_of(merged, (found for key in sources for found in merged.outgoing(key)))


def _says(view: View, key: str, text: str) -> bool:
    if text in key:
        return True
    said = view.knowledge.entity(key).each(registers.OBSERVATION)
    return any(text in key_of(found.text) for found in said)
