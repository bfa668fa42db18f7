"""What a store takes on disk, and what in its log takes most."""

import collections
import contextlib
from pathlib import Path

from loregraph.clients import Client
from loregraph.events.log.reader import LogReader

_LARGEST = 6


def files_mb(lore: Client) -> collections.Counter[str]:
    sizes: collections.Counter[str] = collections.Counter()
    for file in lore.project.store.path.rglob("*"):
        # A temporary file may go meanwhile.
        with contextlib.suppress(FileNotFoundError):
            sizes[file.name] += file.stat().st_size / 1e6 if file.is_file() else 0
    return sizes


def events_mb(log: Path, after: int = 0) -> collections.Counter[str]:
    """By type, the bodies before compression."""
    sizes: collections.Counter[str] = collections.Counter()
    with LogReader(log) as reader:
        for record in reader.read(after):
            sizes[record.type] += len(record.body) / 1e6
    return sizes


def largest(sizes: collections.Counter[str]) -> str:
    return ", ".join(f"{name} {mb:.1f}" for name, mb in sizes.most_common(_LARGEST))
