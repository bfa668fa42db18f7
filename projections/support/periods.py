"""When something counted: the positions at which it began, ceased, began again, and so on."""

from bisect import bisect_right

Periods = tuple[int, ...]


def counted_at(periods: Periods, position: int | None) -> bool:
    """`None` is now."""
    return (len(periods) if position is None else bisect_right(periods, position)) % 2 == 1


def periods_after(periods: Periods, counts: bool, position: int) -> Periods:
    return periods if counted_at(periods, None) == counts else (*periods, position)
