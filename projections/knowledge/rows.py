"""What the knowledge fold keeps."""

import msgspec

from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.registers import hash_value
from loregraph.projections.support.periods import Periods, counted_at

Standing = tuple[bool | None, int, str]
"""All that the relations to an entity depend on: `alive`, `reset_ms` and its name."""

decode_edit = msgspec.json.Decoder(EntityEdited).decode


def to_keep(encoded: bytes) -> bytes:
    """A copy without the spare room that msgspec leaves, which is a third as much again."""
    return bytes(memoryview(encoded))


class EditRow(msgspec.Struct, array_like=True, gc=False):
    key: str | None = None
    """None while it is held but not seen yet."""
    position: int = 0
    body: bytes = b""
    """Left encoded, which takes a fraction of the memory."""
    ms: int = 0
    private: bool = False
    firm_holders: int = 0
    """Change files and own changes."""
    export_holders: int = 0
    reverts: int = 0
    was_filed: bool = False
    periods: Periods = ()
    unconditional: bool = False
    """It counts with no holder: it is private, and is neither another tool's nor a finding."""
    is_analysis: bool = False
    findings: int = 0
    """How many of this clone's findings hold it."""

    @property
    def counts(self) -> bool:
        return counted_at(self.periods, None)

    @property
    def edit(self) -> EntityEdited:
        return decode_edit(self.body)


class EntitySummary(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An entity's share of the counts and of a digest."""

    entities: int = 0
    relations: int = 0
    hash: bytes = b""
    standing: Standing | None = None


class EntityRow(msgspec.Struct, array_like=True):
    edits: list[str] = []
    sources: set[str] = set()
    """The entities that ever had a relation to it."""
    whole: EntitySummary = EntitySummary()
    shared: EntitySummary = EntitySummary()
    changed: int = 0
    """The position at which it was last merged anew."""


class EditBatch(msgspec.Struct):
    """Edits that come and go together: a version of a file, or a change of our own."""

    path: str
    edits: tuple[str, ...]
    whole: bool = False
    own: bool = False
    flawed: bool = False
    held: bool = False
    trusted: bool = False
    reverted: bool = False


def version_name(blob: str, path: str) -> str:
    """The batch of a CCKMS file, whose meaning depends on its path too."""
    return f"{blob}-{hash_value(path)}"
