"""Knowledge as the files of a CCKMS store."""

import re
from typing import Any

import msgspec

from loregraph.events.support.paths import is_cckms_file
from loregraph.events.support.times import iso
from loregraph.events.types import registers
from loregraph.events.types.registers import hash_value, key_of
from loregraph.projections.knowledge.lens import Lens
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.lessons.session import Record, part
from loregraph.projections.queries.lessons.recorded import added_story, is_lesson, record_of

KEPT_FILE = "cckms_file"
"""An extra: a file's `path` in the store and, unless it is a session, its `json` or `text`."""
MARK_VERSION = 1

_DATED_ID = re.compile(r"(\d{4}-\d\d-\d\d_\d\d):(\d\d):(\d\d)", re.ASCII)
_STATUS = {"fixed": "success", "failed": "failure", "unknown": "unknown"}


class Added(msgspec.Struct, frozen=True):
    """A lesson that came from `add`, and so has no record of its own."""

    name: str
    observations: list[str]
    about: list[str]
    hash: str
    """Of the rest of the record that was made for it."""


def store_files(lens: Lens, keys: list[str]) -> dict[str, bytes]:
    """By path in the store. No path leaves the store, whatever an id or a kept path says."""
    files: dict[str, bytes] = {}
    taken: set[str] = set()
    for entity in map(lens.entity, sorted(keys)):
        kept = found if isinstance(found := entity.extra(KEPT_FILE), dict) else {}
        path = found if is_cckms_file(found := str(kept.get("path"))) else None
        if is_lesson(entity):
            record = record_of(entity) or _record_for(entity)
            path, content = path or session_path(record), _formatted(record)
        elif path:
            content = _formatted(kept["json"]) if "json" in kept else str(kept.get("text")).encode()
        else:
            continue
        if path.casefold() in taken:
            path = f"{path.rpartition('/')[0]}/{hash_value(entity.key)}_{path.rpartition('/')[2]}"
        taken.add(path.casefold())
        files[path] = content
    return files


def session_path(record: Record) -> str:
    given = str(record.get("session_id"))
    if dated := _DATED_ID.fullmatch(given):
        return f"sessions/{''.join(dated.groups())}_session.json"
    plain = re.sub(r"[^a-z0-9_-]+", "-", given.lower())[:80].strip("-")
    return f"sessions/{plain if plain == given else f'{plain}_{hash_value(given)}'}_session.json"


def added_lesson_in(record: Record) -> Added | None:
    """The lesson that we made this record for, unless somebody has changed the record since."""
    try:
        added = msgspec.convert(part(record, "loregraph"), Added)
    except msgspec.ValidationError:
        return None
    rest = {name: value for name, value in record.items() if name != "loregraph"}
    return added if key_of(added.name) and added.hash == hash_value(rest) else None


def is_as_written(raw: bytes) -> bool:
    """Whether a file is, to the byte, as we write one."""
    try:
        value = msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        return False
    if isinstance(value, dict) and added_lesson_in(value):
        return raw == _formatted(value)
    return raw == _formatted(msgspec.to_builtins(value, order="sorted"))


def _record_for(entity: Entity) -> Record:
    story = added_story(entity)
    attempts: list[Record] = [{"approach": t, "outcome": "failure"} for t in story.failed_attempts]
    status = _STATUS[story.outcome]
    attempts.append({"approach": story.fix, "files_modified": story.files, "outcome": status})
    record = {
        "session_id": f"lesson-{hash_value(entity.key)}",
        "timestamp": iso(min(found.edit.ms for found in entity.shown.values())),
        "context": {"initial_failures": [*story.problems, *story.errors]},
        "attempts": [{"attempt_number": n, **a} for n, a in enumerate(attempts, start=1)],
        "final_status": status,
        "key_insights": [*story.insights, *story.templates],
    }
    said = [registers.observation_text(f.write.value) for f in entity.each(registers.OBSERVATION)]
    added = Added(entity.name, said, entity.value(registers.ABOUT, []), hash_value(record))
    return {**record, "loregraph": {"version": MARK_VERSION, **msgspec.structs.asdict(added)}}


def _formatted(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
