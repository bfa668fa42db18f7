"""Puts our marked block into a markdown file, and takes it out. No other byte changes."""

import codecs
import re

from loregraph.events.support.errors import LoregraphError

BEGIN, END = "<!-- begin loregraph -->", "<!-- end loregraph -->"
_MARKER = re.compile(rf"(?:^\ufeff?|(?<=\r))[ \t]*({BEGIN}|{END})[ \t]*(?=\r|$)", re.MULTILINE)
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def with_block(content: bytes, block: list[str]) -> bytes:
    """In place of the one that is there, or else at the end. With no lines, it goes."""
    codec = _WIDE.get(content[:2], "utf-8")
    errors = "surrogateescape" if codec == "utf-8" else "surrogatepass"
    try:
        text = content.decode(codec, errors)
    except UnicodeDecodeError as error:
        raise LoregraphError("unreadable", "It ends in half a character. Save it anew.") from error
    line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    markers, new = list(_MARKER.finditer(text)), line_end.join(block)
    if [marker[1] for marker in markers] == [BEGIN, END]:
        before, after = text[: markers[0].start(1)], text[markers[1].end(1) :]
        if not block:
            before = before.removesuffix(line_end) if before.endswith(line_end * 2) else before
            after = after.removeprefix(line_end)
        return f"{before}{new}{after}".encode(codec, errors)
    if markers:
        remedy = f"Leave one line {BEGIN} and one line {END} after it, or neither."
        raise LoregraphError("unreadable", f"Its markers are not one pair. {remedy}")
    gap = line_end * (2 - text.endswith(line_end)) if text.lstrip("\ufeff") else ""
    return f"{text}{gap}{new}{line_end}".encode(codec, errors) if block else content
