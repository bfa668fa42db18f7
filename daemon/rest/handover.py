"""What a daemon leaves for the watcher that it becomes."""

import json
import os
import tempfile

import msgspec

from loregraph import __version__
from loregraph.daemon.rest.marks import Outlook
from loregraph.events.support.paths import Store


class Handover(msgspec.Struct, frozen=True):
    outlook: Outlook
    marks: dict[str, str]
    """The log has all that had happened when these were taken."""
    announcement: dict[str, int]
    rescan_s: float
    is_polling: bool
    uses_models: bool
    exit_in_s: float
    version: str = __version__


def leave(handover: Handover, store: Store) -> int:
    """Returns the descriptor of a file that has no name."""
    with tempfile.TemporaryFile(dir=store.path) as file:
        # Unlike msgspec's, this JSON can hold a file's name that is not UTF-8.
        file.write(json.dumps(msgspec.to_builtins(handover)).encode())
        file.seek(0)
        return os.dup(file.fileno())


def take(descriptor: int) -> Handover | None:
    """None if another release left it."""
    with open(descriptor, "rb") as file:
        left = json.load(file)
    try:
        return msgspec.convert(left, Handover) if left.get("version") == __version__ else None
    except msgspec.ValidationError:
        return None
