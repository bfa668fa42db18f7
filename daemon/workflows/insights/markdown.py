"""Other people's words in markdown.

Nothing is escaped letter by letter, as `erase` would then no longer find the words.
"""

import re

_SPAN = re.compile(r"(?<!`)`[^`]+`(?!`)")
_MARKUP = re.compile(
    r"[`*\\]|<\S|\][(\[:]|&#?\w+;|~.*~|\$.*\$|(?<![^\W_])_.*_(?![^\W_])"
    r"|^(?:[-+>#=~\[]|\d+[.)](?: |$))| #+$"
)
_DUNDER = re.compile(rf"{_SPAN.pattern}|(?<!\S)([\w/.-]*__\w+__(?:\.\w+)?)(?=[,;:.]?(?: |$))")
FENCE = re.compile(r"^```plantuml[ \t]*\n(.*?\n)```[ \t]*$", re.MULTILINE | re.DOTALL)


def plain(text: str) -> str:
    """On one line. Its own code spans stay; with any other markup, all of it becomes one."""
    flat = _flat(text)
    marked = _DUNDER.sub(lambda found: code(found[1]) if found[1] else found[0], flat)
    return code(flat) if _MARKUP.search(_SPAN.sub(".", marked)) else marked


def code(text: str) -> str:
    flat = _flat(text)
    ticks = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    pad = " " if "`" in flat else ""
    return f"{ticks}{pad}{flat}{pad}{ticks}"


def fenced(diagram: str) -> str:
    return f"```plantuml\n{diagram}```"


def _flat(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
