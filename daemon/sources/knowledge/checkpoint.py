"""`.data/ukb-last-run.json`: how far the last `update` got, so that teammates need not redo it."""

from typing import Any

import msgspec

from loregraph.daemon.formats.damaged_json import read_json
from loregraph.daemon.git.working_tree import is_merging, is_tracked, stashed
from loregraph.daemon.sources.knowledge.own_changes import writable
from loregraph.daemon.sources.knowledge.own_exports import OwnExports
from loregraph.events.support import limits
from loregraph.events.support.dates import iso
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, write_atomically
from loregraph.events.support.ordering import ordered_json
from loregraph.events.support.parsing import as_number
from loregraph.events.support.paths import CHECKPOINT, Project, stays_inside
from loregraph.events.support.spelling import is_commit_id
from loregraph.events.types.derived import UpdateCompleted
from loregraph.events.types.registers import hash_value
from loregraph.projections.knowledge.export import STAMPS_KEY

CHECKPOINT_VERSION = 1


class Checkpoint(msgspec.Struct, frozen=True):
    """The file as it was found."""

    exists: bool
    fields: dict[str, Any] = {}
    commits: tuple[str, ...] = ()
    """The last commit analysed; two of them if the file is conflicted."""
    session: str | None = None
    conflicted: bool = False
    fault: str | None = None


def read_checkpoint(project: Project) -> Checkpoint:
    location = project.root / CHECKPOINT
    if not stays_inside(project.root, location):
        return Checkpoint(True, fault="it is a link that leads out of the checkout")
    try:
        found = read_json(read_limited(location, limits.SETTINGS_BYTES, within=project.root))
    except (FileNotFoundError, NotADirectoryError):
        return Checkpoint(False)
    except (OSError, LoregraphError) as error:
        return Checkpoint(True, fault=str(error).rstrip("."))
    if found.faults or not all(isinstance(side, dict) for side in found.documents):
        return Checkpoint(True, fault=next(iter(found.faults), "it is not a JSON object"))
    fields = {name: value for side in found.documents for name, value in side.items()}
    version = ours.get("version") if isinstance(ours := fields.get(STAMPS_KEY), dict) else 1
    if as_number(version) != CHECKPOINT_VERSION:
        return Checkpoint(True, fault=f"it uses format {version}; upgrade loregraph")
    commits = (str(s.get("lastAnalyzedCommit") or s.get("lastCommit")) for s in found.documents)
    session = fields.get("lastAnalyzedSession") or fields.get("lastSession")
    return Checkpoint(
        True,
        fields,
        tuple(commit.lower() for commit in commits if is_commit_id(commit.lower())),
        session if isinstance(session, str) else None,
        found.conflict_line is not None,
    )


def was_deleted(project: Project, found: Checkpoint, own_exports: OwnExports) -> bool:
    was_written = bool(own_exports.blobs(project.checkout, CHECKPOINT))
    return was_written and not found.exists and CHECKPOINT not in stashed(project)


def write_checkpoint(
    project: Project, found: Checkpoint, update: UpdateCompleted | None, own_exports: OwnExports
) -> bool:
    """Write it in both of UKB's shapes, keeping other fields. False if it must be left alone."""
    is_midway = not found.conflicted and is_merging(project) and is_tracked(project, CHECKPOINT)
    if found.fault or is_midway or (not found.exists and CHECKPOINT in stashed(project)):
        return False
    # UKB's own checksum would no longer be true.
    fields = {name: value for name, value in found.fields.items() if name != "integrity"}
    if update is not None:
        stats = {"commitsAnalyzed": update.commits, "sessionsAnalyzed": update.tracked_sessions}
        stats |= {"entitiesCreated": update.entities, "relationsCreated": update.relations}
        stats["insightsGenerated"] = update.insights
        fields |= dict.fromkeys(("lastCommit", "lastAnalyzedCommit"), update.head)
        fields |= dict.fromkeys(("lastSession", "lastAnalyzedSession"), update.last_session)
        fields |= dict.fromkeys(("stats", "analysisStats"), stats)
        fields["lastSuccessfulRun"] = iso(update.ended_ms)
    for name in ("lastSuccessfulRun", "lastCommit", "lastSession", "stats"):
        fields.setdefault(name, None)
    fields = {"version": "2.0.0", **fields, STAMPS_KEY: {"version": CHECKPOINT_VERSION}}
    content = msgspec.json.format(ordered_json(fields)) + b"\n"
    own_exports.note(project.checkout, CHECKPOINT, hash_value(fields), None)
    write_atomically(writable(project, CHECKPOINT), content)
    return True
