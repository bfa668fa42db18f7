"""The store's record of the insight documents that we wrote."""

import hashlib
from pathlib import Path

import msgspec

from loregraph.events.support.paths import Project


class OwnFile(msgspec.Struct, frozen=True):
    hash: str
    signature: tuple[int, ...] | None


class Manifest(msgspec.Struct):
    """What we wrote. It is kept in the store, where no clone can supply one."""

    version: int = 1
    files: dict[str, OwnFile] = {}
    drawn: dict[str, str] = {}
    """For each image, what it was made from."""
    failed: str = ""
    """What PlantUML last failed on, which is not tried again."""


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def manifest_of(project: Project) -> Path:
    return project.store.path / "insights" / f"checkout-{project.checkout}.json"
