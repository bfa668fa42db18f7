"""Numbers and booleans as other people's files spell them, in quotes or not."""

import math
from typing import Any

import msgspec


def as_number(value: Any) -> float | None:
    try:
        number = msgspec.convert(_bare(value), float, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return None
    return number if math.isfinite(number) else None


def as_boolean(value: Any) -> bool | None:
    try:
        return msgspec.convert(_bare(value), bool, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return None


def _bare(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value
