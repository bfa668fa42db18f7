"""Cuts a text file into passages at its headings, and finds its opening words."""

import re
from collections.abc import Iterator

from loregraph.projections.text.fences import in_fence

_FEWEST_LINES, _USUAL_LINES, _MOST_LINES, _MOST_CHARS = 4, 50, 120, 8000
_LINK = re.compile(r"!?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])?|`([^`<]+?)(?: <[^<>]*>)?`_+")


def passages(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The start and end index of each, and the heading that it is under."""
    start, chars, title = 0, 0, ""
    for number, (line, fenced) in enumerate(zip(lines, in_fence(lines), strict=True)):
        heading = None if fenced else _heading(lines, number)
        size = number - start
        is_long = size >= _MOST_LINES or chars > _MOST_CHARS or (size >= _USUAL_LINES and not line)
        if is_long or (heading and size >= _FEWEST_LINES):
            yield start, number, title
            start, chars = number, 0
        title = (heading or title)[:100]
        chars += len(line)
    yield start, len(lines), title


def opening(text: str) -> str:
    """The first paragraph that is a sentence, and not a badge, a heading or markup."""
    for paragraph in text[:6000].split("\n\n"):
        lines = paragraph.strip().split("\n")
        words = _LINK.sub(lambda link: link[1] or link[2] or "", " ".join(lines)).replace("**", "")
        is_badge = paragraph.lstrip().startswith(("[!", "!["))
        if is_badge or not words[:1].isalpha() or _is_underline(lines[-1]):
            continue
        if len(words.split()) >= 4 and "=" not in lines[0] and ("." in words or len(lines) == 1):
            return " ".join(words.split())[:500]
    return ""


def _heading(lines: list[str], number: int) -> str | None:
    line = lines[number]
    if not line or line[0].isspace():
        return None
    if line[0] == "#":
        marks, _, title = line.partition(" ")
        if marks in "######" and title.strip():
            return title.lstrip()
    below = lines[number + 1] if number + 1 < len(lines) else ""
    is_underlined = len(below) >= len(line) - 1 and _is_underline(below)
    return line if is_underlined and not _is_underline(line) else None


def _is_underline(line: str) -> bool:
    marks = line.rstrip()
    return len(marks) >= 3 and marks[0] in "=-~^\"'*+#`" and not marks.strip(marks[0])
