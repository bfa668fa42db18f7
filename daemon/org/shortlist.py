"""Of many repositories, those worth a whole `recall`: it costs twenty times a look at the index."""

import itertools
import math
from collections.abc import Mapping

import msgspec

from loregraph.events.requests.base import several
from loregraph.events.requests.search import Recall

SOUNDING = "sounding"
"""The op that asks for a `Promise`. Its arguments are those of `recall`."""
_FEWEST = 4
_FOR_EACH_RESULT = 0.4


class Promise(msgspec.Struct, frozen=True):
    """How near a repository's best match comes."""

    is_exact: bool
    """It has met that very error, or holds those very words."""
    by_words: float
    by_meaning: float
    model: str
    """Cosines of different models cannot be compared."""


def is_worth_sounding(request: Recall, repositories: int) -> bool:
    is_narrowed = request.branch or several(request.file) or request.since or request.as_of
    return not is_narrowed and repositories > 2 * _room(request.limit)


def shortlist(promises: Mapping[str, Promise], limit: int) -> list[str]:
    """The exact ones, and in turns the nearest by meaning and by words."""
    by_meaning = sorted(promises, key=lambda name: -promises[name].by_meaning)
    models = dict.fromkeys(promises[name].model for name in by_meaning)
    orders = [[name for name in by_meaning if promises[name].model == one] for one in models]
    orders.append(sorted(promises, key=lambda name: -promises[name].by_words))
    in_turns = [*dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*orders))))]
    exact = [name for name in in_turns if promises[name].is_exact][:limit]
    return [*dict.fromkeys([*exact, *in_turns])][: max(_room(limit), len(exact))]


def _room(limit: int) -> int:
    return max(_FEWEST, math.ceil(_FOR_EACH_RESULT * limit))
