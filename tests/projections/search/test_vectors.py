import numpy as np
import pytest

from loregraph.projections.search.vectors import Vectors


@pytest.mark.parametrize("count", [50, 40_000])
def test_the_nearest_vectors_are_those_of_an_exact_comparison(count):
    random = np.random.default_rng(0)
    values = random.integers(-127, 128, (count, 384), np.int8)
    planted = [3, count // 2, count - 1]
    values[planted] = values[7] // 2 + random.integers(-40, 40, (3, 384), np.int8)
    vectors = Vectors()
    for rows in np.array_split(np.arange(count), 7):
        vectors.add([(row, 1) for row in rows], [bytes(values[row]) for row in rows])
    unit = values / np.linalg.norm(values.astype(float), axis=1, keepdims=True)
    exact = np.argsort(-unit @ unit[7])[:4]
    found = vectors.nearest(bytes(values[7]), 4)
    cosines = dict(zip(exact, unit[exact] @ unit[7], strict=True))
    assert {row: cosine for row, _, cosine in found} == pytest.approx(cosines, abs=0.01)
