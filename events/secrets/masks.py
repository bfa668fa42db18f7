"""Puts masks into a text, for secrets and for what is erased."""

from collections.abc import Iterable


def spliced(raw: bytes, spans: Iterable[tuple[int, int, str]]) -> bytes:
    """Give each start, end and mask, ordered by start. Spans that overlap get the first mask."""
    pieces, done = [], 0
    for start, end, mask in spans:
        if start >= done:
            pieces += [raw[done:start], mask.encode()]
        # Line numbers are cited, so they must not move.
        pieces.append(b"\n" * raw.count(b"\n", max(start, done), end))
        done = max(done, end)
    return b"".join([*pieces, raw[done:]])
