"""Cuts a turn into passages, the unit that search ranks and cites."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from loregraph.events.log.chain import Record
from loregraph.events.log.reader import LogReader
from loregraph.events.support.sequences import common_start
from loregraph.events.types.base import Event, type_of
from loregraph.events.types.observed import Block, TurnGrew, TurnSeen

_MOST_LINES = 120
_MOST_CHARS = 8000


class Growth(NamedTuple):
    base: str
    turn: str
    position: int
    shared: int
    """How many leading passages the two have in common."""


def growth_of(record: Record, turn: Event | None, log: LogReader) -> Growth | None:
    """None unless the turn was logged by what it adds to another."""
    event = record.event() if record.type == type_of(TurnGrew) else None
    if not (isinstance(event, TurnGrew) and isinstance(turn, TurnSeen)):
        return None
    row = log.at([event.base])[event.base]
    base = log.event(row)
    assert isinstance(base, TurnSeen)
    shared = common_start(list(passages(base)), list(passages(turn)))
    return Growth(row.id, record.id, record.position, shared)


def passages(turn: TurnSeen) -> Iterator[list[Block]]:
    cut: list[Block] = []
    chars = 0
    for block in turn.blocks:
        for piece in _pieces(block):
            last_line = piece.offset + piece.text.count("\n")
            chars += len(piece.text)
            if cut and (chars > _MOST_CHARS or last_line - cut[0].offset >= _MOST_LINES):
                yield cut
                cut, chars = [], len(piece.text)
            cut.append(piece)
    if cut:
        yield cut


def passage(turn: TurnSeen, part: int) -> list[Block]:
    return next(itertools.islice(passages(turn), part, None))


def _pieces(block: Block) -> Iterator[Block]:
    if len(block.text) <= _MOST_CHARS and block.text.count("\n") < _MOST_LINES:
        yield block
        return
    lines = block.text.split("\n")
    start = chars = 0
    for number, line in enumerate(lines):
        if number > start and (chars + len(line) > _MOST_CHARS or number - start == _MOST_LINES):
            yield Block(block.kind, block.offset + start, "\n".join(lines[start:number]))
            start, chars = number, 0
        chars += len(line) + 1
    yield Block(block.kind, block.offset + start, "\n".join(lines[start:]))
