"""When something counted: the positions at which it began, ceased, began again, and so on."""

from bisect import bisect_right

Flips = tuple[int, ...]


def counted_at(flips: Flips, position: int | None) -> bool:
    """`None` is now."""
    return (len(flips) if position is None else bisect_right(flips, position)) % 2 == 1


def flipped_to(flips: Flips, counts: bool, position: int) -> Flips:
    return flips if counted_at(flips, None) == counts else (*flips, position)
