"""Entities as some chosen edits make them: all, the shared ones, or those of a moment past."""

import functools
from collections.abc import Callable, Container, Iterable, Mapping

from loregraph.events.types import registers
from loregraph.projections.knowledge.merge import Entity, Slot, Stamped, merge
from loregraph.projections.knowledge.rows import EditRow, EntityRow, Standing

Chooser = Callable[[str, EditRow], bool]

# Teammates have these if they have any spelling of them.
_KEYED_BY_WORDS = (registers.NAME, registers.OBSERVATION)


def all_now(_: str, row: EditRow) -> bool:
    return row.counts


def shared_now(_: str, row: EditRow) -> bool:
    return row.counts and not row.private


def shared_but(hidden: Container[str]) -> Chooser:
    return lambda edit_id, row: edit_id not in hidden and shared_now(edit_id, row)


class MergedEntities:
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
    def shared(self) -> "MergedEntities":
        """The same, without the private edits."""
        chosen = self._chosen
        public = shared_now if chosen is all_now else lambda i, r: not r.private and chosen(i, r)
        return MergedEntities(self._entities, self._edits, public, self._unsettled)

    def rows(self, key: str) -> list[EditRow]:
        row = self._entities.get(key)
        found = ((edit_id, self._edits[edit_id]) for edit_id in (row.edits if row else ()))
        return [edit for edit_id, edit in found if self._chosen(edit_id, edit)]

    def entity(self, key: str) -> Entity:
        if (entity := self._merged.get(key)) is None:
            entity = self._merged[key] = merge(key, (row.edit for row in self.rows(key)))
        return entity

    def living(self, keys: Iterable[str]) -> list[Entity]:
        return [entity for entity in map(self.entity, keys) if entity.alive]

    def bodies(self, key: str) -> tuple[bytes, ...]:
        """Its edits, encoded: a cache's key that holds for any view, and after an erasure."""
        return tuple(row.body for row in self.rows(key))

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
        alive, reset_ms, _ = self.standing(relation.target)
        return alive is not False and relation.edit.ms >= reset_ms

    def outgoing(self, key: str) -> list[Stamped]:
        return list(filter(self.admits, self.entity(key).each(registers.RELATION)))

    def incoming(self, key: str) -> list[Stamped]:
        return list(filter(self.admits, self._aimed_at(key)))

    def newest_incoming_ms(self, key: str) -> int:
        return max((found.edit.ms for found in self._aimed_at(key)), default=0)

    def _aimed_at(self, key: str) -> list[Stamped]:
        row = self._entities.get(key)
        return [
            relation
            for source in sorted(row.sources if row else ())
            for relation in self.entity(source).each(registers.RELATION)
            if relation.target == key
        ]

    def content(self, key: str) -> list[Stamped]:
        """All that the entity shows: its values, then its relations that stand."""
        shown = self.entity(key).shown.values()
        values = [found for found in shown if found.write.field != registers.RELATION]
        return values + self.outgoing(key)

    def ends(self, relation: Stamped) -> tuple[str, str]:
        """The names of a relation's ends, as their entities spell them."""

        def name_of(end: str, key: str) -> str:
            alive, _, name = self.standing(key)
            return name if alive else relation.write.value.get(end, key)

        return name_of("from", relation.edit.key), name_of("to", relation.target)

    def is_private(self, found: Stamped) -> bool:
        """Whether only this clone has it. A private edit may repeat a value that is shared."""
        if not found.edit.private:
            return False
        if (public := self.shared.entity(found.edit.key).shown.get(found.write.slot)) is None:
            return True
        if found.write.field == registers.RELATION:
            return not self.shared.admits(public)
        return found.write.field not in _KEYED_BY_WORDS and public.write.hash != found.write.hash

    def is_private_entity(self, key: str) -> bool:
        return bool(self.entity(key).alive) and not self.shared.entity(key).alive

    def private_slots(self, key: str) -> set[Slot]:
        """Of a private entity, all that it shows."""
        return {slot for slot, found in self.entity(key).shown.items() if self.is_private(found)}
