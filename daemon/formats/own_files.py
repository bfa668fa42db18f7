"""Reads our own files: change files, and whole exports with their stamps.

`projections.knowledge` writes them, as a replay with no daemon does too.
A value that no longer matches its stamp was edited by hand, and is stamped a millisecond later.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec

from loregraph.daemon.formats import ukb
from loregraph.daemon.formats.file_edits import FileEdits, check_fits_a_file
from loregraph.events.support.parsing import as_boolean, as_number
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, FOREIGN_ORIGINS, EntityEdited, Write
from loregraph.events.types.registers import write
from loregraph.projections.knowledge import export
from loregraph.projections.knowledge.change_file import CHANGES_FORMAT, CHANGES_VERSION
from loregraph.projections.knowledge.export import EXPORT_VERSION, STAMPS_KEY
from loregraph.projections.knowledge.merge import Slot

_SWITCHES = (registers.ALIVE, registers.RESET, registers.FOREIGN_VERSION)
# A rank above a person's could never be overruled.
_Rank = Annotated[int, msgspec.Meta(ge=0, le=AUTHORED_RANK)]
_Stamp = tuple[_Rank, Annotated[int, msgspec.Meta(ge=0, le=2**53)], str]
_Order = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class _Signature(msgspec.Struct, frozen=True):
    stamp: _Stamp
    author: str

    def by_hand(self) -> "_Signature":
        return _Signature((AUTHORED_RANK, self.stamp[1] + 1, self.stamp[2]), self.author)


_Signed = tuple[_Signature, Write]


class _FiledWrite(msgspec.Struct, frozen=True):
    field: str
    value: Any
    key: str = ""
    order: _Order = 0
    hash: str = ""


class _FiledEdit(_Signature, frozen=True):
    key: str
    writes: list[_FiledWrite]


class _Entry(msgspec.Struct, frozen=True, array_like=True):
    field: str
    key: str
    order: _Order
    hash: str
    value: Any = msgspec.UNSET


class _StampedEdit(_Signature, frozen=True):
    writes: list[_Entry]


class _StampedEntity(msgspec.Struct, frozen=True):
    key: str
    edits: list[_StampedEdit]


def is_change_file(document: dict[str, Any]) -> bool:
    return document.get("format") == CHANGES_FORMAT


def is_export(document: dict[str, Any]) -> bool:
    """UKB's own is one with no stamps."""
    return bool(document.keys() & {"entities", "relations", STAMPS_KEY})


def read_changes(documents: list[dict[str, Any]], file: FileEdits) -> None:
    if all(_is_readable(document, CHANGES_VERSION, file) for document in documents):
        for document in documents:
            file.each(document.get("edits"), "edit", _change_edits)


def _is_readable(section: Any, newest: int, file: FileEdits) -> bool:
    version = as_number(section.get("version")) if isinstance(section, dict) else None
    if version is None or not version.is_integer():
        file.faults.append("it does not say its format's version as a whole number")
    elif version > newest:
        file.faults.append(
            f"it uses format {version:g}, and this loregraph reads up to {newest}; "
            "upgrade loregraph"
        )
    else:
        return True
    return False


def _change_edits(record: Any) -> list[EntityEdited]:
    filed = msgspec.convert(record, _FiledEdit, strict=False)
    signature = _Signature(filed.stamp, filed.author)
    signed = (pair for item in filed.writes for pair in _checked(signature, item))
    return _grouped(_entity_key(filed.key, filed.writes), signed)


def read_export(documents: list[dict[str, Any]], file: FileEdits) -> None:
    """Git merges stamps and records apart, so a record may find its stamp on either side."""
    entries: dict[str, list[tuple[_Signature, _Entry]]] = defaultdict(list)
    shown: dict[str, list[Write]] = defaultdict(list)

    def take_stamps(record: Any) -> list[EntityEdited]:
        entity = msgspec.convert(record, _StampedEntity, strict=False)
        pairs = [(_Signature(e.stamp, e.author), entry) for e in entity.edits for entry in e.writes]
        for _, entry in pairs:
            if entry.value is not msgspec.UNSET:
                _fitting(entry.field, entry.value)
                check_fits_a_file([entry.value])
        entries[_entity_key(entity.key, (entry for _, entry in pairs))] += pairs
        return []

    def take_entity(record: Any) -> list[EntityEdited]:
        key, writes = ukb.entity_writes(record) if entries else ("", [])
        if (key, registers.NAME, "") not in stamped:
            return [ukb.entity_edit(record)]
        check_fits_a_file([item.value for item in writes])
        shown[key] += writes
        return []

    def take_relation(record: Any) -> list[EntityEdited]:
        key, relation = ukb.relation_write(record)
        if (key, *relation.slot) not in stamped:
            return [ukb.relation_edit(record)]
        check_fits_a_file([relation.value])
        shown[key].append(relation)
        return []

    file.whole = True
    ours = [document[STAMPS_KEY] for document in documents if STAMPS_KEY in document]
    if not all(_is_readable(section, EXPORT_VERSION, file) for section in ours):
        return
    for section in ours:
        file.each(section.get("stamps"), "stamp", take_stamps)
    stamped = {(key, entry.field, entry.key) for key in entries for _, entry in entries[key]}
    for document in documents:
        file.each(document.get("entities"), "entity", take_entity)
        file.each(document.get("relations"), "relation", take_relation)
        if STAMPS_KEY not in document:
            file.each([ukb.heading_of(document)], "heading", ukb.document_edits)
    for key, pairs in entries.items():
        file.edits += _grouped(key, _restored(pairs, shown.get(key, [])))


