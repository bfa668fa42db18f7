"""Other people's words in markdown.

Nothing is escaped letter by letter, as `erase` would then no longer find the words.
"""

import re

_SPAN = re.compile(r"(?<!`)`[^`]+`(?!`)")
_MARKUP = re.compile(
    r"[`*\\]|<\S|\][(\[:]|&#?\w+;|~.*~|\$.*\$|(?<![^\W_])_|^(?:[-+>#=~\[]|\d+[.)](?: |$))| #+$"
)
FENCE = re.compile(r"^```plantuml[ \t]*\n(.*?\n)```[ \t]*$", re.MULTILINE | re.DOTALL)


def plain(text: str) -> str:
    """On one line. Its own code spans stay; with any other markup, all of it becomes one."""
    flat = _flat(text)
    return code(flat) if _MARKUP.search(_SPAN.sub(".", flat)) else flat


def code(text: str) -> str:
    flat = _flat(text)
    ticks = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    pad = " " if "`" in flat else ""
    return f"{ticks}{pad}{flat}{pad}{ticks}"


def fenced(diagram: str) -> str:
    return f"```plantuml\n{diagram}```"


def _flat(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
