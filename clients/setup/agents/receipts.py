"""What `init --agent` did to each file, kept in the store so that `--undo` can be exact.

A receipt holds the way back and not a copy, as a config often holds other servers' keys.
"""

import hashlib
from pathlib import Path

import msgspec

from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import Project
from loregraph.events.support.sequences import common_start


class Splice(msgspec.Struct, frozen=True):
    """Turns the text that we wrote back into the one that we found."""

    digest: str
    start: int
    end: int
    former: str

    @classmethod
    def between(cls, found: str, written: str) -> "Splice":
        start = common_start(found, written)
        tail = common_start(found[start:][::-1], written[start:][::-1])
        return cls(_digest(written), start, len(written) - tail, found[start : len(found) - tail])

    def revert(self, text: str) -> str | None:
        """None if the text was edited since."""
        if _digest(text) != self.digest:
            return None
        return text[: self.start] + self.former + text[self.end :]


class Receipt(msgspec.Struct, frozen=True):
    splice: Splice | None
    made_file: bool

    def former(self, text: str) -> str | None:
        return self.splice.revert(text) if self.splice else None


def read_receipts(project: Project) -> dict[str, Receipt]:
    """By the config's path."""
    try:
        return msgspec.json.decode(_file(project).read_bytes(), type=dict[str, Receipt])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def write_receipts(project: Project, receipts: dict[str, Receipt]) -> None:
    if receipts:
        project.store.path.mkdir(mode=0o700, exist_ok=True)
        write_atomically(_file(project), msgspec.json.encode(receipts))
    else:
        _file(project).unlink(missing_ok=True)


def _file(project: Project) -> Path:
    suffix = f"-{project.checkout}" if project.checkout else ""
    return project.store.path / f"agents{suffix}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
