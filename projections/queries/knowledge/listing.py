"""Entities and relations in pages, and how many there are of each type."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from loregraph.events.graph_replies import Census, Entities, ListedEntity, Relations
from loregraph.events.replies import Relation
from loregraph.events.requests.base import several
from loregraph.events.requests.viewer import ListEntities, ListRelations
from loregraph.events.support.times import iso_or_none
from loregraph.events.types import registers
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.knowledge.entities import describe
from loregraph.projections.queries.knowledge.outline import Outline, outlines
from loregraph.projections.view import View


def list_entities(view: View, asked: ListEntities, span_ms: tuple[int, int]) -> Entities:
    types, text = set(map(key_of, several(asked.type))), key_of(asked.text)

    def passes(one: Outline) -> bool:
        fits = asked.source in (None, one.source) and one.confidence >= asked.min_confidence
        fits = fits and (not types or key_of(one.type) in types)
        return fits and span_ms[0] <= one.updated_ms <= span_ms[1] and _says(view, one, text)

    def order(one: Outline) -> tuple[float, str]:
        numbers = {"updated": one.updated_ms, "created": one.created_ms, "name": 0}
        rated = {"confidence": one.confidence, "significance": one.significance or 0}
        return (numbers | rated)[asked.sort], one.key

    found = sorted(filter(passes, outlines(view)), key=order, reverse=not asked.ascending)
    page = [
        ListedEntity(
            **msgspec.structs.asdict(describe(view, one.key)),
            id=f"entity:{one.key}",
            source=one.source,
            confidence=one.confidence,
            created=iso_or_none(one.created_ms or None),
        )
        for one in found[asked.offset : asked.offset + asked.limit]
    ]
    return Entities(
        entities=page, total=len(found), truncated=asked.offset + len(page) < len(found)
    )


def list_relations(view: View, asked: ListRelations) -> Relations:
    end = None if asked.entity is None else key_of(asked.entity.removeprefix("entity:"))
    found = [
        relation
        for relation in _relations(view)
        if end in (None, key_of(relation.source), key_of(relation.target))
        if asked.type is None or key_of(asked.type) == key_of(relation.type)
    ]
    return Relations(
        relations=found[: asked.limit], total=len(found), truncated=len(found) > asked.limit
    )


def census(view: View) -> Census:
    found = list(outlines(view))
    kinds = Counter((one.source, one.type) for one in found)
    return Census(
        entities=[(*kind, count) for kind, count in sorted(kinds.items())],
        relations=dict(sorted(Counter(relation.type for relation in _relations(view)).items())),
        updated=iso_or_none(max((one.updated_ms for one in found), default=0) or None),
    )


def _relations(view: View) -> Iterator[Relation]:
    lens, rows = view.knowledge, view.state.knowledge.entities
    for key in sorted({source for row in rows.values() for source in row.sources}):
        for found in lens.outgoing(key):
            yield Relation(*lens.ends(found), registers.relation_type(found.write.value))


def _says(view: View, one: Outline, text: str) -> bool:
    if text in one.key:
        return True
    said = view.knowledge.entity(one.key).each(registers.OBSERVATION)
    return any(text in key_of(registers.observation_text(found.write.value)) for found in said)
