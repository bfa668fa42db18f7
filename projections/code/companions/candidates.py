"""The files that are worth ranking for a given one, each with its signs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from loregraph.projections.code.companions.incidence import Numbers, Signs, Values

_MOST = 100
_MOST_COUNTED = 20
# Only a sieve: it has to let the right files through, in any order.
_PROMISE = {
    "follows in years": 1.0,
    "follows in a while": 1.0,
    "follows its companions": 0.5,
    "follows its folder": 0.5,
    "busy in a while": 1.0,
    "like path": 1.5,
    "like folder": 0.5,
    "same name": 1.0,
    "same ending": 0.3,
    "uses it": 0.4,
    "used by it": 0.3,
    "uses the same": 0.3,
    "uses its users": 0.2,
    "defines the same": 0.3,
    "its test": 2.0,
}


@dataclass
class Candidates:
    files: Numbers
    signs: Signs

    @classmethod
    def among(cls, signs: Signs, given: int, is_eligible: NDArray[np.bool_]) -> "Candidates":
        """The most frequent companions always are, or counting could beat any weights."""
        promise = sum(signs[name] * worth for name, worth in _PROMISE.items() if name in signs)
        files = np.flatnonzero(is_eligible)
        files = files[files != given]
        likely = np.argsort(-np.asarray(promise)[files], kind="stable")[:_MOST]
        counted = np.argsort(-signs["count"][files], kind="stable")[:_MOST_COUNTED]
        files = files[np.union1d(likely, counted)]
        return cls(files, {name: values[files] for name, values in signs.items()})

    def table(self, names: list[str]) -> Values:
        return np.column_stack([self.signs[name] for name in names])
