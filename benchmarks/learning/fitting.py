"""Fits a classifier, scores it on repositories that it did not see, and saves its weights."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GroupKFold

from loregraph.projections.learned.classifier import BIAS, Features, Weights, unit_vectors

WEIGHTS = Path(__file__).resolve().parents[2] / "projections" / "learned" / "weights"
# A word that fewer repositories use is a project's own, and must not end up in the weights.
FEWEST_REPOSITORIES = 3
LEAST_WEIGHT = 0.02


@dataclass
class Example:
    repository: str
    features: Features
    labels: set[str]
    vector: bytes | None = None


def fit(
    examples: Sequence[Example], labels: Sequence[str], freedom: float = 1.0, of_vector: float = 2.0
) -> Weights:
    """The less `freedom`, the smaller the weights. `of_vector` scales the embedding."""
    names, matrices = _matrices(examples, of_vector)
    rows = _fitted(matrices, _truth(examples, labels), freedom)
    named = dict(zip([BIAS, *names], rows.round(2).tolist(), strict=False))
    kept = {n: row for n, row in named.items() if n == BIAS or max(map(abs, row)) >= LEAST_WEIGHT}
    return Weights(list(labels), kept, (of_vector * rows[len(named) :]).round(2).tolist())


def held_out(
    examples: Sequence[Example], labels: Sequence[str], freedom: float = 1.0, of_vector: float = 2.0
) -> list[dict[str, float]]:
    """Each example's chances, by a classifier that saw nothing of its repository."""
    (_, matrices), truth = _matrices(examples, of_vector), _truth(examples, labels)
    groups, chances = [one.repository for one in examples], np.zeros(truth.shape)
    for seen, unseen in GroupKFold(min(5, len(set(groups)))).split(truth, groups=groups):
        rows = _fitted([matrix[seen] for matrix in matrices], truth[seen], freedom)
        chances[unseen] = special.expit(_odds([matrix[unseen] for matrix in matrices], rows))
    return [dict(zip(labels, row, strict=True)) for row in chances.tolist()]


def report(name: str, examples: Sequence[Example], chances: Sequence[dict[str, float]]) -> None:
    for label in chances[0]:
        truth, found = _truth(examples, [label])[:, 0], [one[label] for one in chances]
        print(
            f"{name} {label}: {truth.sum()} of {len(truth)}, AUC {roc_auc_score(truth, found):.3f},"
            f" average precision {average_precision_score(truth, found):.3f}",
            flush=True,
        )


def save(name: str, weights: Weights) -> None:
    """One feature a line, so that two fits can be compared."""

    def packed(value: object) -> str:
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

    features = ",\n".join(f"{packed(n)}:{packed(row)}" for n, row in weights.features.items())
    (WEIGHTS / f"{name}.json").write_text(
        f'{{"labels":{packed(weights.labels)},\n"dimensions":{packed(weights.dimensions)},\n'
        f'"features":{{\n{features}\n}}}}\n'
    )


def _fitted(matrices: list, truth: np.ndarray, freedom: float) -> np.ndarray:
    """The bias, and then a row for each column. All labels share each pass over the examples."""
    shape = (1 + sum(matrix.shape[1] for matrix in matrices), truth.shape[1])
    # With each weight scaled by its curvature, rare and common features settle equally fast.
    squares = [np.asarray((matrix * matrix).sum(axis=0)) for matrix in matrices]
    spread = np.outer(np.concatenate([[len(truth)], *squares]), truth.var(axis=0))
    scale = 1 / np.sqrt(spread + 1 / freedom)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        rows = flat.reshape(shape) * scale
        odds = _odds(matrices, rows)
        errors = special.expit(odds) - truth
        slope = np.vstack([errors.sum(axis=0), *(matrix.T @ errors for matrix in matrices)])
        slope[1:] += rows[1:] / freedom
        misfit = np.log1p(np.exp(-abs(odds))) + np.maximum(odds, 0) - odds * truth
        total = misfit.sum(dtype=float) + (rows[1:] ** 2).sum() / (2 * freedom)
        return total, (slope * scale).ravel()

    limits = {"maxiter": 150, "ftol": 1e-5, "maxcor": 5}
    best = optimize.minimize(loss, np.zeros(shape).ravel(), (), "L-BFGS-B", True, options=limits)
    return best.x.reshape(shape) * scale


def _odds(matrices: list, rows: np.ndarray) -> np.ndarray:
    bias, *parts = np.split(rows.astype(np.float32), [1, 1 + matrices[0].shape[1]])
    return bias + sum(matrix @ part for matrix, part in zip(matrices, parts, strict=False))


def _truth(examples: Sequence[Example], labels: Sequence[str]) -> np.ndarray:
    return np.array([[label in one.labels for label in labels] for one in examples])


def _matrices(examples: Sequence[Example], of_vector: float) -> tuple[list[str], list]:
    """A sparse one of the features, and a dense one of the embeddings if there are any."""
    users = defaultdict(set)
    for one in examples:
        for name in one.features:
            users[name].add(one.repository)
    names = sorted(name for name, using in users.items() if len(using) >= FEWEST_REPOSITORIES)
    column = {name: number for number, name in enumerate(names)}
    values, columns, starts = [], [], [0]
    for one in examples:
        for name, value in one.features.items():
            if name in column:
                values.append(value)
                columns.append(column[name])
        starts.append(len(values))
    matrix = sparse.csr_array((values, columns, starts), (len(examples), len(names)), np.float32)
    if examples[0].vector is None:
        return names, [matrix]
    vectors = of_vector * unit_vectors([one.vector for one in examples])
    return names, [matrix, vectors.astype(np.float32)]
