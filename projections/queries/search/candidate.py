"""Something that may become a hit, once it has been ranked."""

import math
from collections.abc import Callable

import msgspec

from loregraph.events.replies import Hit
from loregraph.projections.text.excerpts import Excerpt

_MOST_AGEING = 0.06
_HALF_LIFE_MS = 180 * 86_400_000


class Candidate(msgspec.Struct):
    text: str
    """What the query is looked for in."""
    hit: Callable[[Excerpt], Hit]
    weight: float = 1.0
    group: str | None = None
    """Candidates of one group give way to others after the first."""
    names: tuple[str, ...] = ()
    """A query that is one of these asks for this very thing."""
    time_ms: int | None = None


def recency_weight(time_ms: int | None, newest_ms: int) -> float:
    """Measured from the newest rival, as a query has no clock. It only settles close calls."""
    if time_ms is None:
        return 1.0
    return 1 - _MOST_AGEING * (1 - math.pow(0.5, max(newest_ms - time_ms, 0) / _HALF_LIFE_MS))
