"""Which agents' chats the last daemon had read whole, so that a restart need not open them.

A receipt holds only while the file, the log's reading of it and the release are all as they were.
"""

import contextlib
from collections.abc import Iterable

from loregraph import __version__
from loregraph.daemon.sources.chats.reader import TranscriptFile
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import Store
from loregraph.events.types.registers import hash_value
from loregraph.projections.chats.rows import Transcript

_NAME = "chats-read"


def receipt(file: TranscriptFile, logged: Transcript | None) -> str | None:
    if logged and logged.is_agents_own and logged.present and not logged.gone:
        return hash_value([__version__, logged.key, logged.hash, repr(file.signature)])
    return None


def load_receipts(store: Store) -> set[str]:
    with contextlib.suppress(OSError, ValueError):
        return set((store.cache / _NAME).read_text().split())
    return set()


def save_receipts(store: Store, receipts: Iterable[str | None]) -> None:
    if kept := sorted(filter(None, receipts)):
        with contextlib.suppress(OSError):
            write_atomically(store.cache / _NAME, "\n".join(kept).encode())