def _restored(entries: list[tuple[_Signature, _Entry]], shown: list[Write]) -> list[_Signed]:
    values = {(item.slot, item.hash): item for item in shown}
    is_listed = any(item.field == registers.NAME for item in shown)
    signed: list[_Signed] = []
    unmatched: dict[Slot, tuple[_Signature, _Entry]] = {}
    matched, inline = set(), set()
    for signature, entry in entries:
        slot = (entry.field, entry.key)
        if entry.value is not msgspec.UNSET:
            inline.add(slot)
            # An entity whose record was taken out must not come back without its fields.
            if is_listed or entry.field != registers.ALIVE or not as_boolean(entry.value):
                signed += _checked(signature, entry)
        elif found := values.get((slot, entry.hash)):
            matched.add((slot, entry.hash))
            signed.append((signature, msgspec.structs.replace(found, order=entry.order)))
        else:
            unmatched[slot] = (signature, entry)
    if export.has_own_times(signature.stamp[2] for signature, _ in entries):
        inline.add(export.METADATA_SLOT)
    edited = [
        item for mark, item in values.items() if mark not in matched and item.slot not in inline
    ]
    newest = max((signature for signature, _ in entries), key=lambda s: s.stamp[1:], default=None)
    return signed + (_hand_edits(edited, unmatched, newest) if newest else [])


def _hand_edits(
    edited: list[Write], unmatched: dict[Slot, tuple[_Signature, _Entry]], newest: _Signature
) -> list[_Signed]:
    signed: list[_Signed] = []
    slots = {item.slot for item in edited}
    # A reworded observation has a new key, so it takes the place of one that is missing.
    missing = [
        pair
        for slot, pair in unmatched.items()
        if slot[0] == registers.OBSERVATION and slot not in slots
    ]
    for item in sorted(edited, key=lambda item: item.order):
        if item.slot in unmatched:
            signed.append((unmatched[item.slot][0].by_hand(), item))
        elif item.field == registers.OBSERVATION and missing:
            signature, entry = missing.pop(0)
            signed.append((signature.by_hand(), item))
            signed.append((signature.by_hand(), write(entry.field, None, key=entry.key)))
        elif (item.field, item.value) != (registers.TYPE, registers.DEFAULT_TYPE):
            signed.append((newest.by_hand(), item))
    return signed


def _checked(signature: _Signature, item: _FiledWrite | _Entry) -> list[_Signed]:
    item = msgspec.structs.replace(item, value=_fitting(item.field, item.value))
    same = write(item.field, item.value, key=item.key, order=item.order)
    if same.hash == item.hash:
        return [(signature, same)]
    key = "" if item.value is None else registers.slot_key(item.field, item.value)
    if not key or key == item.key:
        return [(signature.by_hand(), same)]
    moved = [write(item.field, item.value, order=item.order)]
    moved += [write(item.field, None, key=item.key)] if item.key else []
    return [(signature.by_hand(), item) for item in moved]


def _entity_key(given: str, writes: Iterable[_FiledWrite | _Entry]) -> str:
    key = registers.key_of(given)
    if key == registers.DOCUMENT_KEY and any(item.field != registers.EXTRA for item in writes):
        raise ValueError("its `key` is blank")
    return key


def _fitting(field: str, value: Any) -> Any:
    if field in _SWITCHES and (meant := as_boolean(value)) is not None:
        return meant
    if fault := registers.fault_in_value(field, value):
        raise ValueError(fault)
    return value


def _grouped(key: str, signed: Iterable[_Signed]) -> list[EntityEdited]:
    """As the edits were first made, so that they get the same ids."""
    groups: dict[tuple[_Signature, str], dict[tuple[Slot, str], Write]] = defaultdict(dict)
    for signature, item in signed:
        alone = item.field == registers.RELATION and signature.stamp[2] in FOREIGN_ORIGINS
        groups[signature, item.key if alone else ""][item.slot, item.hash] = item
    return [
        EntityEdited(key, *signature.stamp, signature.author, registers.in_order(writes.values()))
        for (signature, _), writes in groups.items()
    ]
