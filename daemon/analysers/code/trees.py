"""Parse with a bound on the work, since some broken text costs tree-sitter quadratic time.

The bounds count work, not seconds, so that the same text always gives the same tree.
"""

import re
from itertools import groupby

from tree_sitter import Language, Node, Parser, Point

# Nothing deeper in the tree is read. This bounds the query's time and every walk up the scopes.
MAX_DEPTH = 250

_CHUNK_BYTES = 1024
_READS_PER_CHUNK = 30
_SPARE_READS = 2000
_MAX_LOOSE_TOKENS = 300
_NOT_NEWLINE = re.compile(rb"[^\n]")


def parse(grammar: Language, source: bytes) -> tuple[Node, bool]:
    """Return the root of the tree, and whether any of `source` could not be parsed."""
    root, cut = _parse_within_budget(grammar, source)
    if not root.has_error:
        return root, cut
    if runs := _loose_runs(root):
        blanked = bytearray(source)
        for start, end in runs:
            blanked[start:end] = _NOT_NEWLINE.sub(b" ", source[start:end])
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
