"""Compares sequences."""

from collections.abc import Sequence


def common_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many leading items are equal."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))
