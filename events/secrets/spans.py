"""What every rule shares: the spans that it finds, and the parts of its patterns."""

import re
from collections.abc import Iterable
from functools import cache

# Where something starts and ends in bytes, and its kind or its mask.
Span = tuple[int, int, str]

# A literal from which a rule starts, in lower case, and where it ends in the text.
Cue = tuple[bytes, int]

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


def spliced(raw: bytes, spans: Iterable[Span]) -> bytes:
    """Give each start, end and mask, ordered by start. Spans that overlap get the first mask."""
    pieces, done = [], 0
    for start, end, mask in spans:
        if start >= done:
            pieces += [raw[done:start], mask.encode()]
        # Line numbers are cited, so they must not move.
        pieces.append(b"\n" * raw.count(b"\n", max(start, done), end))
        done = max(done, end)
    return b"".join([*pieces, raw[done:]])
