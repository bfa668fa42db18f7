"""Takes what is ours out of `.data`, where UKB and people write too.

A file's place proves nothing: the store must record its content, or the content bear our mark.
"""

import contextlib
import json
from typing import Any

import msgspec

from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import (
    abandoned_in,
    decode_text,
    read_limited,
    remove_with_empty_folders,
    write_atomically,
)
from loregraph.events.support.manifest import Manifest, hash_of, manifest_of
from loregraph.events.support.paths import CHECKPOINT, INSIGHTS_FOLDER, Project
from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.registers import key_of

_STAMPS_KEY, _CHANGES_FORMAT = "loregraph", "loregraph-changes"
_CHECKPOINT_FIELDS = {
    *("version", "stats", "analysisStats", "lastSuccessfulRun"),
    *("lastCommit", "lastAnalyzedCommit", "lastSession", "lastAnalyzedSession"),
}
_MOST_NAMED = 5


def remove_ours(project: Project, untracked: list[str]) -> list[str]:
    """Of those paths. Returns what was done, in words."""
    root, insights = project.root, _insights(project)
    folders = {(root / path).parent for path in untracked}
    scratch = {file for folder in folders for file, _ in abandoned_in(folder)}
    kept: list[str] = []
    notes, has_ukb = [], False
    # The checkpoint comes last, as it stays where UKB's export does.
    for path in sorted(untracked, key=lambda path: path == CHECKPOINT):
        file = root / path
        rest: dict[str, Any] | None = None
        # A link, a file that cannot be read, or one of another shape is not proven to be ours.
        with contextlib.suppress(
            OSError, LoregraphError, ValueError, LookupError, TypeError, RecursionError
        ):
            if file in scratch:
                rest = {}
            elif not file.is_symlink():
                content = read_limited(file, limits.IMPORT_BYTES, within=root)
                if path.startswith(f"{INSIGHTS_FOLDER}/"):
                    rest = {} if insights.get(path) == hash_of(content) else None
                elif isinstance(document := json.loads(decode_text(content)), dict):
                    rest = _without_ours(path, document, has_ukb)
                    has_ukb |= "entities" in (document if rest is None else rest)
        if rest is None:
            kept.append(path)
        elif rest:
            write_atomically(file, json.dumps(rest, indent=2).encode() + b"\n")
            notes.append(f"Kept what is UKB's in {path}.")
        else:
            remove_with_empty_folders(file, root)
    if deleted := len(untracked) - len(kept) - len(notes):
        notes.insert(0, f"Deleted {counted(deleted, 'untracked file')} of ours in .data.")
    if kept:
        notes.append(f"Kept what somebody else wrote or edited: {first_few(kept, _MOST_NAMED)}.")
    return notes


def _insights(project: Project) -> dict[str, str]:
    """The hash of each that we wrote, by its path."""
    try:
        files = msgspec.json.decode(manifest_of(project).read_bytes(), type=Manifest).files
    except (OSError, msgspec.DecodeError):
        return {}
    return {f"{INSIGHTS_FOLDER}/{name}": file.hash for name, file in files.items()}


def _without_ours(path: str, document: dict[str, Any], has_ukb: bool) -> dict[str, Any] | None:
    """None if we never wrote it. We write over UKB's files, so ours may be their only copy."""
    if document.get("format") == _CHANGES_FORMAT:
        return {}
    if _STAMPS_KEY not in document:
        return None
    rest = {key: value for key, value in document.items() if key != _STAMPS_KEY}
    if path == CHECKPOINT:
        return rest if has_ukb or rest.keys() - _CHECKPOINT_FIELDS else {}
    stamps = document[_STAMPS_KEY]["stamps"]
    ours = {s["key"] for s in stamps if all(edit["stamp"][2] != "ukb" for edit in s["edits"])}
    entities = [entity for entity in rest["entities"] if key_of(entity["name"]) not in ours]
    relations = [r for r in rest["relations"] if not ours & {key_of(r["from"]), key_of(r["to"])}]
    if not (entities or relations):
        return {}
    for unit, plural, left in (
        ("entity", "entities", entities),
        ("relation", "relations", relations),
    ):
        rest[plural] = left
        for total in {f"{unit}_count", f"total_{plural}"}.intersection(rest.get("metadata", ())):
            rest["metadata"][total] = len(left)
    return rest
