"""Newest wins. This is the only merge there is, and it does not depend on order."""

import math
from collections.abc import Iterable
from typing import Any

import msgspec

from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, FOREIGN_ORIGINS, EntityEdited, Write

Slot = tuple[str, str]
Identity = tuple[str, str, int, int, str, str]


class Stamped(msgspec.Struct, frozen=True, gc=False):
    write: Write
    edit: EntityEdited

    @property
    def stamp(self) -> tuple[int, int, str, str, int, str]:
        """The last two only settle ties between writes of one value."""
        edit, write = self.edit, self.write
        return (edit.rank, edit.ms, edit.origin, write.hash, write.order, edit.author)

    @property
    def identity(self) -> Identity:
        """The same for a write in whichever edit or file it arrives."""
        edit, write = self.edit, self.write
        return (write.field, write.key, edit.rank, edit.ms, edit.origin, write.hash)

    @property
    def text(self) -> str:
        """Of an observation."""
        return registers.observation_text(self.write.value)

    @property
    def target(self) -> str:
        """Of a relation: the key of its far end."""
        return registers.relation_target(self.write.key)


def stamped(edit: EntityEdited) -> list[Stamped]:
    return [Stamped(write, edit) for write in edit.writes]


def identities(edit: EntityEdited) -> list[Identity]:
    """The `identity` of each write, with no call for each."""
    rank, ms, origin = edit.rank, edit.ms, edit.origin
    return [(write.field, write.key, rank, ms, origin, write.hash) for write in edit.writes]


class Entity(msgspec.Struct, frozen=True):
    key: str
    winners: dict[Slot, Stamped]
    alive: bool | None
    """False once forgotten; None if it was never added, though a relation may start at it."""
    reset_ms: int
    shown: dict[Slot, Stamped]
    """The winners that have a value and that nothing hides: oldest first, or as `sequence` says."""

    def value(self, field: str, default: Any = None) -> Any:
        found = self.shown.get((field, ""))
        return default if found is None else found.write.value

    def extra(self, name: str) -> Any:
        found = self.shown.get((registers.EXTRA, name))
        return None if found is None else found.write.value["is"]

    def each(self, field: str) -> list[Stamped]:
        return [found for (name, _), found in self.shown.items() if name == field]

    def observation(self, text: str) -> Stamped | None:
        """In whatever letter case and spacing."""
        wanted = registers.key_of(text)
        said = self.each(registers.OBSERVATION)
        return next((found for found in said if registers.key_of(found.text) == wanted), None)

    @property
    def tags(self) -> list[str]:
        """Ours once any were set, or else another tool's."""
        metadata = self.extra("metadata")
        tags = self.value(registers.TAGS, isinstance(metadata, dict) and metadata.get("tags"))
        return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []

    @property
    def name(self) -> str:
        return str(self.value(registers.NAME, self.key))

    @property
    def type(self) -> str:
        return str(self.value(registers.TYPE, registers.DEFAULT_TYPE))

    @property
    def significance(self) -> int | None:
        return _significance(self.value(registers.SIGNIFICANCE))

    @property
    def about(self) -> list[str]:
        """The places in the code, as they were named then."""
        return list(self.value(registers.ABOUT, ()))

    @property
    def author(self) -> str:
        """Who last added it or forgot it."""
        return self.winners[registers.ALIVE, ""].edit.author

    @property
    def is_derived(self) -> bool:
        """Analysis found it, and nobody has added to it."""
        living = self.winners.get((registers.ALIVE, ""))
        return living is not None and living.edit.rank < AUTHORED_RANK

    @property
    def newest_ms(self) -> int:
        return max((found.edit.ms for found in self.winners.values()), default=0)

    @property
    def changed_ms(self) -> int:
        """To confirm it changes nothing."""
        confirming = (found := self.winners.get((registers.CONFIRMED, ""))) and found.edit
        edits = (one.edit for one in self.winners.values() if one.edit is not confirming)
        return max((edit.ms for edit in edits), default=0)

    @property
    def sequence(self) -> list[str]:
        return [found.write.key for found in self.each(registers.OBSERVATION)]

    @property
    def wording(self) -> str:
        """A hash of what it says."""
        return registers.hash_value(sorted(self.sequence))

    @property
    def confirmed_ms(self) -> int | None:
        """None unless it still says what was confirmed."""
        found = self.winners.get((registers.CONFIRMED, ""))
        holds = found and found.edit.ms >= self.reset_ms and found.write.value == self.wording
        return found.edit.ms if found and holds else None


def merge(key: str, edits: Iterable[EntityEdited]) -> Entity:
    winners: dict[Slot, Stamped] = {}
    for edit in edits:
        for write in edit.writes:
            slot, found = (write.field, write.key), Stamped(write, edit)
            if slot not in winners or found.stamp > winners[slot].stamp:
                winners[slot] = found
    living = winners.get((registers.ALIVE, ""))
    alive = None if living is None else bool(living.write.value)
    reset_ms = _ms_of(winners, registers.RESET)
    foreign_ms = _ms_of(winners, registers.FOREIGN_VERSION)
    shows_all = alive or (alive is None and key == registers.DOCUMENT_KEY)
    # Every import and query runs this for each entity, so it makes no call for each write.
    shown = [
        (edit.ms, edit.origin, write.order, slot)
        for slot, found in winners.items()
        for write, edit, field in [(found.write, found.edit, slot[0])]
        if write.value is not None and field not in registers.BOOKKEEPING and edit.ms >= reset_ms
        if shows_all or (alive is None and field == registers.RELATION)
        if edit.ms >= foreign_ms
        or not (field == registers.OBSERVATION and edit.origin in FOREIGN_ORIGINS)
    ]
    shown.sort()
    slots = [slot for _, _, _, slot in shown]
    if (sequence := winners.get((registers.SEQUENCE, ""))) and sequence.edit.ms >= reset_ms:
        slots = _in_sequence(slots, sequence.write.value or [])
    return Entity(key, winners, alive, reset_ms, {slot: winners[slot] for slot in slots})


def _in_sequence(slots: list[Slot], keys: list[str]) -> list[Slot]:
    """The observations change places among themselves."""
    places = {key: place for place, key in enumerate(keys)}
    said = [slot for slot in slots if slot[0] == registers.OBSERVATION]
    ordered = iter(sorted(said, key=lambda slot: places.get(slot[1], len(keys))))
    return [next(ordered) if slot[0] == registers.OBSERVATION else slot for slot in slots]


def _ms_of(winners: dict[Slot, Stamped], field: str) -> int:
    found = winners.get((field, ""))
    return 0 if found is None else found.edit.ms


def _significance(value: Any) -> int | None:
    """From 1 to 10. UKB also has it as text, and as a fraction of 1."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    is_fraction = number < 1 or (number == 1 and isinstance(value, float))
    return round(min(max(number * 10 if is_fraction else number, 1), 10))
