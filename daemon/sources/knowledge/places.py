"""Finds the files of knowledge: in checkouts, and in commits."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from loregraph.daemon.git.blobs import blob_id, object_format
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.events.replies import Problem
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.paths import CHANGES_FOLDER, EXPORT_FOLDER, Project, stays_inside

_KNOWLEDGE_FILE = re.compile(
    rf"(?:{re.escape(EXPORT_FOLDER)}/(?:changes/)?[^./][^/]*|shared-memory[^/]*)\.json",
    re.IGNORECASE,
)
_REMEMBERED_COMMITS = 16

Lister = Callable[[Project, list[Problem]], Iterable[str]]


class OnDisk(msgspec.Struct, frozen=True):
    project: Project
    path: str
    blob: str
    mark: tuple[int, ...]
    """Inode, size and time of change, which a rename keeps."""

    @property
    def location(self) -> Path:
        return self.project.root / self.path

    def read(self) -> bytes:
        return read_limited(self.location, limits.IMPORT_BYTES, within=self.project.root)


def mark_of(path: Path | str) -> tuple[int, ...] | None:
    return found[:3] if (found := signature(path)) else None


class Places:
    def __init__(self) -> None:
        self._algorithm: str | None = None
        self._blobs: dict[Lister | None, dict[tuple[str, tuple[int, ...]], str]] = {}
        self._announced: dict[tuple[str, tuple[int, ...]], str] = {}
        self._trees: dict[str, dict[str, str]] = {}

    def blob_of(self, project: Project, content: bytes) -> str:
        self._algorithm = self._algorithm or object_format(Git(project.root))
        return blob_id(content, self._algorithm)

    def announce(self, location: Path, mark: tuple[int, ...], blob: str) -> None:
        """Say what a file that we are about to write holds, so that it need not be read."""
        others = {key: old for key, old in self._announced.items() if key[0] != str(location)}
        self._announced = {**others, (str(location), mark): blob}

    def announced(self, location: Path, mark: tuple[int, ...]) -> str | None:
        return self._announced.get((str(location), mark))

    def distrust_file_times(self) -> None:
        self._blobs = {}

    def on_disk(
        self, projects: list[Project], problems: list[Problem], lister: Lister | None = None
    ) -> list[OnDisk]:
        found, blobs, known = [], {}, self._blobs.get(lister, {})
        for project in projects:
            for path in (lister or _list)(project, problems):
                location = f"{project.root}/{path}"
                if (mark := mark_of(location)) is None:
                    continue
                try:
                    blob = known.get((location, mark)) or self._announced.get((location, mark))
                    blob = blob or self.blob_of(
                        project,
                        read_limited(Path(location), limits.IMPORT_BYTES, within=project.root),
                    )
                except (LoregraphError, OSError) as error:
                    if not isinstance(error, FileNotFoundError):
                        problems.append(
                            Problem(path, f"Skipped. {getattr(error, 'strerror', error)}")
                        )
                    continue
                blobs[location, mark] = blob
                found.append(OnDisk(project, path, blob, mark))
        self._blobs[lister] = blobs
        return found

    def in_commit(self, git: Git, commit: str) -> dict[str, str]:
        """The blob of each file of knowledge, by path."""
        if commit not in self._trees:
            if len(self._trees) >= _REMEMBERED_COMMITS:
                del self._trees[next(iter(self._trees))]
            folders = (".", f"{EXPORT_FOLDER}/", f"{CHANGES_FOLDER}/")
            entries = git.run("ls-tree", "-z", "--full-tree", commit, "--", *folders).split(b"\0")
            self._trees[commit] = {
                decode_name(path): about.split()[2].decode()
                for about, _, path in (entry.partition(b"\t") for entry in entries)
                if about.startswith(b"100") and _KNOWLEDGE_FILE.fullmatch(decode_name(path))
            }
        return self._trees[commit]


def _list(project: Project, problems: list[Problem]) -> list[str]:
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


LEADS_OUT = "Skipped. It is a link that leads out of the checkout; `loregraph import` can read it."
