"""Decodes agents' JSON records, and looks into them: no agent promises to keep their shape."""

import contextlib
import gc
import json
from typing import Any

import msgspec

from loregraph.events.support import limits
from loregraph.events.support.dates import LAST_MS, to_ms
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire.frames import check_nesting

Record = dict[str, Any]

# Anything earlier is a duration, or a clock that began with the program.
_YEAR_2000_MS = 946_684_800_000


class BadRecord(Exception):
    """Its message completes "Line 7 …"."""


def decode_record(line: bytes) -> Record:
    try:
        record = _decode(line)
        if _may_be_too_deep(record):
            check_nesting(record)
    except (RecursionError, LoregraphError):
        raise BadRecord(f"is nested more than {limits.JSON_NESTING} deep") from None
    except (ValueError, msgspec.DecodeError):
        raise BadRecord("is not JSON") from None
    if not isinstance(record, dict):
        raise BadRecord("is not a JSON object")
    return record


def _may_be_too_deep(record: object) -> bool:
    """Each step takes all that the containers of one level hold."""
    level = [record]
    return all(level := gc.get_referents(*level) for _ in range(limits.JSON_NESTING))


def _decode(line: bytes) -> object:
    try:
        return msgspec.json.decode(line)
    except (ValueError, msgspec.DecodeError):
        # An agent that shortens a text may cut an emoji in two, and leave half a surrogate pair.
        # Files that were joined keep their byte order marks.
        lenient = json.loads(line.decode("utf-8-sig", errors="replace"))
        return json.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))


def embedded(text: str) -> Record:
    """The object that a string spells; empty if it spells none."""
    try:
        return decode_record(text.encode()) if text.startswith("{") else {}
    except BadRecord:
        return {}


def text_at(record: Record, *keys: str) -> str:
    """The first of these fields that holds some text."""
    for key in keys:
        if (text := record.get(key)) and isinstance(text, str):
            return text
    return ""


def record_at(record: Record, key: str) -> Record:
    return found if isinstance(found := record.get(key), dict) else {}


def parts_of(content: object) -> list[Record]:
    """A message's content is a list of parts, or the text of its only one."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def texts_of(content: object) -> list[str]:
    return [text for part in parts_of(content) if (text := text_at(part, "text"))]


def time_of(record: Record) -> int | None:
    try:
        return to_ms(written) if (written := text_at(record, "timestamp")) else None
    except ValueError:
        return None


def without_tags(text: str, tags: str) -> str:
    """Leave out the elements that `tags` names. One never closed is somebody's mention of it."""
    for tag in tags.split() if "<" in text and "</" in text else ():
        *closed, rest = text.split(f"</{tag}>")
        kept = (piece.partition(f"<{tag}>") for piece in closed)
        text = "".join(before if opened else f"{before}</{tag}>" for before, opened, _ in kept)
        text += rest
    return text


def moment(written: object) -> int | None:
    """Of a date, or of milliseconds."""
    if isinstance(written, str):
        with contextlib.suppress(ValueError):
            return moment(int(written) if written.isdigit() else to_ms(written))
    is_time = isinstance(written, int | float) and _YEAR_2000_MS < written < LAST_MS
    return int(written) if is_time else None  # type: ignore[call-overload]


def exit_code_at(record: Record, *keys: str) -> int | None:
    codes = (str(record.get(key)) for key in keys)
    return next((int(code) for code in codes if code.removeprefix("-").isdecimal()), None)
