"""Fits the prior of `impact`: the two networks that rank a file's companions.

Usage: python benchmarks/learning/fit_impact.py CLONE...

A question gives one file of a commit, and asks for the others, of any kind. Its signs are those of
a snapshot from before the commit.
"""

import argparse
import copy
import random
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import msgspec
import numpy as np
from snapshots import Snapshot, snapshots

from loregraph.projections.code.companions.network import Layers, shares
from loregraph.projections.code.companions.ranker import Ranker
from loregraph.projections.code.companions.replay import Question, Replay, stacked

_HIDDEN, _EPOCHS, _BATCH, _RATE, _DECAY = 24, 8, 32, 0.006, 1e-2
_MOST_FILES = 20


def questions(snapshot: Snapshot) -> Iterator[Question]:
    """Some are asked with a short history or none, as in a new project or a shallow clone."""
    chance, rankers = random.Random(0), []
    for kept in (len(snapshot.past.touches), 0, 10, 60):
        past = copy.copy(snapshot.past)
        past.touches = past.touches[len(past.touches) - kept :]
        past.memo = {}
        rankers.append(Ranker(snapshot.code, past))
    for files in snapshot.later:
        if 2 <= len(files) <= _MOST_FILES:
            sources = [path for path in files if snapshot.code.role(path) == "source"] or files
            for ranker, givens in (
                (rankers[0], sources),
                (chance.choice([rankers[0], *rankers]), files),
            ):
                given = chance.choice(givens)
                others = [ranker.names.numbers[path] for path in files if path != given]
                yield Question.of(ranker.candidates(given), others)


def trained(asked: list[Question], signs: list[str]) -> Layers:
    """Adam on the cross-entropy of the candidates' shares."""
    tables, answers, padding = (part.astype(np.float32) for part in stacked(asked, signs))
    chance, mean = np.random.default_rng(0), tables[padding == 0].mean(axis=0)
    tables -= mean
    inputs = chance.normal(0, 0.15, (len(signs), 1 + _HIDDEN)).astype(np.float32)
    biases, outputs = np.zeros(1 + _HIDDEN, np.float32), np.zeros(_HIDDEN, np.float32)
    inputs[:, 0], biases[0] = 0, -4
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in (inputs, biases, outputs)]
    steps = _EPOCHS * len(asked) // _BATCH
    for step in range(steps):
        batch = chance.integers(len(asked), size=_BATCH)
        rows = tables[batch].reshape(-1, len(signs))
        sums = rows @ inputs + biases
        hidden = np.maximum(sums[:, 1:], 0)
        scores = (sums[:, 0] + hidden @ outputs).reshape(_BATCH, -1) + padding[batch]
        errors = (shares(scores) - answers[batch]).reshape(-1, 1) / _BATCH
        back = np.hstack([errors, errors * outputs * (hidden > 0)])
        slopes = (
            rows.T @ back + _DECAY * inputs,
            back.sum(axis=0),
            errors[:, 0] @ hidden + _DECAY * outputs,
        )
        rate = _RATE * min(1 - step / steps, (step + 1) / 100)
        for part, slope, (first, second) in zip(
            (inputs, biases, outputs), slopes, moments, strict=True
        ):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            part -= rate * first / (np.sqrt(second) + 1e-8)
    rounded = [
        part.astype(float).round(3).tolist() for part in (inputs, biases - mean @ inputs, outputs)
    ]
    return Layers(dict(zip(signs, rounded[0], strict=True)), *rounded[1:])


def write(taken: list[Snapshot]) -> None:
    asked = [question for snapshot in taken for question in questions(snapshot)]
    examples = {
        "companions": asked[0],
        "companions_without_code": next(Replay(taken[0].past).questions()),
    }
    for name, example in examples.items():
        layers = trained(asked, list(example.candidates.signs))
        file = resources.files("loregraph.projections.learned") / f"weights/networks/{name}.json"
        Path(str(file)).write_bytes(msgspec.json.encode(layers).replace(b"],", b"],\n") + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    write([snapshot for clone in parser.parse_args().clones for snapshot in snapshots(clone)])
