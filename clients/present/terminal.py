"""Draws a page for a person at a terminal, which shows all of its text and obeys none."""

import itertools
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TextIO

from loregraph.clients.present.inline import (
    BlockQuote,
    Either,
    Phrase,
    Quote,
    Style,
    Styled,
    Text,
    joined,
)
from loregraph.clients.present.page import Item, Page, Section
from loregraph.clients.present.wording import work_left
from loregraph.events.replies import Answer
from loregraph.events.support.control_characters import inert
from loregraph.events.support.wording import flat
from loregraph.events.wire.pending import lacking

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_KIND_WIDTH = 8


def plain(text: object) -> str:
    return inert(str(text))


def is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: str, style: Style | None, stream: TextIO | None = None) -> str:
    if text and style and is_fancy(stream or sys.stdout) and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_STYLES[style]}m{inert(text)}\x1b[0m"
    return inert(text)


def draw(page: Page) -> str:
    lines: list[str] = []
    for block in (Styled(page.title, "bold"), *page.blocks, *_footer(page)):
        if isinstance(block, Section):
            drawn = list(_section(block))
        elif isinstance(block, dict):
            drawn = list(_facts({label: [text] for label, text in block.items()}, "bold"))
        else:
            drawn = [line] if (line := _line(block)) else []
        for line in drawn:
            # A gap is one line, and there is none at the top.
            if line or (lines and lines[-1]):
                lines.append(line.rstrip())
    return "\n".join(lines).rstrip()


def _footer(page: Page) -> Iterator[Text]:
    yield Styled(page.left_out, "dim")
    if isinstance(page.state, Answer) and (work := lacking(page.state)):
        yield Styled(f"Still indexing ({work_left(work)}), so more may come.", "yellow")
    yield from (Styled(note, "yellow") for note in page.notes)


def _section(section: Section) -> Iterator[str]:
    if not section.items:
        return
    if heading := _line(section.heading, "bold"):
        shown = len(section.items)
        part = f" {shown:,} of {section.total:,}" if shown < section.total else ""
        yield from ("", heading + styled(part, "dim"))
    for shared, items in itertools.groupby(section.items, lambda item: item.shared):
        if shared:
            yield _line(shared)
        for item in items:
            yield from _paragraph(item) if item.kind else _row(item, section.bullet)
    if heading:
        yield ""


def _paragraph(item: Item) -> Iterator[str]:
    kind = styled(item.kind.ljust(_KIND_WIDTH), "cyan")
    yield kind + _line(joined("  ", [Styled(item.title, "bold"), _marks(item)]))
    body = [_line(_about(item)), _line(item.text), *_facts(item.facts, "dim")]
    yield from (" " * _KIND_WIDTH + line for line in body if line)
    yield ""


def _row(item: Item, bullet: str) -> Iterator[str]:
    # After a bullet the marks come first, as the title may run to many lines.
    start = joined(" ", [bullet, _marks(item), item.title]) if bullet else item.title
    marks = None if bullet else _marks(item)
    beside, below = (None, item.text) if item.has_text_below else (item.text, None)
    yield "  " + _line(joined("  ", [start, marks, _about(item), beside]))
    if below:
        yield f"    {_line(below)}"
    yield from (f"    {line}" for line in _facts(item.facts, "dim"))


def _marks(item: Item) -> Text:
    marks = joined(", ", item.marks)
    return marks and Styled(("(", marks, ")"), "yellow")


def _about(item: Item) -> Text:
    about = joined("  ", [item.place, *item.details])
    return about and Styled(about, "dim")


def _facts(facts: Mapping[str, Sequence[Text]], style: Style) -> Iterator[str]:
    """Labels in one column, and what they say in the next."""
    width = max(map(len, facts), default=0) + 2
    for label, texts in facts.items():
        for number, line in enumerate(filter(None, map(_line, texts))):
            column = ("" if number else label).ljust(width) if label else ""
            yield styled(column, style) + line


def _line(text: Text, style: Style | None = None) -> str:
    match text:
        case tuple():
            return "".join(_line(part, style) for part in text)
        case Styled():
            return _line(text.text, text.style)
        case Either():
            return _line(text.person, style)
        case BlockQuote():
            return "\n    ".join(styled(line, style) for line in text.text.split("\n"))
        case Quote():
            return styled(flat(text.text), style)
        case Phrase():
            return styled(text.text, style)
        case _:
            return styled(text or "", style)
