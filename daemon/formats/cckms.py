"""CCKMS's store, read and written: session records, analyses, patterns and templates."""

import re
from typing import Annotated, Any

import msgspec
import pydantic

from loregraph.daemon.formats import fields
from loregraph.daemon.formats.damaged_json import read_json
from loregraph.daemon.formats.file_edits import FileEdits
from loregraph.events.support import limits
from loregraph.events.support.dates import iso
from loregraph.events.support.files import decode_text, encoding_fault
from loregraph.events.support.paths import is_cckms_file
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited, Write
from loregraph.events.types.registers import hash_value, key_of, write
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.knowledge.merged_entities import MergedEntities
from loregraph.projections.lessons import session
from loregraph.projections.lessons.labelled import added_story
from loregraph.projections.lessons.session import Record
from loregraph.projections.queries.lessons.recorded import is_lesson, record_of

MARK_VERSION = 1
"""Of the key `loregraph` in a record that we made."""

_KEPT_FILE = "cckms_file"
"""An extra: a file's `path` in the store and, unless it is a session, its `json` or `text`."""
_KINDS = {"sessions": "Analysis", "patterns": "Pattern", "templates": "Template"}
_MOST_OBSERVATIONS = 200
_TIMES = ("timestamp", *fields.UPDATED)
_DATED_ID = re.compile(r"(\d{4}-\d\d-\d\d_\d\d):(\d\d):(\d\d)", re.ASCII)
_STATUS = {"fixed": "success", "failed": "failure", "unknown": "unknown"}

_Texts = list[str | dict[str, Any]] | str | None
_Minutes = Annotated[float, pydantic.Field(ge=0, strict=False)] | None


class _Context(pydantic.BaseModel, strict=True):
    branch: str | None = None
    initial_failures: _Texts = None


class _Attempt(pydantic.BaseModel, strict=True):
    approach: str | None = None
    actions_taken: _Texts = None
    files_modified: list[str] | str | None = None
    outcome: str | None = None
    remaining_failures: _Texts = None
    lessons_learned: _Texts = None
    duration_minutes: _Minutes = None


class _Named(pydantic.BaseModel, coerce_numbers_to_str=True):
    session_id: str = pydantic.Field(pattern=r"\S", max_length=limits.NAME_CHARS - 20)


class _Session(pydantic.BaseModel, strict=True):
    timestamp: str | float | None = None
    context: _Context | None = None
    attempts: list[_Attempt] | None = None
    final_status: str | None = None
    total_duration_minutes: _Minutes = None
    key_insights: _Texts = None
    solution_patterns: list[dict[str, Any]] | None = None
    quality_gates: dict[str, Any] | None = None


class _Added(msgspec.Struct, frozen=True):
    """A lesson that came from `add`, and so has no record of its own."""

    name: str
    observations: list[str]
    about: list[str]
    hash: str
    """Of the rest of the record that was made for it."""


def is_session(document: Any) -> bool:
    marks = {"attempts", "final_status", "quality_gates", "key_insights"}
    return isinstance(document, dict) and bool(document.keys() & {"session_id", *marks})


def check_session(record: Any) -> None:
    """Raises ValueError if any field is wrong."""
    _check_name(record)
    if faults := _faults_in(record):
        raise ValueError(faults)


def _check_name(record: Any) -> None:
    fields.check_spelling(_Named, record)
    fields.check(_Named, record)


def _faults_in(record: Record) -> str:
    faults = []
    for test in (
        lambda: fields.check_spelling(_Session, record),
        lambda: fields.check(_Session, record),
        lambda: fields.latest_ms(record, _TIMES),
    ):
        try:
            test()
        except ValueError as error:
            faults.append(str(error))
    return "; ".join(faults)


def read_stored(raw: bytes, path: str) -> FileEdits:
    """A file at `path` in a store. Never raises."""
    file, lowered = FileEdits(whole=True), path.lower()
    try:
        kept = {"json": read_json(raw).whole()} if lowered.endswith(".json") else _as_text(raw)
    except ValueError as error:
        return FileEdits(faults=[str(error)])
    may_be_record = lowered.startswith("sessions/") and not lowered.endswith("analysis.json")
    if may_be_record and (lowered.endswith("session.json") or is_session(kept.get("json"))):
        read_sessions([kept["json"]], file, path)
    else:
        file.each([kept], "file", lambda masked: _file_edits(path, masked))
    return file


