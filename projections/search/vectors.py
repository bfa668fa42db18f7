"""The embeddings of an index's documents, in memory, and the nearest of them to a query.

A vector comes as one signed byte for each dimension, scaled to fill the byte. Only the upper half
of each byte is held, which moves a cosine by about 0.01.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Label = tuple[int, int]
"""A document's id, and the line at which the embedded piece starts."""

# The vectors' signs pick the few that are compared in full.
_FEWEST_COMPARED = 1500
_COMPARED_FOR_EACH_RESULT = 10
_SAMPLED = 32_768
_BLOCK_ROWS = 32_768
# Of the sixteen values of half a byte.
_MIDDLE = 7.5


class _Block(NamedTuple):
    labels: np.ndarray
    halves: np.ndarray
    squares: np.ndarray
    """Of each vector's length."""
    signs: np.ndarray
    """A column for each vector."""

    def distances(self, signs: np.ndarray) -> np.ndarray:
        total = np.zeros(len(self.labels), np.uint16)
        for ours, theirs in zip(self.signs, signs, strict=True):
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
        blocks, values = list(self._blocks), _matrix(vectors)
        new = _Block(np.array(labels, np.int32), _halved(values), _squares(values), _signs(values))
        if blocks and len(blocks[-1].labels) < _BLOCK_ROWS:
            last = blocks.pop()
            new = _Block(
                np.vstack([last.labels, new.labels]),
                np.vstack([last.halves, new.halves]),
                np.hstack([last.squares, new.squares]),
                np.hstack([last.signs, new.signs]),
            )
        self._blocks = [*blocks, new]

    def remove(self, documents: Sequence[int]) -> None:
        blocks = []
        for block in self._blocks:
            if (kept := ~np.isin(block.labels[:, 0], documents)).all():
                blocks.append(block)
            elif kept.any():
                rows = (block.labels[kept], block.halves[kept], block.squares[kept])
                blocks.append(_Block(*rows, block.signs[:, kept]))
        self._blocks = blocks

    def nearest(self, vector: bytes, limit: int) -> list[tuple[int, int, float]]:
        """Labels, each with its cosine, the nearest first."""
        if not (blocks := self._blocks):
            return []
        query = _matrix([vector])
        most = max(_FEWEST_COMPARED, _COMPARED_FOR_EACH_RESULT * limit)
        likely = list(zip(blocks, _likely_rows(blocks, _signs(query), most), strict=True))
        labels = np.vstack([block.labels.take(rows, axis=0) for block, rows in likely])
        halves = np.vstack([block.halves.take(rows, axis=0) for block, rows in likely])
        squares = np.hstack([block.squares[rows] for block, rows in likely])
        cosines = _cosines(halves, squares, query[0])
        best = np.argsort(-cosines, kind="stable")[:limit]
        documents, lines = labels[best].T.tolist()
        return list(zip(documents, lines, cosines[best].tolist(), strict=True))


def _likely_rows(blocks: list[_Block], signs: np.ndarray, most: int) -> list[np.ndarray]:
    distances = [block.distances(signs) for block in blocks]
    step = sum(map(len, distances)) // _SAMPLED + 1
    within = np.cumsum(np.bincount(np.concatenate([block[::step] for block in distances])))
    farthest = int(np.searchsorted(within, most // step))
    return [np.flatnonzero(block <= farthest) for block in distances]


def _cosines(halves: np.ndarray, squares: np.ndarray, query: np.ndarray) -> np.ndarray:
    asked = query.astype(np.float32)
    first, second = np.hsplit(asked, 2)
    # einsum, unlike a matrix product, starts no threads to spin beside the daemon's own. It also
    # converts the bytes a few at a time.
    products = np.einsum("ij,j->i", halves >> 4, first) + np.einsum("ij,j->i", halves & 15, second)
    lengths = np.sqrt(squares * np.square(asked).sum())
    return np.asarray((products - _MIDDLE * asked.sum()) / np.maximum(lengths, 1))


def _squares(values: np.ndarray) -> np.ndarray:
    held = (values >> 4).astype(np.float32)
    held += 8 - _MIDDLE
    return np.asarray(np.einsum("ij,ij->i", held, held))


def _halved(values: np.ndarray) -> np.ndarray:
    first, second = np.hsplit(((values >> 4) + 8).astype(np.uint8), 2)
    return np.asarray(first << 4 | second)


def _signs(values: np.ndarray) -> np.ndarray:
    packed = np.packbits(values > 0, axis=1)
    words = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
    return np.ascontiguousarray(words.T)


def _matrix(vectors: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)
