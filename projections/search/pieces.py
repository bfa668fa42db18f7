"""The texts that are embedded: what people and agents said, in pieces of a few sentences."""

import re
from collections.abc import Iterator

from loregraph.events.log.chain import Record
from loregraph.events.types.base import Event
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.search.documents import documents
from loregraph.projections.search.passages import passages

EMBEDDED_KINDS = ("turn", "commit", "entity", "lesson", "rule", "doc")
Piece = tuple[int, str]
"""Its first line, counted from the start of the turn or text, and its words."""

_PIECE_CHARS = 700
_FEWEST_CHARS = 12
_MOST_PIECES_OF_A_TEXT = 2
_MARKUP = re.compile(r"[*`#|>]+|-{3,}")


def event_pieces(record: Record, event: Event | None) -> dict[tuple[str, int], list[Piece]]:
    """By the kind and part of each of the event's documents."""
    if not isinstance(event, TurnSeen):
        return {
            (doc.kind, doc.part): text_pieces(f"{doc.title}\n{doc.body}")
            for doc in documents(record, event)
            if doc.kind in EMBEDDED_KINDS
        }
    # Tool calls and their output are most of a chat, and keywords find them better.
    return {
        ("turn", part): [
            (block.offset + line, text)
            for block in blocks
            if block.kind == "prose" and not event.sidechain
            for line, text in _pieces(block.text)
        ]
        for part, blocks in enumerate(passages(event))
    }


def text_pieces(text: str) -> list[Piece]:
    """A message or a section says what it is about at its start."""
    return list(_pieces(text[: 4 * _PIECE_CHARS]))[:_MOST_PIECES_OF_A_TEXT]


def plain(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", text[: 3 * _PIECE_CHARS]).split())


def _pieces(text: str) -> Iterator[Piece]:
    lines = text.split("\n")
    for start, end in piece_spans(lines):
        if len(words := plain("\n".join(lines[start:end]))) >= _FEWEST_CHARS:
            yield start, words


def piece_spans(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The lines of each piece, as in a slice."""
    start, chars = None, 0
    for number, line in enumerate(lines):
        is_blank = not line.strip()
        if chars + len(line) > _PIECE_CHARS or (is_blank and chars > 0.6 * _PIECE_CHARS):
            chars = 0
        if not chars and not is_blank:
            if start is not None:
                yield start, number
            start = number
        if chars or not is_blank:
            chars += len(line) + 1
    if start is not None:
        yield start, len(lines)
