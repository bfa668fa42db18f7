"""UKB's exports, in all their shapes. Every field is kept."""

import re
from typing import Any

import pydantic

from loregraph.daemon.formats.intake import check_spelling
from loregraph.events.support import limits
from loregraph.events.support.dates import parse_date
from loregraph.events.support.times import LAST_MS
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited, Write
from loregraph.events.types.registers import key_of, write
from loregraph.projections.knowledge.export import STAMPS_KEY, UKB_NAMES

ORIGIN = "ukb"
_AUTHOR = "UKB"
_FIELDS = {name: field for field, name in UKB_NAMES.items()}
UPDATED = ("last_updated", "lastUpdated", "updated", "updated_at", "updatedAt", "lastModified")
_YEAR_5000_S = 10**11
# Seconds or milliseconds. Other counts of digits spell a date, as 20250601 does.
_SINCE_1970 = re.compile(r" *(?:[0-9]{10}|[0-9]{13})(?:\.[0-9]+)? *")


class _Entity(pydantic.BaseModel, strict=True):
    name: str = pydantic.Field(pattern=r"\S", max_length=limits.NAME_CHARS)
    entityType: str | None = None
    observations: list[str | dict[str, Any]] | str | None = None


class _Relation(pydantic.BaseModel, strict=True):
    source: str = pydantic.Field(alias="from", pattern=r"\S", max_length=limits.NAME_CHARS)
    to: str = pydantic.Field(pattern=r"\S", max_length=limits.NAME_CHARS)
    relationType: str | None = None


_NAMES = {
    model: [field.alias or name for name, field in model.model_fields.items()]
    for model in (_Entity, _Relation)
}


def entity_writes(record: Any) -> tuple[str, list[Write]]:
    """An entity's key, and the values that its record shows."""
    given = _validated(_Entity, record).observations or []
    observations = [given] if isinstance(given, str) else given
    writes = [write(registers.OBSERVATION, item, order=n) for n, item in enumerate(observations)]
    for name, value in record.items():
        field = _FIELDS.get(name)
        if field and value is not None and not registers.fault_in_value(field, value):
            writes.append(write(field, value))
        elif name != "observations":
            writes.append(write(registers.EXTRA, {"is": value}, key=name))
    return _key(record["name"]), list({item.slot: item for item in reversed(writes)}.values())


def relation_write(record: Any) -> tuple[str, Write]:
    """The key of the entity that a relation starts at, and its value."""
    if _validated(_Relation, record).relationType is None and isinstance(record.get("type"), str):
        record = {**record, "relationType": record["type"]}
    _key(record["to"])
    return _key(record["from"]), write(registers.RELATION, record)


def entity_edit(record: Any) -> EntityEdited:
    key, writes = entity_writes(record)
    writes += [write(registers.ALIVE, True), write(registers.FOREIGN_VERSION, True)]
    return _edit(key, latest_ms(record, UPDATED), writes)


def relation_edit(record: Any) -> EntityEdited:
    key, value = relation_write(record)
    return _edit(key, latest_ms(record, (*UPDATED, "created", "created_at")), [value])


def document_edits(document: dict[str, Any]) -> list[EntityEdited]:
    """The file's own fields, such as `displayName`, filed under its team."""
    metadata = document.get("metadata")
    team = key_of(str(metadata.get("team") or "")) if isinstance(metadata, dict) else ""
    writes = [
        write(registers.EXTRA, {"is": value}, key=f"{team}\t{name}")
        for name, value in document.items()
        if value is not None
    ]
    try:
        time_ms = latest_ms(document, (*UPDATED, "exported_at"))
    except ValueError:
        time_ms = 0
    return [_edit(registers.DOCUMENT_KEY, time_ms, writes)] if writes else []


def heading_of(document: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in document.items() if k not in ("entities", "relations", STAMPS_KEY)}


def _edit(key: str, time_ms: int, writes: list[Write]) -> EntityEdited:
    return EntityEdited(key, AUTHORED_RANK, time_ms, ORIGIN, _AUTHOR, registers.in_order(writes))


def _key(name: str) -> str:
    if not (key := key_of(name)):
        raise ValueError("its name is blank")
    return key


def _validated(model: Any, record: Any) -> Any:
    check_spelling(record, _NAMES[model])
    try:
        return model.model_validate(record)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise ValueError("it is not an object") from None
        cause = "it is blank" if fault["type"] == "string_pattern_mismatch" else fault["msg"]
        if fault["loc"][0] == "observations":
            cause = "they must be a list of texts or objects"
        raise ValueError(f"`{fault['loc'][0]}`: {cause}") from None


def latest_ms(record: dict[str, Any], names: tuple[str, ...]) -> int:
    """The latest of the named times, in the record or its metadata; 0 if it has none."""
    holders = (
        [record, metadata] if isinstance(metadata := record.get("metadata"), dict) else [record]
    )
    times = [0.0]
    for name, value in ((name, holder.get(name)) for holder in holders for name in names):
        if isinstance(value, str) and _SINCE_1970.fullmatch(value):
            value = float(value)
        if isinstance(value, int | float) and not isinstance(value, bool):
            times.append(value * 1000 if value < _YEAR_5000_S else value)
        elif isinstance(value, str) and value.strip():
            try:
                times.append(parse_date(value))
            except ValueError as error:
                raise ValueError(f"`{name}`: {error}") from None
    return int(min(max(times), LAST_MS))
