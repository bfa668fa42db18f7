"""Finds the files of knowledge: in checkouts, and in commits."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from loregraph.daemon.formats.file_edits import FileEdits
from loregraph.daemon.git.blobs import blob_id, object_format
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.git.tips import plain_files
from loregraph.events.replies import Problem
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.paths import CHANGES_FOLDER, EXPORT_FOLDER, Project, stays_inside

_KNOWLEDGE_FILE = re.compile(
    rf"(?:{re.escape(EXPORT_FOLDER)}/(?:changes/)?[^./][^/]*|shared-memory[^/]*)\.json",
    re.IGNORECASE,
)
REMEMBERED_COMMITS = 16
LEADS_OUT = "Skipped. It is a link that leads out of the checkout; `loregraph import` can read it."

Mark = tuple[int, ...]
"""Inode, size and time of change, which a rename keeps."""
Lister = Callable[[Project, list[Problem]], Iterable[str]]


class OnDisk(msgspec.Struct, frozen=True):
    project: Project
    path: str
    blob: str
    mark: Mark

    @property
    def location(self) -> Path:
        return self.project.root / self.path

    def read(self) -> bytes:
        return read_limited(self.location, limits.IMPORT_BYTES, within=self.project.root)


def read_ours(content: bytes) -> FileEdits:
    # Imported here because pydantic takes longer to load than a restart does.
    from loregraph.daemon.formats.knowledge_file import read_knowledge

    return read_knowledge(content)


class Version(msgspec.Struct, frozen=True):
    """A file's content, whose edits come and go as one batch."""

    path: str
    blob: str
    file: OnDisk | None = None
    """Where to read it, if not from git."""
    parse: Callable[[bytes], FileEdits] = read_ours


def mark_of(path: Path | str) -> Mark | None:
    return found[:3] if (found := signature(path)) else None


class KnowledgeFiles:
    """Knows the blob of each file on disk for as long as its mark stays."""

    def __init__(self) -> None:
        self._algorithm: str | None = None
        self._blobs: dict[Lister, dict[tuple[str, Mark], str]] = {}
        self._announced: dict[str, tuple[Mark, str]] = {}

    def blob_of(self, project: Project, content: bytes | list[bytes]) -> str:
        self._algorithm = self._algorithm or object_format(Git(project.root))
        return blob_id(content, self._algorithm)

    def announce(self, location: Path, mark: Mark, blob: str) -> None:
        """Say what a file that we are about to write holds, so that it need not be read."""
        self._announced[str(location)] = (mark, blob)

    def announced(self, location: Path | str, mark: Mark) -> str | None:
        found = self._announced.get(str(location))
        return found[1] if found and found[0] == mark else None

    def distrust_file_times(self) -> None:
        self._blobs = {}

    def on_disk(
        self, lister: Lister, projects: list[Project], problems: list[Problem]
    ) -> list[OnDisk]:
        found, blobs, known = [], {}, self._blobs.get(lister, {})
        for project in projects:
            for path in lister(project, problems):
                location = f"{project.root}/{path}"
                if (mark := mark_of(location)) is None:
                    continue
                try:
                    blob = known.get((location, mark)) or self.announced(location, mark)
                    blob = blob or self.blob_of(project, OnDisk(project, path, "", mark).read())
                except FileNotFoundError:
                    continue
                except (LoregraphError, OSError) as error:
                    problems.append(Problem(path, f"Skipped. {getattr(error, 'strerror', error)}"))
                    continue
                blobs[location, mark] = blob
                found.append(OnDisk(project, path, blob, mark))
        self._blobs[lister] = blobs
        return found


@functools.lru_cache(REMEMBERED_COMMITS)
def in_commit(root: Path, commit: str) -> dict[str, str]:
    """The blob of each export and change file, by path."""
    listed = plain_files(Git(root), commit, "--", ".", f"{EXPORT_FOLDER}/", f"{CHANGES_FOLDER}/")
    return {path: blob for path, blob in listed.items() if _KNOWLEDGE_FILE.fullmatch(path)}


def list_checkout(project: Project, problems: list[Problem]) -> list[str]:
    paths = []
    for folder in ("", f"{EXPORT_FOLDER}/", f"{CHANGES_FOLDER}/"):
        if not stays_inside(project.root, project.root / folder):
            problems.append(Problem(folder.rstrip("/"), LEADS_OUT))
            break
        with contextlib.suppress(OSError), os.scandir(project.root / folder) as entries:
            for entry in entries:
                path = folder + decode_name(os.fsencode(entry.name))
                if not _KNOWLEDGE_FILE.fullmatch(path):
                    continue
                if entry.is_symlink() and not stays_inside(project.root, Path(entry.path)):
                    problems.append(Problem(path, LEADS_OUT))
                else:
                    paths.append(path)
    return sorted(paths)
