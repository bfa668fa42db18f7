"""Reads the small JSON files that the daemon keeps for itself."""

from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def read_if_sound(path: Path, kind: type[T]) -> T | None:
    """None if it is missing or damaged, as each of them can be done without."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError):
        return None
