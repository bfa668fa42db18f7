"""Finds the files of CCKMS's store, and tells the committed versions from the private ones."""

import functools
import os
from collections.abc import Container, Iterable
from pathlib import Path

from msgspec.structs import replace

from loregraph.daemon.formats.file_edits import FileEdits
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.git.tips import plain_files
from loregraph.daemon.sources.knowledge.files import (
    LEADS_OUT,
    REMEMBERED_COMMITS,
    OnDisk,
    Version,
)
from loregraph.events.replies import Problem
from loregraph.events.support.paths import (
    CCKMS_FOLDER,
    CCKMS_PARTS,
    Project,
    is_cckms_file,
    stays_inside,
)
from loregraph.projections.knowledge.rows import version_name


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


@functools.lru_cache(REMEMBERED_COMMITS)
def committed(root: Path, commit: str) -> dict[str, Version]:
    """By the name of its batch."""
    return {
        version_name(blob, path): Version(path, blob, parse=functools.partial(_read, path))
        for path, blob in plain_files(Git(root), "-r", commit, "--", f"{CCKMS_FOLDER}/").items()
        if is_cckms_file(path.removeprefix(f"{CCKMS_FOLDER}/"))
    }


def uncommitted(files: list[OnDisk], known: Container[str]) -> dict[str, Version]:
    """Those that are in no commit within reach, and so private."""
    named = ((version_name(file.blob, file.path), file) for file in files)
    return {
        f"{name}-private": Version(f.path, f.blob, f, functools.partial(_read_private, f.path))
        for name, f in named
        if name not in known
    }


def _read(path: str, content: bytes) -> FileEdits:
    # Imported here because pydantic takes longer to load than a restart does.
    from loregraph.daemon.formats.cckms import read_stored

    return read_stored(content, path.removeprefix(f"{CCKMS_FOLDER}/"))


def _read_private(path: str, content: bytes) -> FileEdits:
    """As a hand edit is, it is stamped just after the committed version that it may amend."""
    file = _read(path, content)
    edits = [replace(edit, private=True, ms=edit.ms + 1) for edit in file.edits]
    return replace(file, edits=edits, whole=False)


def list_checkout(project: Project, problems: list[Problem]) -> Iterable[str]:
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
