"""Writing for people. All text from the repository passes through `plain`."""

import os
import sys
from typing import TextIO

from loregraph.events.support.control_characters import inert

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def plain(text: object) -> str:
    """Text that a terminal will show and not obey."""
    return inert(str(text))


def is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: object, style: str, stream: TextIO | None = None) -> str:
    if is_fancy(stream or sys.stdout) and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_STYLES[style]}m{plain(text)}\x1b[0m"
    return plain(text)
