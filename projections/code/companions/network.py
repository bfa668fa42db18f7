"""The networks that score candidates as other projects' commits taught them."""

import functools
from importlib import resources

import msgspec
import numpy as np

from loregraph.projections.code.companions.incidence import Values


class Layers(msgspec.Struct, frozen=True):
    """As a file of `learned/weights/networks/` has them."""

    signs: dict[str, list[float]]
    """Each one's weight in the score itself, and then in each hidden unit."""
    biases: list[float]
    outputs: list[float]


class Network:
    def __init__(self, layers: Layers) -> None:
        self.signs = list(layers.signs)
        self._inputs = np.array(list(layers.signs.values()))
        self._biases, self._outputs = np.array(layers.biases), np.array(layers.outputs)

    def scores(self, table: Values) -> Values:
        sums = table @ self._inputs + self._biases
        scores: Values = sums[:, 0] + np.maximum(sums[:, 1:], 0) @ self._outputs
        return scores


@functools.cache
def network(name: str) -> Network:
    file = resources.files("loregraph.projections.learned") / f"weights/networks/{name}.json"
    return Network(msgspec.json.decode(file.read_bytes(), type=Layers))


def shares(scores: Values) -> Values:
    """Along the last axis. The rest goes to files that are no candidates, which score 0."""
    top = scores.max(axis=-1, keepdims=True, initial=0)
    odds = np.exp(scores - top)
    found: Values = odds / (odds.sum(axis=-1, keepdims=True) + np.exp(-top))
    return found
