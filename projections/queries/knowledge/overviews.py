"""What lists and pictures need of every entity, without merging each one anew."""

import functools
from collections.abc import Iterator
from typing import Literal

import msgspec

from loregraph.events.support.parsing import as_number
from loregraph.events.types import registers
from loregraph.projections.knowledge.merge import merge
from loregraph.projections.knowledge.rows import decode_edit
from loregraph.projections.view import View

_REMEMBERED = 50_000


class EntityOverview(msgspec.Struct, frozen=True, gc=False):
    key: str
    name: str
    type: str
    significance: int | None
    confidence: float
    source: Literal["manual", "auto"]
    created_ms: int
    updated_ms: int
    about: tuple[str, ...]
    relations: tuple[tuple[str, str], ...]
    """Each one's type, and the key of its far end."""

    @property
    def id(self) -> str:
        return f"entity:{self.key}"


def overviews(view: View) -> Iterator[EntityOverview]:
    for key in view.state.knowledge.entities:
        if found := _overview(key, view.knowledge.bodies(key)):
            yield found


@functools.lru_cache(_REMEMBERED)
def _overview(key: str, bodies: tuple[bytes, ...]) -> EntityOverview | None:
    edits = list(map(decode_edit, bodies))
    if not (entity := merge(key, edits)).alive:
        return None
    confidence = as_number(entity.extra("confidence"))
    relations = entity.each(registers.RELATION)
    return EntityOverview(
        key,
        entity.name,
        entity.type,
        entity.significance,
        confidence if confidence is not None and 0 <= confidence <= 1 else 1.0,
        "auto" if entity.is_derived else "manual",
        min(edit.ms for edit in edits),
        entity.changed_ms,
        tuple(entity.about),
        tuple((registers.relation_type(one.write.value), one.target) for one in relations),
    )
