"""Code in Markdown, between fences or backticks: how to skip it, and how to write it."""

import re
from collections.abc import Iterable, Iterator

from loregraph.events.support.spelling import backticks_for

_LINE_CHARS = 2000
_SPAN = re.compile(r"`[^`\n]*`")


def in_fence(lines: Iterable[str]) -> Iterator[bool]:
    """For each line, whether it is a fence or stands between two."""
    is_open = False
    for line in lines:
        is_fence = line.startswith("```")
        is_open ^= is_fence
        yield is_open or is_fence


def unfenced(text: str, most_chars: int | None = _LINE_CHARS) -> Iterator[tuple[int, str]]:
    """The lines of prose that are not blank, with their numbers. A fence may be indented."""
    lines = text.split("\n")
    for number, is_code in enumerate(in_fence(map(str.lstrip, lines))):
        if not is_code and lines[number].strip():
            yield number, lines[number][:most_chars]


def without_code(text: str) -> str:
    """Each span of code becomes the one word X."""
    return _SPAN.sub("X", text) if "`" in text else text


def hide_code(text: str) -> str:
    """As `without_code`, but every offset stays."""
    return _SPAN.sub(lambda code: "X" * len(code[0]), text)


def fenced(language: str, text: str) -> str:
    fence = backticks_for(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def code_span(line: str) -> str:
    ticks, pad = backticks_for(line), " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"
