"""Fits a classifier, scores it on repositories that it did not see, and saves its weights."""

import json
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GroupKFold

from loregraph.projections.learned.classifier import BIAS, Features, Weights, unit_vectors

WEIGHTS = Path(__file__).resolve().parents[2] / "projections" / "learned" / "weights"
# A word that fewer repositories use is a project's own, and must not end up in the weights.
FEWEST_REPOSITORIES = 3
LEAST_WEIGHT = 0.02
warnings.simplefilter("ignore", ConvergenceWarning)


@dataclass
class Example:
    repository: str
    features: Features
    labels: set[str]
    vector: bytes | None = None


def fit(
    examples: Sequence[Example], labels: Sequence[str], freedom: float = 1.0, of_vector: float = 2.0
) -> Weights:
    """`freedom` is scikit-learn's C. `of_vector` scales the embedding against the features."""
    names, matrix = _matrix(examples, of_vector)
    columns = []
    for label in labels:
        model = _fitted(matrix, _truth(examples, label), freedom)
        columns.append([*model.intercept_, *model.coef_[0]])
    rows = np.array(columns).T
    named = dict(zip([BIAS, *names], rows.round(2).tolist(), strict=False))
    kept = {n: row for n, row in named.items() if n == BIAS or max(map(abs, row)) >= LEAST_WEIGHT}
    return Weights(list(labels), kept, (of_vector * rows[len(named) :]).round(2).tolist())


def held_out(
    examples: Sequence[Example], labels: Sequence[str], freedom: float = 1.0, of_vector: float = 2.0
) -> list[dict[str, float]]:
    """Each example's chances, by a classifier that saw nothing of its repository."""
    _, matrix = _matrix(examples, of_vector)
    groups, chances = [one.repository for one in examples], np.zeros((len(examples), len(labels)))
    for seen, unseen in GroupKFold(min(5, len(set(groups)))).split(matrix, groups=groups):
        for column, label in enumerate(labels):
            model = _fitted(matrix[seen], _truth(examples, label)[seen], freedom)
            chances[unseen, column] = model.predict_proba(matrix[unseen])[:, 1]
    return [dict(zip(labels, row, strict=True)) for row in chances.tolist()]


def report(name: str, examples: Sequence[Example], chances: Sequence[dict[str, float]]) -> None:
    for label in chances[0]:
        truth, found = _truth(examples, label), [one[label] for one in chances]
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


def _fitted(matrix: sparse.csr_matrix, truth: np.ndarray, freedom: float) -> LogisticRegression:
    return LogisticRegression(C=freedom, max_iter=200).fit(matrix, truth)


def _truth(examples: Sequence[Example], label: str) -> np.ndarray:
    return np.array([label in one.labels for one in examples])


def _matrix(examples: Sequence[Example], of_vector: float) -> tuple[list[str], sparse.csr_matrix]:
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
    matrix = sparse.csr_matrix((values, columns, starts), (len(examples), len(names)), dtype=float)
    if examples[0].vector is None:
        return names, matrix
    vectors = of_vector * unit_vectors([one.vector for one in examples])
    return names, sparse.hstack([matrix, vectors], format="csr")
