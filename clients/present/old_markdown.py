"""Makes the repository's text inert. All of it passes through `text`, `quoted` or `code`.

Each returns one line that can open no block, tag or link, so only we make a page's structure.
"""

import re

# A plain code span is kept, as it is inert and reads better so. Other markup is escaped.
_MARKUP = re.compile(r"((?<!`)`[^`]+`(?!`))|[`*\\]|<(?=[A-Za-z/!?])|\](?=[(\[:])")
_RST_LITERAL = re.compile(r"(?<!`)``([^`]+)``(?!`)")
_BLOCK_START = re.compile(r"^(?=[#>+~=|-])|^\d+(?=[.)] )")
_QUOTE_MARKS = str.maketrans("“”", '""')
# Persian and emoji need these two.
_JOINERS = "\u200c\u200d"


def text(raw: str, most_chars: int = 200) -> str:
    """For the daemon's own sentences, which may hold names from the repository."""
    return _BLOCK_START.sub(r"\g<0>\\", _inline(raw, most_chars))


def quoted(raw: str, most_chars: int = 200) -> str:
    """For prose that somebody else wrote."""
    return f"“{_inline(raw, most_chars).translate(_QUOTE_MARKS)}”"


def code(raw: str, most_chars: int = 300) -> str:
    """For paths, names and signatures."""
    line = _visible(_cut(raw, most_chars)) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _inline(raw: str, most_chars: int) -> str:
    flat = _RST_LITERAL.sub(r"`\1`", " ".join(raw.split()))
    line = _visible(_cut(flat, most_chars))
    return _MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", line)


def _cut(raw: str, most_chars: int) -> str:
    return raw if len(raw) <= most_chars else f"{raw[: most_chars - 1].rstrip()}…"


def _visible(raw: str) -> str:
    """Spells out line breaks, controls, and the invisible characters that can hide a message."""
    if raw.isprintable():
        return raw
    return "".join(
        char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in raw
    )
