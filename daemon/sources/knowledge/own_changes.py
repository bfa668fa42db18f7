"""This clone's own changes: their names, their files, and which are not shared yet."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from loregraph.daemon.batches import batched
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.knowledge.files import OnDisk
from loregraph.events.replies import Unshared
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import CHANGES_FOLDER, EXPORT_FOLDER, Project, stays_inside
from loregraph.events.types.authored import ChangesKept
from loregraph.projections.knowledge.arrival import orphans
from loregraph.projections.knowledge.fold import Knowledge

EDITS_A_FILE = 2000
_NAMES_SHOWN = 10


def export_path(team: TeamSettings) -> str:
    return f"{EXPORT_FOLDER}/{team.current().team}.json"


def new_file_name() -> str:
    """Never used twice. It holds no words, which `erase` could not take out of a name."""
    return f"{time.strftime('%Y-%m-%d-%H%M%S', time.gmtime())}-{os.urandom(6).hex()}.json"


def keep_orphans(edit_ids: Sequence[str]) -> Iterator[ChangesKept]:
    for ids in batched(edit_ids, EDITS_A_FILE):
        yield ChangesKept(new_file_name(), tuple(ids), from_export=True)


def writable(project: Project, path: str) -> Path:
    """Where `path` really is, with its folder made. Refuses a link out of the checkout."""
    location = project.root / path
    if not stays_inside(project.root, location):
        raise LoregraphError(
            "unsafe_path",
            f"{path} is, or is under, a link that leads out of the checkout. Nothing was written.",
        )
    location = Path(os.path.realpath(location))
    # One level at a time, so that a checkout that was just deleted is not made again.
    for folder in reversed(location.relative_to(project.root).parents[:-1]):
        (project.root / folder).mkdir(exist_ok=True)
    return location


def own_changes(knowledge: Knowledge) -> dict[str, Sequence[str]]:
    """By path, the edits that teammates lack unless they have that file."""
    found = {
        f"{CHANGES_FOLDER}/{name}": orphans(knowledge, [name], [name], now=True)
        if batch.whole
        else batch.edits
        for name, batch in knowledge.batches.items()
        if batch.own
    }
    return {path: edits for path, edits in found.items() if edits}


def unshared(
    knowledge: Knowledge, own: dict[str, Sequence[str]], on_disk: list[OnDisk], committed: set[str]
) -> list[Unshared]:
    present = {
        file.path: batch.edits
        for file in on_disk
        if (batch := knowledge.batches.get(file.blob)) and file.path.startswith(CHANGES_FOLDER)
    }
    found = []
    for path, edits in sorted({**present, **own}.items()):
        if path not in committed:
            keys = dict.fromkeys(knowledge.edits[edit].key for edit in edits[:100])
            standings = (knowledge.entities[key].shared.standing for key in keys if key)
            names = [standing[2] for standing in standings if standing][:_NAMES_SHOWN]
            found.append(Unshared(path, names, "uncommitted" if path in present else "elsewhere"))
    return found
