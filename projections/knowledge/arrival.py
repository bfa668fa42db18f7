"""What edits from a file would add, and what a departing export would take with it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.knowledge.merge import Entity, Identity, identities, stamped
from loregraph.projections.knowledge.merged_entities import MergedEntities, shared_now
from loregraph.projections.knowledge.rows import EditRow


class Identities:
    """Which writes some edits hold."""

    def __init__(self, merged: MergedEntities) -> None:
        self._lens = merged
        self._by_entity: dict[str, set[Identity]] = {}

    def of(self, key: str) -> set[Identity]:
        if key not in self._by_entity:
            rows = self._lens.rows(key)
            self._by_entity[key] = {one for row in rows for one in identities(row.edit)}
        return self._by_entity[key]

    def take(self, edit: EntityEdited) -> bool:
        """Count the edit as held from now on. False if all of its writes already were."""
        held = self.of(edit.key)
        size = len(held)
        held.update(identities(edit))
        return len(held) > size


def winning(entity: Entity, edit: EntityEdited) -> Iterator[Identity]:
    """The identities of the edit's writes that have an effect on the entity."""
    return (
        identity
        for found in stamped(edit)
        if (slot := found.write.slot) in entity.shown or found.write.value in (None, False)
        if (winner := entity.winners.get(slot)) and (identity := winner.identity) == found.identity
    )


def hidden_observations(entity: Entity) -> list[str]:
    """Those that a newer version from another tool no longer has."""
    return [
        found.text
        for slot, found in entity.winners.items()
        if slot[0] == registers.OBSERVATION and found.write.value is not None
        if entity.alive and slot not in entity.shown and found.edit.ms >= entity.reset_ms
    ]


def orphans(
    knowledge: Knowledge, leaving: Iterable[str], trusted: Iterable[str], *, now: bool = False
) -> list[str]:
    """The edits of the `trusted` exports that matter and that nothing else will hold.

    An edit matters if it wins `now`, or else if it would once the change files were reverted.
    What was ever in a change file is left out: it comes and goes with that file. So is what
    analysis found, which each clone works out again.
    """
    batches = [knowledge.batches[blob] for blob in leaving]
    losses = Counter(edit_id for batch in batches if batch.whole for edit_id in batch.edits)

    def stays(edit_id: str, row: EditRow) -> bool:
        return row.was_filed or row.is_analysis or row.export_holders > losses[edit_id]

    def is_from_export(edit_id: str, row: EditRow) -> bool:
        return shared_now(edit_id, row) and not row.was_filed

    elsewhere = Identities(knowledge.merged(stays))
    shared = knowledge.merged(shared_now if now else is_from_export)
    found = []
    for edit_id in dict.fromkeys(i for blob in trusted for i in knowledge.batches[blob].edits):
        row = knowledge.edits[edit_id]
        if row.key is not None and row.counts and not stays(edit_id, row):
            matters = winning(shared.entity(row.key), row.edit)
            if not elsewhere.of(row.key).issuperset(matters):
                found.append(edit_id)
    return found
