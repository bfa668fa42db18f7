"""The versions of knowledge files within reach: in a checkout, or on the default branch."""

import itertools
from pathlib import Path

import msgspec

from loregraph.daemon.formats.file_edits import FileEdits
from loregraph.daemon.sources.knowledge import cckms_store
from loregraph.daemon.sources.knowledge.files import (
    KnowledgeFiles,
    OnDisk,
    Version,
    in_commit,
    list_checkout,
    read_ours,
)
from loregraph.daemon.sources.knowledge.own_exports import OwnExports, draft_name
from loregraph.events.replies import Problem
from loregraph.events.support.paths import Project
from loregraph.events.types.authored import ANALYSIS_ORIGIN


class FilesInReach(msgspec.Struct):
    default: list[str] = []
    """The default branch's tips."""
    versions: dict[str, Version] = {}
    """By the name of its batch."""
    at_default: set[str] = set()
    in_checkout: dict[str, set[str]] = {}
    """The names of those that a checkout has, other than by their blobs on disk."""
    on_disk: list[OnDisk] = []
    theirs: list[OnDisk] = []
    """Those on disk that are not exports of our own making."""
    committed: set[str] = set()
    """The paths in any checkout's HEAD, or at the default branch."""
    reviewed: list[str] | None = None
    """The tips that may be published, once they are asked for."""
    problems: list[Problem] = []


def find_reach(
    projects: list[Project],
    heads: dict[str, str],
    default: list[str],
    places: KnowledgeFiles,
    own_exports: OwnExports,
) -> FilesInReach:
    """`heads` has the commit of each checkout."""
    root = projects[0].root
    reach = FilesInReach(default, in_checkout={project.checkout: set() for project in projects})
    for tip in default:
        reach.versions |= {blob: Version(path, blob) for path, blob in in_commit(root, tip).items()}
    reach.at_default = set(reach.versions)
    reach.committed = {version.path for version in reach.versions.values()}
    in_head = {checkout: in_commit(root, commit) for checkout, commit in heads.items()}
    reach.committed.update(*in_head.values())
    reach.on_disk = places.on_disk(list_checkout, projects, reach.problems)
    for file in itertools.filterfalse(own_exports.is_view, reach.on_disk):
        committed = in_head.get(file.project.checkout, {}).get(file.path)
        if own_exports.is_draft(file) and committed != file.blob:
            _add_draft(reach, file, committed)
        else:
            reach.theirs.append(file)
            reach.versions[file.blob] = Version(file.path, file.blob, file)
    _add_cckms(reach, root, heads)
    files = places.on_disk(cckms_store.list_checkout, projects, reach.problems)
    reach.versions |= cckms_store.uncommitted(files, reach.versions)
    return reach


def _add_draft(reach: FilesInReach, file: OnDisk, committed: str | None) -> None:
    """A tracked export that we wrote and nobody has committed. HEAD's version counts beside it."""
    reach.versions[draft_name(file.blob)] = Version(file.path, file.blob, file, _without_findings)
    reach.in_checkout[file.project.checkout].add(draft_name(file.blob))
    if committed:
        reach.versions.setdefault(committed, Version(file.path, committed))
        reach.in_checkout[file.project.checkout].add(committed)


def _without_findings(content: bytes) -> FileEdits:
    """Or a draft would go on holding what was found in a commit that has been undone."""
    file = read_ours(content)
    file.edits = [edit for edit in file.edits if edit.origin != ANALYSIS_ORIGIN]
    return file


def _add_cckms(reach: FilesInReach, root: Path, heads: dict[str, str]) -> None:
    """An edited record keeps its time, so its versions cannot be merged: the checkout's counts."""
    found: dict[str, Version] = {}
    for checkout, commit in heads.items():
        found |= (tree := cckms_store.committed(root, commit))
        reach.in_checkout[checkout].update(tree)
    for tip in reach.default:
        taken = {version.path for version in found.values()}
        reach.at_default.update(tree := cckms_store.committed(root, tip))
        found |= {name: version for name, version in tree.items() if version.path not in taken}
    reach.versions |= found
