"""CCKMS's store: session records, and the analyses, patterns and templates beside them."""

import re
from typing import Annotated, Any

import pydantic

from loregraph.daemon.formats import ukb
from loregraph.daemon.formats.intake import Intake, check_spelling, encoding_fault
from loregraph.daemon.formats.salvage import salvage
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited, Write
from loregraph.events.types.registers import key_of, write
from loregraph.projections.lessons.session import (
    Record,
    session_name,
    story_of,
    texts,
    time_in_name,
)
from loregraph.projections.queries.lessons import cckms_files

ORIGIN = "cckms"
_AUTHOR = "CCKMS"
_KINDS = {"sessions": "Analysis", "patterns": "Pattern", "templates": "Template"}
_MOST_OBSERVATIONS = 200
_TIMES = ("timestamp", *ukb.UPDATED)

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


def is_session(document: Any) -> bool:
    marks = {"attempts", "final_status", "quality_gates", "key_insights"}
    return isinstance(document, dict) and bool(document.keys() & {"session_id", *marks})


def check(model: type[pydantic.BaseModel], record: Any) -> None:
    """Raises ValueError, naming each field that is wrong and why."""
    try:
        model.model_validate(record)
    except pydantic.ValidationError as error:
        causes: dict[str, str] = {}
        for fault in error.errors():
            # The name of a union's member is no part of the record.
            steps = (
                s for s in fault["loc"] if not re.match(r"(str|int|float|(dict|list)\[.*)$", str(s))
            )
            field = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
            known = {
                "missing": "it is missing",
                "string_pattern_mismatch": "it is blank",
                "model_type": "it must be an object",
            }
            cause = known.get(fault["type"], fault["msg"].replace("Input should", "it must"))
            causes.setdefault(field, f"`{field}`: {cause}" if field else cause)
        raise ValueError("; ".join(list(causes.values())[:5])) from None


def check_session(record: Any) -> None:
    """Raises ValueError if any field is wrong."""
    _check_name(record)
    if faults := _faults_in(record):
        raise ValueError("; ".join(faults))


def _check_name(record: Any) -> None:
    check_spelling(record, _Named.model_fields)
    check(_Named, record)


def _faults_in(record: Record) -> list[str]:
    faults = []
    for test in (
        lambda: check_spelling(record, _Session.model_fields),
        lambda: check(_Session, record),
        lambda: ukb.latest_ms(record, _TIMES),
    ):
        try:
            test()
        except ValueError as error:
            faults.append(str(error))
    return faults


def take_sessions(intake: Intake, records: list[Any], path: str | None = None) -> None:
    """A file is one session, so a wrong field is named, and the session is read without it."""

    def take(record: Any) -> list[EntityEdited]:
        edits = session_edits(record, path)
        if faults := _faults_in(record):
            intake.reject(f"A part of {record['session_id']}", "; ".join(faults))
        return edits

    intake.each(records, "session", take)


def session_edits(record: Any, path: str | None = None) -> list[EntityEdited]:
    """Raises ValueError if it has no id."""
    _check_name(record)
    time_ms = _updated_ms(record, _TIMES) or time_in_name(record["session_id"], path) or 0
    if added := cckms_files.added_lesson_in(record):
        # It only mirrors what its author wrote, so it must not outrank that, even when uncommitted.
        writes = [write(registers.ABOUT, added.about)] if added.about else []
        return [_edit(added.name, registers.LESSON, added.observations, time_ms - 2, writes)]
    story = story_of(record)
    writes = [write(registers.EXTRA, {"is": record}, key=registers.SESSION_RECORD)]
    writes += [write(registers.ABOUT, story.files)] if story.files else []
    if path not in (None, cckms_files.session_path(record)):
        writes.append(write(registers.EXTRA, {"is": {"path": path}}, key=cckms_files.KEPT_FILE))
    return [_edit(session_name(record), registers.LESSON, story.observations(), time_ms, writes)]


def read_stored(raw: bytes, path: str) -> Intake:
    """A file at `path` in a store. Never raises."""
    text, intake = decode_text(raw), Intake(whole=True)
    if fault := encoding_fault(raw, text) or ("\0" in text and "it is not text"):
        return Intake(faults=[fault])
    if not path.lower().endswith(".json"):
        intake.each([{"text": text}], "file", lambda kept: _file_edits(path, kept))
        return intake
    found = salvage(text)
    # Half a record would tell another story than the whole one.
    if found.faults or found.conflict_line:
        return Intake(faults=found.faults or [f"line {found.conflict_line}: conflict markers"])
    [document], lowered = found.documents, path.lower()
    if lowered.endswith("session.json") and lowered.startswith("sessions/"):
        is_record = True
    else:
        is_beside = lowered.endswith("analysis.json") or not lowered.startswith("sessions/")
        is_record = is_session(document) and not is_beside
    if is_record:
        take_sessions(intake, [document], path)
    else:
        intake.each([{"json": document}], "file", lambda kept: _file_edits(path, kept))
    return intake


def _file_edits(path: str, kept: Record) -> list[EntityEdited]:
    document = kept.get("json", kept.get("text"))
    time_ms = _updated_ms(document, ukb.UPDATED) if isinstance(document, dict) else 0
    items = list(document.values()) if isinstance(document, dict) else document
    writes = [write(registers.EXTRA, {"is": {"path": path, **kept}}, key=cckms_files.KEPT_FILE)]
    kind = _KINDS[path.partition("/")[0].lower()]
    return [_edit(f"CCKMS {path}", kind, texts(items)[:_MOST_OBSERVATIONS], time_ms, writes)]


def _updated_ms(record: Record, names: tuple[str, ...]) -> int:
    try:
        return ukb.latest_ms(record, names)
    except ValueError:
        return 0


def _edit(name: str, kind: str, said: list[str], ms: int, more: list[Write]) -> EntityEdited:
    writes = [write(registers.OBSERVATION, text, order=n) for n, text in enumerate(said)]
    writes += [write(registers.NAME, name), write(registers.TYPE, kind), *more]
    writes += [write(registers.ALIVE, True), write(registers.FOREIGN_VERSION, True)]
    unique = registers.in_order({item.slot: item for item in reversed(writes)}.values())
    return EntityEdited(key_of(name), AUTHORED_RANK, max(ms, 0), ORIGIN, _AUTHOR, unique)
