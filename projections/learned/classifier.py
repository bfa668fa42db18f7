"""Logistic regression over named features, and perhaps an embedding."""

import functools
from collections.abc import Mapping, Sequence
from importlib import resources

import msgspec
import numpy as np
from numpy.typing import NDArray

Features = Mapping[str, float]
Chances = dict[str, float]
"""The probability of each label. They are independent of each other."""

BIAS = "bias"


class Weights(msgspec.Struct, frozen=True):
    """As a file of `weights/` has them: each list has one number for each label."""

    labels: list[str]
    features: dict[str, list[float]]
    dimensions: list[list[float]] = []
    """For each of an embedding's."""


class Classifier:
    def __init__(self, weights: Weights) -> None:
        self.labels = weights.labels
        self._rows = {name: row for row, name in enumerate(weights.features)}
        self._weights = np.array(list(weights.features.values()))
        self._dimensions = np.array(weights.dimensions)

    def chances(self, features: Features, vector: bytes | None = None) -> Chances:
        """A feature that it was not fitted on counts for nothing."""
        rows = self._rows
        known = {rows[name]: value for name, value in features.items() if name in rows}
        values = np.fromiter(known.values(), float, len(known))
        odds = self._weights[rows[BIAS]] + values @ self._weights[list(known)]
        if vector is not None:
            odds += unit_vectors([vector])[0] @ self._dimensions
        return dict(zip(self.labels, (0.5 + 0.5 * np.tanh(odds / 2)).tolist(), strict=True))


@functools.cache
def classifier(name: str) -> Classifier:
    packed = (resources.files(__package__) / "weights" / f"{name}.json").read_bytes()
    return Classifier(msgspec.json.decode(packed, type=Weights))


def unit_vectors(vectors: Sequence[bytes]) -> NDArray[np.float64]:
    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(float)
    scaled: NDArray[np.float64] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled
