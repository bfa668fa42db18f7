"""Reads TOML, numbers and booleans as anybody may have written them."""

import math
import re
import tomllib
from typing import Any, TypeVar

import msgspec

from loregraph.events.support import limits

T = TypeVar("T")
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError with the cause."""
    too_deep = ValueError(f"it is nested more than {limits.JSON_NESTING} deep")
    # tomllib takes time and memory by the square of a dotted key's length.
    if re.search(f"{_KEY_PART}(?:{_KEY_PART}){{{limits.JSON_NESTING}}}", text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None


def as_number(value: Any) -> float | None:
    number = _unquoted(value, float)
    return number if number is not None and math.isfinite(number) else None


def as_boolean(value: Any) -> bool | None:
    return _unquoted(value, bool)


def _unquoted(value: Any, kind: type[T]) -> T | None:
    bare = value.strip() if isinstance(value, str) else value
    try:
        return msgspec.convert(bare, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return None
