"""When something counted: the positions at which it began, ceased, began again, and so on."""

from bisect import bisect_right

Periods = tuple[int, ...]


def counted_at(periods: Periods, position: int | None) -> bool:
    """`None` is now."""
    return (len(periods) if position is None else bisect_right(periods, position)) % 2 == 1


def periods_after(periods: Periods, counts: bool, position: int) -> Periods:
    return periods if counted_at(periods, None) == counts else (*periods, position)


def stood_at(since: int, until: int | None, position: int | None) -> bool:
    """As `counted_at`, for what has only one period."""
    if position is None:
        return until is None
    return since <= position and (until is None or position < until)
