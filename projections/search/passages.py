"""Cuts a turn into passages, the unit that search ranks and cites."""

import itertools
from collections.abc import Iterator

from loregraph.events.observed import Block, TurnSeen

_MOST_LINES = 120
_MOST_CHARS = 8000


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
