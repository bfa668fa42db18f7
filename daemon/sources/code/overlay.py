"""The uncommitted versions of files. They are named as git will name them, and never logged."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from loregraph.daemon.analysers.code.reader import key_for
from loregraph.daemon.sources.code.library import TOO_LARGE
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.paths import Project, stays_inside

BlobOf = Callable[[Project, bytes], str]


class Overlay(msgspec.Struct):
    keys: dict[str, str] = {}
    skipped: dict[str, str] = {}
    deleted: set[str] = set()
    readers: dict[str, Callable[[], bytes | None]] = {}
    marks: dict[str, object] = {}


def read_overlay(
    project: Project, paths: Mapping[str, str], former: Overlay, blob_of: BlobOf
) -> Overlay:
    """`paths` has each one's spelling on disk."""
    overlay = Overlay()
    for path, name_on_disk in paths.items():
        location = project.root / name_on_disk
        mark = signature(location)
        if location.is_symlink() or (mark and not stays_inside(project.root, location)):
            overlay.skipped[path] = "it is a link"
        elif mark is None or location.is_dir():
            overlay.deleted.add(path)
        else:
            try:
                is_same = former.marks.get(path) == mark
                key = (
                    former.keys[path]
                    if is_same
                    else key_for(
                        path,
                        blob_of(
                            project,
                            read_limited(location, limits.SOURCE_BYTES, within=project.root),
                        ),
                    )
                )
            except (LoregraphError, OSError) as error:
                is_large = getattr(error, "code", "") == "too_large"
                overlay.skipped[path] = TOO_LARGE if is_large else "it cannot be read"
                continue
            overlay.keys[path], overlay.marks[path] = key, mark
            overlay.readers[key] = functools.partial(_read_again, project, location, key, blob_of)
    return overlay


def _read_again(project: Project, location: Path, key: str, blob_of: BlobOf) -> bytes | None:
    """None if it has changed since, in which case another scan is on its way."""
    try:
        raw = read_limited(location, limits.SOURCE_BYTES, within=project.root)
    except (LoregraphError, OSError):
        return None
    return raw if key.startswith(blob_of(project, raw)) else None
