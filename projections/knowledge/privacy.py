"""What of an entity is only in this clone. It is judged by value, as a private edit may repeat
what is shared."""

from loregraph.events.types import registers
from loregraph.projections.knowledge.lens import Lens
from loregraph.projections.knowledge.merge import Slot, Stamped

# Teammates have these if they have any spelling of them.
_KEYED_BY_WORDS = (registers.NAME, registers.OBSERVATION)


def private_slots(lens: Lens, key: str) -> set[Slot]:
    """Of a private entity, all that it shows."""
    return {slot for slot, found in lens.entity(key).shown.items() if is_private(lens, found)}


def is_private(lens: Lens, found: Stamped) -> bool:
    if not found.edit.private:
        return False
    if (public := lens.shared.entity(found.edit.key).shown.get(found.write.slot)) is None:
        return True
    if found.write.field == registers.RELATION:
        return not lens.shared.admits(public)
    return found.write.field not in _KEYED_BY_WORDS and public.write.hash != found.write.hash
