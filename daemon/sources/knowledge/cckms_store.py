"""Finds the files of CCKMS's store, and tells the committed versions from the private ones."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from loregraph.daemon.formats.intake import Intake
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.sources.knowledge.places import LEADS_OUT, OnDisk, Places
from loregraph.events.replies import Problem
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import (
    CCKMS_FOLDER,
    CCKMS_PARTS,
    Project,
    is_cckms_file,
    stays_inside,
)
from loregraph.projections.knowledge.rows import version_name

_REMEMBERED_COMMITS = 16


class Version(msgspec.Struct, frozen=True):
    path: str
    blob: str
    file: OnDisk | None = None
    """Set if it is in no commit within reach, and so private."""


class Found(msgspec.Struct):
    versions: dict[str, Version] = {}
    """By the name of its batch."""
    at_default: set[str] = set()
    in_head: dict[str, set[str]] = {}
    """By checkout."""


def is_private(name: str) -> bool:
    return name.endswith("-private")


def files_in(store: Path) -> list[str]:
    """Relative to the store. No link to a folder is followed, below its three parts."""
    found = (
        decode_name(os.fsencode(f"{folder}/{name}"[len(str(store)) + 1 :]))
        for part in CCKMS_PARTS
        for folder, _, names in os.walk(store / part)
        for name in names
    )
    return sorted(filter(is_cckms_file, found))


class CckmsStore:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._trees: dict[str, dict[str, Version]] = {}

    def find(
        self,
        projects: list[Project],
        heads: dict[str, str],
        default: list[str],
        problems: list[Problem],
    ) -> Found:
        git, found = Git(projects[0].root), Found()
        for checkout, commit in heads.items():
            found.versions |= (tree := self._in_commit(git, commit))
            found.in_head[checkout] = set(tree)
        # An edited record keeps its time, so its versions cannot be merged: the checkout's counts.
        checked_out = {version.path for version in found.versions.values()}
        for tip in default:
            found.at_default.update(tree := self._in_commit(git, tip))
            found.versions |= {n: v for n, v in tree.items() if v.path not in checked_out}
            checked_out.update(version.path for version in tree.values())
        for file in self._places.on_disk(projects, problems, _list):
            if (name := version_name(file.blob, file.path)) not in found.versions:
                found.versions[f"{name}-private"] = Version(file.path, file.blob, file)
        return found

    def read(self, git: Git, versions: dict[str, Version]) -> Iterator[tuple[str, str, Intake]]:
        committed = {name: v for name, v in versions.items() if v.file is None}
        blobs = read_blobs(git, [v.blob for v in committed.values()], limits.IMPORT_BYTES)
        for (name, version), (_, stored) in zip(committed.items(), blobs, strict=True):
            if isinstance(stored, bytes):
                yield name, version.path, _intake(stored, version)
            else:
                yield name, version.path, Intake(faults=["git lacks it, or it is too large"])
        for name, version in versions.items():
            if version.file is None:
                continue
            try:
                content = version.file.read()
            except (OSError, LoregraphError):
                continue
            # If it has changed again, another scan is on its way.
            if self._places.blob_of(version.file.project, content) == version.blob:
                yield name, version.path, _intake(content, version)

    def _in_commit(self, git: Git, commit: str) -> dict[str, Version]:
        if commit not in self._trees:
            if len(self._trees) >= _REMEMBERED_COMMITS:
                del self._trees[next(iter(self._trees))]
            listed = git.run("ls-tree", "-r", "-z", "--full-tree", commit, "--", f"{CCKMS_FOLDER}/")
            versions = (
                Version(decode_name(path), about.split()[2].decode())
                for about, _, path in (entry.partition(b"\t") for entry in listed.split(b"\0"))
                if about.startswith(b"100")
            )
            self._trees[commit] = {
                version_name(v.blob, v.path): v for v in versions if is_cckms_file(_inner(v.path))
            }
        return self._trees[commit]


def _intake(content: bytes, version: Version) -> Intake:
    # Imported here because pydantic takes longer to load than a restart does.
    from loregraph.daemon.formats.cckms import read_stored

    intake = read_stored(content, _inner(version.path))
    if version.file is not None:
        # As a hand edit is, it is stamped just after the committed version that it may amend.
        intake.edits = [msgspec.structs.replace(e, private=True, ms=e.ms + 1) for e in intake.edits]
        intake.whole = False
    return intake


def _inner(path: str) -> str:
    return path.removeprefix(f"{CCKMS_FOLDER}/")


def _list(project: Project, problems: list[Problem]) -> Iterable[str]:
    store = project.root / CCKMS_FOLDER
    if not os.path.lexists(store):
        return
    for folder in (CCKMS_FOLDER, *(f"{CCKMS_FOLDER}/{part}" for part in CCKMS_PARTS)):
        if not stays_inside(project.root, project.root / folder):
            problems.append(Problem(folder, LEADS_OUT))
            return
    for inner in files_in(store):
        path = f"{CCKMS_FOLDER}/{inner}"
        if os.path.islink(f"{store}/{inner}") and not stays_inside(project.root, store / inner):
            problems.append(Problem(path, LEADS_OUT))
        else:
            yield path
