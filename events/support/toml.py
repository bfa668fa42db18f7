"""Reads TOML that anybody may have written."""

import re
import tomllib
from typing import Any

from loregraph.events.support import limits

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
