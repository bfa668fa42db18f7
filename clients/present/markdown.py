"""Draws a page as markdown for an agent, within a budget of tokens.

No text can open a block, tag or link, so only this module makes a page's structure.
"""

import itertools
import re
from collections.abc import Iterator

from loregraph.clients.present.inline import (
    Either,
    OwnWords,
    Phrase,
    Quote,
    Styled,
    Text,
    joined,
    listed,
)
from loregraph.clients.present.page import Item, Page, Section
from loregraph.clients.present.wording import FRESHNESS, work_left
from loregraph.events.replies import Answer, Status
from loregraph.events.support.spelling import backticks_for
from loregraph.events.support.wording import counted, flat, shortened
from loregraph.events.wire.pending import lacking

USUAL_TOKENS = 2000
# Paths and identifiers tokenise worse than prose, which has about four.
_BYTES_PER_TOKEN = 3.2
_REMARK_CHARS = 500
_NOTE_CHARS = 400
_MOST_IN_A_FACT = 4
# An answer's notes must not crowd out its results. Those of a write are its news.
_MOST_NOTES_OF_AN_ANSWER = 4
_MOST_NOTES = 12

# A plain code span is kept, as it is inert and reads better so. Other markup is escaped.
_MARKUP = re.compile(r"((?<!`)`[^`]+`(?!`))|[`*\\]|<(?! )|\](?=[(\[:])")
_RST_LITERAL = re.compile(r"(?<!`)``([^`]+)``(?!`)")
_BLOCK_START = re.compile(r"^(?=[#>+~=|-]|[_ ]+$)|^\d+(?=[.)](?: |$))")
_QUOTE_MARKS = str.maketrans("“”", '""')
# Persian and emoji need these two.
_JOINERS = "\u200c\u200d"


def draw(page: Page, tokens: int = USUAL_TOKENS, level: int = 1) -> str:
    """Lists take turns to add their next item, so a long one crowds out no other.

    `level` is that of the title's heading.
    """
    sections = page.sections
    shown = [0] * len(sections)
    room = int(tokens * _BYTES_PER_TOKEN) - len(_whole(page.showing(shown)).encode())
    growing = list(range(len(sections)))
    while growing:
        for index in list(growing):
            rest = sections[index].items[shown[index] :]
            if rest and (cost := len(draw_item(rest[0]).encode()) + 2) <= room:
                room -= cost
                shown[index] += 1
            else:
                growing.remove(index)
    return _whole(page.showing(shown), "#" * level)


def spare_bytes(page: Page) -> int:
    """What the usual budget leaves beside all of the page."""
    return int(USUAL_TOKENS * _BYTES_PER_TOKEN) - len(_whole(page).encode())


def draw_item(item: Item) -> str:
    details = joined(", ", [*item.details, *item.marks])
    name = [item.shared, item.kind, item.title, item.place]
    head = joined(" ", [*name, details and ("(", details, ")")])
    lines = [line(joined(": ", [head, item.text]))]
    for label, texts in item.facts.items():
        if said := listed(list(filter(None, texts)), _MOST_IN_A_FACT, "; "):
            lines.append(line(joined(": ", [label, said])))
    return "- " + "\n  - ".join(lines)


def line(text: Text) -> str:
    drawn = ""
    for is_remark, phrases in itertools.groupby(
        _phrases(text), lambda one: isinstance(one, OwnWords)
    ):
        # Neighbours are escaped as one, or each could hold half of some markup.
        for piece in [_remarks(phrases)] if is_remark else map(_enclosed, phrases):
            drawn += f" {piece}" if drawn.endswith("`") and piece.startswith("`") else piece
    return _BLOCK_START.sub(r"\g<0>\\", drawn.strip())


def _whole(page: Page, marks: str = "#") -> str:
    paragraphs = [[f"{marks} {title}"] if (title := line(page.title)) else []]
    for block in page.blocks:
        if isinstance(block, Section):
            paragraphs += [_section(block, f"{marks}#"), []]
        elif isinstance(block, dict):
            paragraphs[-1] += [line((label, ": ", said)) for label, said in block.items() if said]
        else:
            paragraphs[-1].append(line(block))
    paragraphs.append([line(said) for said in _footer(page)])
    return "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in paragraphs)))


def _section(section: Section, marks: str) -> list[str]:
    if not section.total:
        return []
    shown = len(section.items)
    if section.has_more:
        count = f" (the first {shown:,})"
    elif section.is_cut:
        count = f" ({shown:,} of {section.total:,})"
    else:
        count = "" if section.is_selection else f" ({shown:,})"
    return [f"{marks} {line(section.heading)}{count}", *map(draw_item, section.items)]


def _footer(page: Page) -> Iterator[Text]:
    yield page.left_out
    most = _MOST_NOTES_OF_AN_ANSWER if isinstance(page.state, Answer) else _MOST_NOTES
    yield from (("Note: ", OwnWords(note, _NOTE_CHARS)) for note in page.notes[:most])
    if more := len(page.notes[most:]):
        yield f"Left out: {counted(more, 'more note')}."
    if page.state:
        yield f"Freshness: {FRESHNESS[page.state.freshness]}. {_pending(page.state)}"


def _pending(state: Answer | Status) -> str:
    if work := lacking(state):
        caution = " This may be incomplete: ask again shortly." * isinstance(state, Answer)
        return f"Still indexing ({work_left(work)}).{caution}"
    if state.pending:
        return f"Work goes on in the background ({work_left(state.pending)})."
    return "Nothing is pending."


def _phrases(text: Text) -> Iterator[Phrase]:
    match text:
        case tuple():
            for part in text:
                yield from _phrases(part)
        case Styled():
            yield from _phrases(text.text)
        case Either():
            yield from _phrases(text.agent)
        case Phrase():
            yield text
        case str():
            yield OwnWords(text, _REMARK_CHARS)


def _remarks(phrases: Iterator[Phrase]) -> str:
    said = "".join(shortened(phrase.text, phrase.most_chars) for phrase in phrases)
    return _escaped(re.sub(r"\s+", " ", said))


def _enclosed(phrase: Phrase) -> str:
    if isinstance(phrase, Quote):
        said = _escaped(shortened(flat(phrase.text), phrase.most_chars))
        return f"“{said.translate(_QUOTE_MARKS)}”"
    said = _visible(shortened(phrase.text, phrase.most_chars)) or " "
    fence = backticks_for(said)
    return f"{fence} {said} {fence}" if "`" in said else f"`{said}`"


def _escaped(raw: str) -> str:
    said = _visible(_RST_LITERAL.sub(r"`\1`", raw))
    return _MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", said)


def _visible(raw: str) -> str:
    """Spells out line breaks, controls, and the invisible characters that can hide a message."""
    if raw.isprintable():
        return raw
    return "".join(
        char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in raw
    )
