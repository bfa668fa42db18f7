"""Blank out the broken parts of a file, so that they stop swallowing the good ones.

An unclosed bracket makes tree-sitter read all that follows as part of one definition. Indentation
still shows where the author meant it to end, so each indented block is tried alone.
"""

import re
from collections.abc import Iterator

from tree_sitter import Language

from loregraph.daemon.analysers.code.trees import parse

_MAX_LEVELS = 3
_MAX_TRIALS = 1000
_MAX_CONTEXT_BYTES = 2000
_CONTINUES = re.compile(rb"\s*(?:[)\]{}*]|(?:end|else|elif|except|finally|rescue|fi|done|where)\b)")


def repaired(grammar: Language, source: bytes) -> bytes:
    """Return `source` with the same lines, of which the broken ones are empty."""
    lines = source.split(b"\n")
    opening = b"<?php\n" if source.startswith(b"<?php") else b""
    trials = _MAX_TRIALS

    def broken_in(rows: range, before: bytes, after: bytes, level: int) -> Iterator[range]:
        nonlocal trials
        for block in _blocks(lines, rows):
            trials -= 1
            text = _text(lines, block)
            if trials < 0 or text.startswith(b"<?php"):
                continue
            if not parse(grammar, before + text + after)[1]:
                continue
            body = _body(lines, block)
            head = before + _text(lines, range(block.start, body.start))
            tail = _text(lines, range(body.stop, block.stop)) + after
            inner = []
            if body and level < _MAX_LEVELS and len(head + tail) < _MAX_CONTEXT_BYTES:
                inner = list(broken_in(body, head, tail, level + 1))
            # If no part of the body is to blame, or every part, the fault is around it.
            yield from inner if 0 < sum(map(len, inner)) < len(body) else [block]

    for block in list(broken_in(range(len(lines)), opening, b"", 1)):
        lines[block.start : block.stop] = [b""] * len(block)
    return b"\n".join(lines)


def _text(lines: list[bytes], rows: range) -> bytes:
    return b"".join(line + b"\n" for line in lines[rows.start : rows.stop])


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _blocks(lines: list[bytes], rows: range) -> Iterator[range]:
    filled = [row for row in rows if lines[row].strip()]
    if not filled:
        return
    start, indent, decorated = rows.start, _indent(lines[filled[0]]), False
    for row in filled:
        line = lines[row]
        if _indent(line) <= indent and not _CONTINUES.match(line):
            if row > filled[0] and not decorated:
                yield range(start, row)
                start = row
            decorated = line.lstrip().startswith(b"@")
    yield range(start, rows.stop)


def _body(lines: list[bytes], block: range) -> range:
    filled = [row for row in block if lines[row].strip()]
    deeper = [row for row in filled if _indent(lines[row]) > _indent(lines[filled[0]])]
    return range(deeper[0], deeper[-1] + 1) if deeper else range(block.stop, block.stop)
