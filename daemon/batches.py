"""Cuts work into batches."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(itertools.islice(rest, size)):
        yield batch


def batched_by_bytes(
    items: Iterable[T], size: int, full_bytes: int, bytes_of: Callable[[T], int]
) -> Iterator[list[T]]:
    """A batch also ends with the item that takes it over `full_bytes`."""
    batch, held_bytes = [], 0
    for item in items:
        batch.append(item)
        held_bytes += bytes_of(item)
        if held_bytes > full_bytes or len(batch) == size:
            yield batch
            batch, held_bytes = [], 0
    if batch:
        yield batch
