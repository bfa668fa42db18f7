"""`init --undo --purge`: deletes all else of ours, but for the knowledge that is committed."""

import contextlib
import os
import shutil
from pathlib import Path

import msgspec

from loregraph.clients.setup import systemd
from loregraph.clients.setup.agents import ignore_rules
from loregraph.clients.setup.agents.known import AGENTS
from loregraph.clients.setup.agents.receipts import read_receipts
from loregraph.clients.setup.agents.undo import take_out
from loregraph.clients.setup.data_files import remove_ours
from loregraph.events.support import paths
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import remove_with_empty_folders, write_atomically
from loregraph.events.support.marked_block import with_block
from loregraph.events.support.paths import Project, Store
from loregraph.events.support.wording import counted
from loregraph.events.wire.daemon_lock import Presence

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
_PLACES = (
    *(f"{paths.CHANGES_FOLDER}/", f"{paths.INSIGHTS_FOLDER}/", paths.CHECKPOINT),
    f"{paths.EXPORT_FOLDER}/{paths.DEFAULT_TEAM}.json",
)


def purge_all(project: Project) -> list[str]:
    """The daemon has stopped, and this checkout's configs are undone. Returns what was done."""
    notes = [note for name in _INSTRUCTIONS if (note := _remove_block(project.root, name))]
    if systemd.unit_path(project).exists():
        unit, faults = systemd.uninstall(project)
        notes += faults or [f"Removed the systemd unit {unit.name}."]
    # The rules name the export of each team that this clone has had.
    rules = [rule.removeprefix("!") for rule in ignore_rules.our_rules(project)]
    rules += [f"/{place}" for place in _PLACES]
    for checkout in filter(None, map(paths.project_at, ignore_rules.checkouts(project))):
        root, done = checkout.root, []
        if root != project.root and read_receipts(checkout):
            done += take_out(checkout, list(AGENTS.values()))
        done += remove_ours(checkout, ignore_rules.files_matching(root, rules))
        notes += [note if root == project.root else f"In {root}: {note}" for note in done]
    for file in (file for agent in AGENTS.values() for file in agent.files if file.is_personal):
        notes += ignore_rules.release_personal(project, file.path)
    notes += ignore_rules.drop_rules(project)
    if project.store.path.exists():
        _delete_sockets(project.store)
        shutil.rmtree(project.store.path)
        notes.append(f"Deleted the store, {project.store.path}.")
    return notes + _what_stays(project, rules)


def _remove_block(root: Path, name: str) -> str | None:
    if not (path := Path(os.path.realpath(root / name))).is_file() or not paths.stays_inside(
        root, path
    ):
        return None
    try:
        if (rest := with_block(content := path.read_bytes(), [])) == content:
            return None
    except LoregraphError as error:
        return f"{name} was not changed. {error.message}"
    if rest:
        write_atomically(path, rest, before_replacing=lambda new: shutil.copymode(path, new))
        return f"Removed our block from {name}."
    remove_with_empty_folders(path, root)
    return f"Removed {name}, which held only our block."


def _delete_sockets(store: Store) -> None:
    """A daemon that was killed has left them, and their names in its lock."""
    with contextlib.suppress(OSError, msgspec.DecodeError):
        last = msgspec.json.decode(store.lock.read_bytes(), type=Presence)
        for file in (Path(name.removeprefix("ipc://")) for name in (last.endpoint, last.announce)):
            if file.is_socket() and file.parent.name.startswith("loregraph-"):
                file.unlink()


def _what_stays(project: Project, rules: list[str]) -> list[str]:
    notes = []
    if tracked := ignore_rules.files_matching(project.root, rules, is_tracked=True):
        notes.append(
            f"Kept {counted(len(tracked), 'file')} of knowledge that git tracks in .data, as that "
            "is the team's. `git rm` removes it for everybody."
        )
    shared = (paths.personal_settings_path(), paths.cache_home() / "loregraph")
    if kept := [
        str(path) for path in (project.root / paths.TEAM_SETTINGS, *shared) if path.exists()
    ]:
        notes.append(
            f"Kept your settings, and the models that repositories share: {', '.join(kept)}."
        )
    return notes
