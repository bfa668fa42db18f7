"""What every rule shares."""

import re
from functools import cache

# Where a credential starts and ends, and its kind.
Span = tuple[int, int, str]

# A quote may be escaped, as chats hold JSON within JSON.
QUOTE = r"""(?:\\{0,3}["'`])"""
# A word or a number within a name such as `APIKey_v2`.
PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


@cache
def regex(pattern: str) -> re.Pattern[bytes]:
    """Compile for UTF-8 bytes, and on first use, as most commands never mask anything."""
    return re.compile(pattern.encode())


def any_of(words: str) -> str:
    """A pattern for any of these space-separated patterns. A `~` stands for a space."""
    return f"(?:{'|'.join(words.split())})".replace("~", " ")


def preceding(data: bytes, position: int, most: int) -> bytes:
    return data[max(0, position - most) : position]
