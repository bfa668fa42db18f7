"""Entities as some chosen edits make them: all, the shared ones, or those of a moment past."""

import functools
from collections.abc import Callable, Container, Mapping

from loregraph.events.types import registers
from loregraph.projections.knowledge.merge import Entity, Stamped, merge
from loregraph.projections.knowledge.rows import EditRow, EntityRow, Standing

Chooser = Callable[[str, EditRow], bool]


def all_now(_: str, row: EditRow) -> bool:
    return row.counts


def shared_now(_: str, row: EditRow) -> bool:
    return row.counts and not row.private


class Lens:
    """Remembers what it merged, so it is good only until the next fold."""

    def __init__(
        self,
        entities: Mapping[str, EntityRow],
        edits: Mapping[str, EditRow],
        chosen: Chooser,
        unsettled: Container[str] = (),
    ) -> None:
        """`unsettled` are the entities whose summaries the fold has yet to renew."""
        self._unsettled = unsettled
        self._entities, self._edits, self._chosen = entities, edits, chosen
        self._merged: dict[str, Entity] = {}

    @functools.cached_property
    def shared(self) -> "Lens":
        """The same, without the private edits."""
        chosen = self._chosen
        public = shared_now if chosen is all_now else lambda i, r: not r.private and chosen(i, r)
        return Lens(self._entities, self._edits, public, self._unsettled)

    def rows(self, key: str) -> list[EditRow]:
        row = self._entities.get(key)
        found = ((edit_id, self._edits[edit_id]) for edit_id in (row.edits if row else ()))
        return [edit for edit_id, edit in found if self._chosen(edit_id, edit)]

    def entity(self, key: str) -> Entity:
        if (entity := self._merged.get(key)) is None:
            entity = self._merged[key] = merge(key, (row.edit for row in self.rows(key)))
        return entity

    def standing(self, key: str) -> Standing:
        """The summary has it for the present, which spares merging each relation's far end."""
        row = self._entities.get(key)
        if row and key not in self._unsettled and self._chosen in (all_now, shared_now):
            summary = row.whole if self._chosen is all_now else row.shared
            return summary.standing or (None, 0, key)
        entity = self.entity(key)
        return (entity.alive, entity.reset_ms, entity.name)

    def admits(self, relation: Stamped) -> bool:
        """Whether a relation stands, as far as the entity that it points to is concerned."""
        alive, reset_ms, _ = self.standing(registers.relation_target(relation.write.key))
        return alive is not False and relation.edit.ms >= reset_ms

    def outgoing(self, key: str) -> list[Stamped]:
        return [
            relation
            for relation in self.entity(key).each(registers.RELATION)
            if self.admits(relation)
        ]

    def incoming(self, key: str) -> list[Stamped]:
        return [found for found in self._aimed_at(key) if self.admits(found)]

    def newest_incoming_ms(self, key: str) -> int:
        return max((found.edit.ms for found in self._aimed_at(key)), default=0)

    def _aimed_at(self, key: str) -> list[Stamped]:
        row = self._entities.get(key)
        return [
            relation
            for source in sorted(row.sources if row else ())
            for relation in self.entity(source).each(registers.RELATION)
            if registers.relation_target(relation.write.key) == key
        ]

    def content(self, key: str) -> list[Stamped]:
        """All that the entity shows: its values, then its relations that stand."""
        shown = self.entity(key).shown.values()
        return [
            found for found in shown if found.write.field != registers.RELATION
        ] + self.outgoing(key)

    def ends(self, relation: Stamped) -> tuple[str, str]:
        """The names of a relation's ends, as their entities spell them."""
        keys = {"from": relation.edit.key, "to": registers.relation_target(relation.write.key)}
        source, target = (
            name if alive else relation.write.value.get(end, key)
            for end, key in keys.items()
            for alive, _, name in [self.standing(key)]
        )
        return source, target
