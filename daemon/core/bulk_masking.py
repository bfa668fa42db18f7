"""Masks many texts at once, where few if any need it."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from loregraph.events.types.fields import Mask

T = TypeVar("T")


def respelled(texts: Iterable[str], mask: Mask) -> dict[str, str]:
    """The texts that `mask` changes, each with what it becomes."""
    found, batches = {}, [list(texts)]
    while batches:
        batch = batches.pop()
        joined = "\n".join(batch)
        if (masked := mask(joined)) == joined:
            continue
        if len(batch) == 1:
            found[joined] = masked
        else:
            batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    return found


def with_masked_keys(by_path: Mapping[str, T], mask: Mask) -> dict[str, T]:
    masked = respelled(by_path, mask)
    return {masked.get(path, path): value for path, value in by_path.items()}
