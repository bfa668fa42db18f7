"""Logistic regression over named features, and perhaps an embedding."""

import functools
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING

import msgspec

# Only embeddings need numpy, which takes longer to import than `impact` to answer.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Features = Mapping[str, float]
Group = tuple[str, Iterable[str], float]
"""Features of one value: what their names begin with, the rest of each, and that value."""
Chances = dict[str, float]
"""The probability of each label. They are independent of each other."""

BIAS = "bias"


class Weights(msgspec.Struct, frozen=True):
    """As a file of `weights/` has them: each list has one number for each label."""

    labels: list[str]
    features: dict[str, list[float]]
    dimensions: list[list[float]] = []
    """For each of an embedding's."""


def chance(odds: float) -> float:
    """From their logarithm."""
    return 0.5 + 0.5 * math.tanh(odds / 2)


class Classifier:
    def __init__(self, weights: Weights) -> None:
        self.labels, self._weights = weights.labels, weights
        self._rows_after = {"": weights.features}

    def chances(self, features: Features, vector: bytes | None = None) -> Chances:
        """A feature that it was not fitted on counts for nothing."""
        rows = self._weights.features
        known = [name for name, value in features.items() if value and name in rows]
        values = [1.0, *map(features.__getitem__, known)]
        columns = zip(rows[BIAS], *map(rows.__getitem__, known), strict=True)
        odds = [sum(map(operator.mul, values, column)) for column in columns]
        if vector is not None:
            odds = (unit_vectors([vector])[0] @ self._dimensions + odds).tolist()
        return {label: chance(odds[n]) for n, label in enumerate(self.labels)}

    def chances_of(self, groups: Iterable[Group]) -> Chances:
        """As `chances`, but no name is put together, and each group is multiplied once."""
        odds = self._weights.features[BIAS]
        for prefix, names, value in groups:
            if found := [*filter(None, map(self._rows_of(prefix).get, names))]:
                totals = map(sum, zip(*found))  # noqa: B905
                odds = [before + value * total for before, total in zip(odds, totals)]  # noqa: B905
        return dict(zip(self.labels, map(chance, odds)))  # noqa: B905

    def _rows_of(self, prefix: str) -> dict[str, list[float]]:
        if (rows := self._rows_after.get(prefix)) is None:
            named = self._weights.features.items()
            rows = {name[len(prefix) :]: row for name, row in named if name.startswith(prefix)}
            self._rows_after[prefix] = rows
        return rows

    def odds(self, features: Features, label: str) -> float:
        """The logarithm of one label's."""
        rows, column = self._weights.features, self.labels.index(label)
        parts = [rows[name][column] * value for name, value in features.items() if name in rows]
        return rows[BIAS][column] + sum(parts)

    @functools.cached_property
    def _dimensions(self) -> "NDArray[np.float64]":
        import numpy as np

        return np.array(self._weights.dimensions)


@functools.cache
def classifier(name: str) -> Classifier:
    packed = (resources.files(__package__) / "weights" / f"{name}.json").read_bytes()
    return Classifier(msgspec.json.decode(packed, type=Weights))


def unit_vectors(vectors: Sequence[bytes]) -> "NDArray[np.float64]":
    import numpy as np

    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(float)
    scaled: NDArray[np.float64] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled
