"""Parse text into a tree, however broken it is.

Some broken text costs tree-sitter quadratic time. The bounds here count work, not seconds, so
that the same text always gives the same tree.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pkgutil import resolve_name

from tree_sitter import Language, Node, Parser, Point

from loregraph.daemon.analysers.code.languages import LANGUAGES

# Nothing deeper in the tree is read. This bounds the query's time and every walk up the scopes.
MAX_DEPTH = 250

_CHUNK_BYTES = 1024
_READS_PER_CHUNK = 30
_SPARE_READS = 2000
_MAX_LOOSE_TOKENS = 300
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_MAX_LEVELS = 3
_MAX_TRIALS = 1000
_MAX_CONTEXT_BYTES = 2000
_CONTINUES = re.compile(rb"\s*(?:[)\]{}*]|(?:end|else|elif|except|finally|rescue|fi|done|where)\b)")


@cache
def grammar_of(language: str) -> Language:
    name = LANGUAGES[language].grammar or f"tree_sitter_{language}.language"
    return Language(resolve_name(name)())


def parse(grammar: Language, source: bytes) -> tuple[Node, bool]:
    """Return the root of the tree, and whether any of `source` could not be parsed."""
    root, cut = _parse_within_budget(grammar, source)
    if not root.has_error:
        return root, cut
    if runs := _loose_runs(root):
        blanked = bytearray(source)
        for start, end in runs:
            blanked[start:end] = source[start:end].translate(_BLANKS)
        root, _ = _parse_within_budget(grammar, bytes(blanked))
    return root, True


def _parse_within_budget(grammar: Language, source: bytes) -> tuple[Node, bool]:
    """End the text early for a scanner that keeps reading it again."""
    reads_left = _SPARE_READS + _READS_PER_CHUNK * len(source) // _CHUNK_BYTES
    parsing = True

    def read(offset: int, _: Point) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        # The tree keeps this function, to give the text of a node to a query's predicates.
        return b"" if parsing and reads_left < 0 else source[offset : offset + _CHUNK_BYTES]

    root = Parser(grammar).parse(read).root_node
    parsing = False
    return root, reads_left < 0


def _loose_runs(root: Node) -> list[tuple[int, int]]:
    """Return the long runs of stray punctuation. A query scans the rest of one at each token."""
    runs = []
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        children = node.children
        if depth < MAX_DEPTH:
            pending.extend((child, depth + 1) for child in children if child.has_error)
        if len(children) > _MAX_LOOSE_TOKENS:
            for is_named, group in groupby(children, key=lambda child: child.is_named):
                tokens = list(group)
                if not is_named and len(tokens) > _MAX_LOOSE_TOKENS:
                    runs.append((tokens[0].start_byte, tokens[-1].end_byte))
    return runs


def repaired(grammar: Language, source: bytes) -> bytes:
    """Return `source` with the same lines, of which the broken ones are empty.

    An unclosed bracket makes tree-sitter read all that follows as part of one definition.
    Indentation still shows where the author meant it to end, so each block is tried alone.
    """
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
