"""Reads JSON that may have comments and trailing commas, as many tools' configs do."""

import json
import re
from typing import Any

# What is never closed matches to the end, or each later opener would search for the end again.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)


def parse_jsonc(text: str) -> Any:
    """Raises ValueError with the cause. A blank file is an empty object."""
    return json.loads(as_strict_json(text)) if text.strip() else {}


def as_strict_json(text: str) -> str:
    """With blanks in their place, which keep the line and column of an error true."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[0] if found.lastindex else _blank(found[0]), text)
    return text


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
