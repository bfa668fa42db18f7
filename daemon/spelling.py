"""Masks many texts at once, where few if any need it."""

from collections.abc import Callable, Iterable

Mask = Callable[[str], str]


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
