"""`export --format cckms`: the shared lessons, as the files of a CCKMS store."""

import os
from collections.abc import Container, Iterator
from pathlib import Path

import msgspec

from loregraph.daemon.formats.cckms import is_as_written, read_stored, store_files
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.sources.knowledge.own_changes import writable
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited, write_atomically
from loregraph.events.support.paths import CCKMS_FOLDER, is_cckms_file, real_path, stays_inside
from loregraph.events.types import registers
from loregraph.projections.knowledge.merged_entities import shared_now


def export_cckms(call: Call, sharing: Sharing, out: str | None) -> replies.Exported:
    exported, ledger = replies.Exported([]), call.ledger
    with sharing.source.lock:
        # The source's lock keeps knowledge still, so reading it needs no other.
        knowledge = ledger.state.knowledge
        files = store_files(knowledge.merged(shared_now), list(knowledge.entities))
        for path, content in sorted(files.items()):
            location = _location(call, out, path)
            shown = call.shown(location)
            former = read_limited(location, limits.IMPORT_BYTES) if location.exists() else None
            if former is not None and _value_of(former) == _value_of(content):
                exported.paths.append(shown)
            elif former is None or _loses_nothing(call, former, path):
                write_atomically(location, content)
                exported.paths.append(shown)
            else:
                exported.notes.append(f"{shown} was left as it is: it holds what is not shared.")
        exported.notes += _clear_forgotten(call, out, files)
    if not files:
        exported.notes.append("There is no shared lesson, so nothing was written.")
    return exported


def _clear_forgotten(call: Call, out: str | None, written: Container[str]) -> Iterator[str]:
    """Removes the files that we wrote for what is now forgotten. Yields what to say of each."""
    store = call.project.root / CCKMS_FOLDER if out is None else call.locate(out)
    if out is None and not stays_inside(call.project.root, store):
        return
    store, merged = Path(os.path.realpath(store)), call.ledger.state.knowledge.merged()
    for file in sorted(store.glob("*/**/*")):
        path = file.relative_to(store).as_posix()
        if path in written or not is_cckms_file(path) or real_path(file) != file:
            continue
        try:
            raw = read_limited(file, limits.IMPORT_BYTES)
        except (OSError, LoregraphError):
            continue
        if not any(merged.entity(edit.key).alive is False for edit in read_stored(raw, path).edits):
            continue
        if is_as_written(raw) and _loses_nothing(call, raw, path):
            _location(call, out, path).unlink()
            yield f"{call.shown(file)} was removed: what it held is forgotten."
        else:
            yield (
                f"{call.shown(file)} holds what is forgotten, but was left, "
                "as it is not as loregraph wrote it."
            )


def _location(call: Call, out: str | None, path: str) -> Path:
    if out is None:
        return writable(call.project, f"{CCKMS_FOLDER}/{path}")
    store = Path(os.path.realpath(call.locate(out)))
    if not ((location := real_path(store / path)) and location.is_relative_to(store)):
        raise LoregraphError("unsafe_path", f"{path} is a link that leads out of {out}.")
    location.parent.mkdir(parents=True, exist_ok=True)
    return location


def _value_of(raw: bytes) -> object:
    try:
        return msgspec.json.decode(decode_text(raw))
    except (msgspec.DecodeError, RecursionError):
        return decode_text(raw)


def _loses_nothing(call: Call, former: bytes, path: str) -> bool:
    """Whether the file is a version that the shared history has."""
    file = read_stored(former, path)
    ever_shared = call.ledger.state.knowledge.merged(lambda _, row: not row.private)
    for edit in file.edits:
        known = {item.hash for row in ever_shared.rows(edit.key) for item in row.edit.writes}
        told = (w for w in edit.writes if w.field in (registers.EXTRA, registers.OBSERVATION))
        if any(item.hash not in known for item in told):
            return False
    return not file.complaints()
