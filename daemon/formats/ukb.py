"""UKB's exports, in all their shapes. Every field is kept.

Our whole export is in this shape too. `projections.knowledge.export` writes it, as a replay does.
"""

from typing import Any

import pydantic

from loregraph.daemon.formats.fields import (
    UPDATED,
    check,
    check_spelling,
    latest_ms,
    latest_ms_or_0,
)
from loregraph.events.support import limits
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited, Write
from loregraph.events.types.registers import key_of, write
from loregraph.projections.knowledge.export import STAMPS_KEY, UKB_NAMES

_FIELDS = {name: field for field, name in UKB_NAMES.items()}
_A_NEW_VERSION = (write(registers.ALIVE, True), write(registers.FOREIGN_VERSION, True))


class _Entity(pydantic.BaseModel, strict=True):
    name: str = pydantic.Field(pattern=r"\S", max_length=limits.NAME_CHARS)
    entityType: str | None = None
    observations: list[str | dict[str, Any]] | str | None = None


class _Relation(pydantic.BaseModel, strict=True):
    source: str = pydantic.Field(alias="from", pattern=r"\S", max_length=limits.NAME_CHARS)
    to: str = pydantic.Field(pattern=r"\S", max_length=limits.NAME_CHARS)
    relationType: str | None = None


def entity_writes(record: Any) -> tuple[str, list[Write]]:
    """An entity's key, and the values that its record shows."""
    check_spelling(_Entity, record)
    check(_Entity, record)
    given = record.get("observations") or []
    observations = [given] if isinstance(given, str) else given
    writes = [write(registers.OBSERVATION, item, order=n) for n, item in enumerate(observations)]
    for name, value in record.items():
        field = _FIELDS.get(name)
        if field and value is not None and not registers.fault_in_value(field, value):
            writes.append(write(field, value))
        elif name != "observations":
            writes.append(registers.write_extra(name, value))
    return _key(record["name"]), list({item.slot: item for item in reversed(writes)}.values())


def relation_write(record: Any) -> tuple[str, Write]:
    """The key of the entity that a relation starts at, and its value."""
    check_spelling(_Relation, record)
    check(_Relation, record)
    if record.get("relationType") is None and isinstance(record.get("type"), str):
        record = {**record, "relationType": record["type"]}
    _key(record["to"])
    return _key(record["from"]), write(registers.RELATION, record)


def entity_edit(record: Any) -> EntityEdited:
    key, writes = entity_writes(record)
    return _edit(key, latest_ms(record, UPDATED), [*writes, *_A_NEW_VERSION])


def relation_edit(record: Any) -> EntityEdited:
    key, value = relation_write(record)
    return _edit(key, latest_ms(record, (*UPDATED, "created", "created_at")), [value])


def document_edits(document: dict[str, Any]) -> list[EntityEdited]:
    """The file's own fields, such as `displayName`, filed under its team."""
    metadata = document.get("metadata")
    team = key_of(str(metadata.get("team") or "")) if isinstance(metadata, dict) else ""
    writes = [
        registers.write_extra(f"{team}\t{name}", value)
        for name, value in document.items()
        if value is not None
    ]
    time_ms = latest_ms_or_0(document, (*UPDATED, "exported_at"))
    return [_edit(registers.DOCUMENT_KEY, time_ms, writes)] if writes else []


def heading_of(document: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in document.items() if k not in ("entities", "relations", STAMPS_KEY)}


def _edit(key: str, time_ms: int, writes: list[Write]) -> EntityEdited:
    return EntityEdited(key, AUTHORED_RANK, time_ms, "ukb", "UKB", registers.in_order(writes))


def _key(name: str) -> str:
    if not (key := key_of(name)):
        raise ValueError("its name is blank")
    return key
