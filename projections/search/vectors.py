"""The embeddings of an index's documents, in memory, and the nearest of them to a query.

A vector is one signed byte for each dimension, scaled to fill the byte.
"""

from collections.abc import Sequence

import numpy as np

Label = tuple[int, int]
"""A document's id, and the line at which the embedded piece starts."""

# Past this many, the vectors' signs pick the few that are compared in full.
_MOST_COMPARED = 6000
_BLOCK_ROWS = 32_768


class _Block:
    def __init__(self, labels: np.ndarray, values: np.ndarray) -> None:
        self.labels, self.values = labels, values
        packed = np.packbits(values > 0, axis=1)
        words = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
        self.signs = np.ascontiguousarray(words.T)

    def distances(self, query: "_Block") -> np.ndarray:
        total = np.zeros(len(self.labels), np.uint16)
        for ours, theirs in zip(self.signs, query.signs, strict=True):
            total += np.bitwise_count(ours ^ theirs)
        return total


class Vectors:
    """One thread may add while others search."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    def __len__(self) -> int:
        return sum(len(block.labels) for block in self._blocks)

    def add(self, labels: Sequence[Label], vectors: Sequence[bytes]) -> None:
        if not labels:
            return
        blocks, named, values = list(self._blocks), np.array(labels, np.int32), _matrix(vectors)
        if blocks and len(blocks[-1].labels) < _BLOCK_ROWS:
            last = blocks.pop()
            named, values = np.vstack([last.labels, named]), np.vstack([last.values, values])
        self._blocks = [*blocks, _Block(named, values)]

    def nearest(self, vector: bytes, limit: int) -> list[tuple[int, int, float]]:
        """Labels, each with its cosine, the nearest first."""
        if not (blocks := self._blocks):
            return []
        query = _Block(np.zeros((1, 2)), _matrix([vector]))
        rows = _likely_rows(blocks, query, max(_MOST_COMPARED, 4 * limit))
        labels = np.vstack([block.labels[kept] for block, kept in zip(blocks, rows, strict=True)])
        values = np.vstack([block.values[kept] for block, kept in zip(blocks, rows, strict=True)])
        cosines = _cosines(values, query.values[0])
        best = np.argsort(-cosines, kind="stable")[:limit]
        return [
            (document, line, cosine)
            for (document, line), cosine in zip(
                labels[best].tolist(), cosines[best].tolist(), strict=True
            )
        ]


def _likely_rows(blocks: list[_Block], query: _Block, most: int) -> list[np.ndarray]:
    distances = [block.distances(query) for block in blocks]
    within = np.cumsum(np.bincount(np.concatenate(distances)))
    farthest = np.searchsorted(within, most)
    return [np.flatnonzero(block <= farthest) for block in distances]


def _cosines(values: np.ndarray, query: np.ndarray) -> np.ndarray:
    rows, asked = values.astype(np.float32), query.astype(np.float32)
    # einsum, unlike a matrix product, starts no threads to spin beside the daemon's own.
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows) * np.square(asked).sum())
    return np.asarray(np.einsum("ij,j->i", rows, asked) / np.maximum(lengths, 1))


def _matrix(vectors: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)
