"""Writing for people. All text from the repository passes through `plain`."""

import os
import re
import sys
from typing import TextIO

# Control characters, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def plain(text: object) -> str:
    """Text that a terminal will show and not obey."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: object, style: str, stream: TextIO | None = None) -> str:
    if is_fancy(stream or sys.stdout) and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_STYLES[style]}m{plain(text)}\x1b[0m"
    return plain(text)
