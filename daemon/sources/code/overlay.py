"""The uncommitted versions of files. They are named as git will name them, and never logged."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from loregraph.daemon.analysers.code.languages import language_of
from loregraph.daemon.analysers.code.reader import TOO_LARGE, key_for, size_limit
from loregraph.daemon.git.blobs import blob_id, object_format
from loregraph.daemon.git.runner import Git
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.paths import Project, stays_inside


class Overlay(msgspec.Struct):
    keys: dict[str, str] = {}
    skipped: dict[str, str] = {}
    """Why each other edited path has no key; "" if it is gone."""
    readers: dict[str, Callable[[], bytes | None]] = {}
    """By key."""
    marks: dict[str, object] = {}
    """The signature of each file that has a key."""

    def read(self, project: Project, paths: Mapping[str, str], former: "Overlay") -> None:
        """`paths` has each one's spelling on disk."""
        for path, name_on_disk in paths.items():
            location = project.root / name_on_disk
            mark = signature(location)
            try:
                if location.is_symlink() or (mark and not stays_inside(project.root, location)):
                    self.skipped[path] = "it is a link"
                elif mark is None or location.is_dir():
                    self.skipped[path] = ""
                else:
                    key = former.keys[path] if former.marks.get(path) == mark else None
                    key = key or key_for(path, _blob(project, location)[0])
                    self.keys[path], self.marks[path] = key, mark
                    self.readers[key] = functools.partial(_again, project, location, key)
            except (LoregraphError, OSError) as error:
                is_large = getattr(error, "code", "") == "too_large"
                self.skipped[path] = TOO_LARGE if is_large else "it cannot be read"


def _blob(project: Project, location: Path) -> tuple[str, bytes]:
    raw = read_limited(location, size_limit(language_of(location.name)), within=project.root)
    return blob_id(raw, _algorithm(project.root)), raw


def _again(project: Project, location: Path, key: str) -> bytes | None:
    """None if it has changed since, in which case another scan is on its way."""
    try:
        blob, raw = _blob(project, location)
    except (LoregraphError, OSError):
        return None
    return raw if key.startswith(blob) else None


@functools.cache
def _algorithm(root: Path) -> str:
    return object_format(Git(root))
