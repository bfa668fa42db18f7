"""Finishes or removes the files that a killed daemon was writing."""

import contextlib
import os
from pathlib import Path

from loregraph.daemon.git.working_tree import is_tracked
from loregraph.daemon.sources.knowledge.files import KnowledgeFiles
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import abandoned_in, read_limited
from loregraph.events.support.paths import (
    CHANGES_FOLDER,
    EXPORT_FOLDER,
    INSIGHTS_FOLDER,
    Project,
    stays_inside,
)
from loregraph.projections.knowledge.fold import Knowledge


def settle_leftovers(project: Project, knowledge: Knowledge, places: KnowledgeFiles) -> None:
    """A change file that the log has gets its name. The rest were promised to nobody."""
    root, store = project.root, project.store
    for folder in (store.path, store.cache, project.common_dir / "info"):
        for scratch, _ in abandoned_in(folder):
            with contextlib.suppress(OSError):
                scratch.unlink()
    folders = [root / name for name in (".data", EXPORT_FOLDER, CHANGES_FOLDER, INSIGHTS_FOLDER)]
    if stays_inside(root, root / INSIGHTS_FOLDER):
        folders += (root / INSIGHTS_FOLDER).glob("*/")
    for folder in (folder for folder in folders if stays_inside(root, folder)):
        for scratch, target in abandoned_in(folder):
            if is_tracked(project, str(scratch.relative_to(root))):
                continue
            with contextlib.suppress(OSError, LoregraphError):
                if _is_promised(project, knowledge, places, scratch, target):
                    os.replace(scratch, target)
                else:
                    scratch.unlink()


def _is_promised(
    project: Project, knowledge: Knowledge, places: KnowledgeFiles, scratch: Path, target: Path
) -> bool:
    kept = knowledge.batches.get(target.name)
    if not (kept and kept.own) or os.path.lexists(target):
        return False
    blob = places.blob_of(project, read_limited(scratch, limits.IMPORT_BYTES))
    return (read := knowledge.batches.get(blob)) is not None and project.root / read.path == target
