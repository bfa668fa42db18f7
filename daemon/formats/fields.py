"""Checks the fields of other tools' records, and reads their times."""

import functools
import re
from typing import Any

import pydantic

from loregraph.events.support.dates import LAST_MS, parse_date

UPDATED = ("last_updated", "lastUpdated", "updated", "updated_at", "updatedAt", "lastModified")
_YEAR_5000_S = 10**11
# Seconds or milliseconds. Other counts of digits spell a date, as 20250601 does.
_SINCE_1970 = re.compile(r" *(?:[0-9]{10}|[0-9]{13})(?:\.[0-9]+)? *")
_CAUSES = {
    "missing": "it is missing",
    "string_pattern_mismatch": "it is blank",
    "model_type": "it must be an object",
}


def check(model: type[pydantic.BaseModel], record: Any) -> None:
    """Raises ValueError, naming each field that is wrong and why."""
    try:
        model.model_validate(record)
    except pydantic.ValidationError as error:
        causes: dict[str, str] = {}
        for fault in error.errors():
            steps = (step for step in fault["loc"] if not _is_union_member(str(step)))
            field = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
            cause = _CAUSES.get(fault["type"], fault["msg"].replace("Input should", "it must"))
            # Each member of a union complains of the same value, or of a part of it.
            if not any(f"{other}[".startswith(f"{field}[") for other in causes):
                causes[field] = f"`{field}`: {cause}" if field else cause
            if len(causes) == 5:
                break
        raise ValueError("; ".join(causes.values())) from None


def check_spelling(model: type[pydantic.BaseModel], record: Any) -> None:
    """Raises ValueError for a known field in another letter case, which would pass as unknown."""
    for name in record if isinstance(record, dict) else ():
        if (right := _spellings(model).get(name.lower())) and right not in record:
            raise ValueError(f"`{name}` must be spelled `{right}`")


@functools.cache
def _spellings(model: type[pydantic.BaseModel]) -> dict[str, str]:
    names = (field.alias or name for name, field in model.model_fields.items())
    return {name.lower(): name for name in names}


def latest_ms(record: dict[str, Any], names: tuple[str, ...]) -> int:
    """The latest of the named times, in the record or its metadata; 0 if it has none."""
    holders = [holder for holder in (record, record.get("metadata")) if isinstance(holder, dict)]
    times = [0.0]
    for name, value in [(n, holder[n]) for holder in holders for n in names if n in holder]:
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


def latest_ms_or_0(record: Any, names: tuple[str, ...]) -> int:
    try:
        return latest_ms(record, names) if isinstance(record, dict) else 0
    except ValueError:
        return 0


def _is_union_member(step: str) -> bool:
    return step in ("str", "int", "float") or step.startswith(("dict[", "list["))