def _as_text(raw: bytes) -> Record:
    text = decode_text(raw)
    if fault := encoding_fault(raw) or ("\0" in text and "it is not text"):
        raise ValueError(fault)
    return {"text": text}


def read_sessions(records: list[Any], file: FileEdits, path: str | None = None) -> None:
    """A file is one session, so a wrong field is named, and the session is read without it."""

    def take(record: Any) -> list[EntityEdited]:
        edits = session_edits(record, path)
        if faults := _faults_in(record):
            file.reject(f"A part of {record['session_id']}", faults)
        return edits

    file.whole = True
    file.each(records, "session", take)


def session_edits(record: Any, path: str | None = None) -> list[EntityEdited]:
    """Raises ValueError if it has no id."""
    _check_name(record)
    named_ms = session.time_in_name(record["session_id"], path)
    time_ms = fields.latest_ms_or_0(record, _TIMES) or named_ms or 0
    if added := _added_lesson_in(record):
        # It only mirrors what its author wrote, so it must not outrank that, even when uncommitted.
        writes = [write(registers.ABOUT, added.about)] if added.about else []
        return [_edit(added.name, registers.LESSON, added.observations, time_ms - 2, writes)]
    name, story = session.session_name(record), session.story_of(record)
    writes = [registers.write_extra(registers.SESSION_RECORD, record)]
    writes += [write(registers.ABOUT, story.files)] if story.files else []
    if path not in (None, _session_path(record)):
        writes.append(registers.write_extra(_KEPT_FILE, {"path": path}))
    return [_edit(name, registers.LESSON, story.observations(), time_ms, writes)]


def _file_edits(path: str, kept: Record) -> list[EntityEdited]:
    document = kept.get("json", kept.get("text"))
    said = session.texts(list(document.values()) if isinstance(document, dict) else document)
    time_ms = fields.latest_ms_or_0(document, fields.UPDATED)
    writes = [registers.write_extra(_KEPT_FILE, {"path": path, **kept})]
    kind = _KINDS[path.partition("/")[0].lower()]
    return [_edit(f"CCKMS {path}", kind, said[:_MOST_OBSERVATIONS], time_ms, writes)]


def _edit(name: str, kind: str, said: list[str], ms: int, more: list[Write]) -> EntityEdited:
    writes = [write(registers.OBSERVATION, text, order=n) for n, text in enumerate(said)]
    writes += [write(registers.NAME, name), write(registers.TYPE, kind), *more]
    writes += [write(registers.ALIVE, True), write(registers.FOREIGN_VERSION, True)]
    unique = registers.in_order({item.slot: item for item in reversed(writes)}.values())
    return EntityEdited(key_of(name), AUTHORED_RANK, max(ms, 0), "cckms", "CCKMS", unique)


def store_files(merged: MergedEntities, keys: list[str]) -> dict[str, bytes]:
    """By path in the store. No path leaves the store, whatever an id or a kept path says."""
    files: dict[str, bytes] = {}
    taken: set[str] = set()
    for entity in map(merged.entity, sorted(keys)):
        kept = found if isinstance(found := entity.extra(_KEPT_FILE), dict) else {}
        path = found if is_cckms_file(found := str(kept.get("path"))) else None
        if is_lesson(entity):
            record = record_of(entity) or _record_for(entity)
            path, content = path or _session_path(record), _formatted(record)
        elif path:
            content = _formatted(kept["json"]) if "json" in kept else str(kept.get("text")).encode()
        else:
            continue
        if path.casefold() in taken:
            path = f"{path.rpartition('/')[0]}/{hash_value(entity.key)}_{path.rpartition('/')[2]}"
        taken.add(path.casefold())
        files[path] = content
    return files


def _session_path(record: Record) -> str:
    given = str(record.get("session_id"))
    if dated := _DATED_ID.fullmatch(given):
        return f"sessions/{''.join(dated.groups())}_session.json"
    plain = re.sub(r"[^a-z0-9_-]+", "-", given.lower())[:80].strip("-")
    return f"sessions/{plain if plain == given else f'{plain}_{hash_value(given)}'}_session.json"


def _added_lesson_in(record: Record) -> _Added | None:
    """The lesson that we made this record for, unless somebody has changed the record since."""
    try:
        added = msgspec.convert(session.part(record, "loregraph"), _Added)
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
    if isinstance(value, dict) and _added_lesson_in(value):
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
    added = _Added(entity.name, said, entity.value(registers.ABOUT, []), hash_value(record))
    return {**record, "loregraph": {"version": MARK_VERSION, **msgspec.structs.asdict(added)}}


def _formatted(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
