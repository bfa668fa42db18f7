"""A file's facts as what differs from an earlier version's, and back.

An edit moves every later line and symbol, which no compression sees through.
"""

import bisect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from loregraph.events.types.code_facts import FileFacts, Reference, Symbol
from loregraph.events.types.derived import BlobEdited, BlobParsed, KeptRows

_FEWEST_ROWS = 2
_Split = tuple[object, int, int]
"""A row without its place; its line; and the number of the symbol that it is in, or -1."""


class _Table(NamedTuple):
    name: str
    split: Callable[[Any], _Split]
    moved: Callable[[Any, KeptRows], object]


def _split_symbol(s: Symbol) -> _Split:
    told = s.name, s.qualname, s.kind, s.signature, s.doc, s.complexity, s.local, s.arity, s.stub
    return (told, s.static, s.last_line - s.first_line, s.parent < 0), s.first_line, s.parent


def _split_reference(r: Reference) -> _Split:
    return (r.chain, r.kind, r.arguments, r.source < 0), r.line, r.source


def _moved_symbol(s: Symbol, by: KeptRows) -> Symbol:
    first, last = s.first_line + by.lines, s.last_line + by.lines
    return replace(s, first_line=first, last_line=last, parent=_renumbered(s.parent, by))


def _moved_reference(r: Reference, by: KeptRows) -> Reference:
    return replace(r, line=r.line + by.lines, source=_renumbered(r.source, by))


def _renumbered(symbol: int, by: KeptRows) -> int:
    return symbol if symbol < 0 else symbol + by.symbols


_TABLES = (
    _Table("symbols", _split_symbol, _moved_symbol),
    _Table("bindings", lambda row: ((row.owner, row.name, row.chain), 0, -1), lambda row, _: row),
    _Table("references", _split_reference, _moved_reference),
    _Table(
        "untraced", lambda row: (row[0], row[1], -1), lambda row, by: (row[0], row[1] + by.lines)
    ),
)


def as_edit(base: BlobParsed, whole: BlobParsed) -> BlobEdited:
    kept, rest = [], {}
    for name, split, _ in _TABLES:
        old, new = getattr(base.facts, name), getattr(whole.facts, name)
        runs, others = _compared(list(map(split, old)), list(map(split, new)))
        kept.append(tuple(runs))
        rest[name] = tuple(map(new.__getitem__, others))
    return BlobEdited(whole.key, base.key, tuple(kept), replace(whole.facts, **rest))


def edited(base: FileFacts, edit: BlobEdited) -> FileFacts:
    tables = {}
    for (name, _, moved), runs in zip(_TABLES, edit.kept, strict=True):
        old, rows = getattr(base, name), list(getattr(edit.rest, name))
        for run in runs:
            rows[run.at : run.at] = (moved(r, run) for r in old[run.start : run.start + run.count])
        tables[name] = tuple(rows)
    return replace(edit.rest, **tables)


def _compared(old: Sequence[_Split], new: Sequence[_Split]) -> tuple[list[KeptRows], list[int]]:
    """The runs of rows that have only moved, and the numbers of the other new rows."""
    places: dict[object, list[int]] = {}
    for number, (told, _, _) in enumerate(old):
        places.setdefault(told, []).append(number)
    runs: list[KeptRows] = []
    others, at, expected = [], 0, 0
    while at < len(new):
        run = None
        if starts := places.get(new[at][0]):
            start = starts[min(bisect.bisect_left(starts, expected), len(starts) - 1)]
            run = _run_from(old, start, new, at)
        if run and run.count >= _FEWEST_ROWS:
            runs.append(run)
            at, expected = at + run.count, run.start + run.count
        else:
            others.append(at)
            at += 1
    return runs, others


def _run_from(old: Sequence[_Split], start: int, new: Sequence[_Split], at: int) -> KeptRows:
    lines, symbols = new[at][1] - old[start][1], new[at][2] - old[start][2]
    count, most = 1, min(len(old) - start, len(new) - at)
    while count < most:
        (told, line, symbol), now = old[start + count], new[at + count]
        if now != (told, line + lines, symbol if symbol < 0 else symbol + symbols):
            break
        count += 1
    return KeptRows(at, start, count, lines, symbols)
