"""Turns findings into edits, stamped from their inputs so that clones agree."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from loregraph.events.types import registers
from loregraph.events.types.authored import (
    ANALYSIS_ORIGIN,
    AUTHORED_RANK,
    DERIVED_RANK,
    LLM_ORIGIN,
    EntityEdited,
    Write,
)
from loregraph.events.types.findings import Finding, LlmReading, RelationTo
from loregraph.events.types.registers import key_of, write
from loregraph.events.types.values import Evidence
from loregraph.projections.knowledge.authoring import numbered_writes
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.knowledge.merge import Entity, merge
from loregraph.projections.knowledge.rows import decode_edit
from loregraph.projections.queries.knowledge.anchors import anchor_of
from loregraph.projections.state import State
from loregraph.projections.view import View

ANALYST = "loregraph analysis"
LLM_ANALYST = "loregraph analysis, with an LLM"
FROM_CHAT = "vibe_history:"
"""What the id of a finding starts with, before its session."""
RETIRED = "retired:"
_READING = "reading "

Held = dict[str, list[EntityEdited]]
"""By finding."""


def finding_edit(view: View, finding: Finding) -> EntityEdited:
    relations = [
        {"from": finding.name, "to": link.target, "relationType": link.type}
        for link in finding.relations
        if key_of(link.target) != key_of(finding.name)
    ]
    writes = [
        write(registers.NAME, finding.name),
        write(registers.ALIVE, True),
        write(registers.TYPE, finding.type),
        *numbered_writes(registers.OBSERVATION, finding.observations),
        *numbered_writes(registers.EVIDENCE, map(msgspec.to_builtins, finding.evidence)),
        *numbered_writes(registers.RELATION, relations),
    ]
    if not finding.is_repeat:
        extras = {"confidence": round(finding.confidence, 2), **finding.fields}
        writes += [registers.write_extra(name, value) for name, value in extras.items()]
        writes.append(write(registers.SIGNIFICANCE, finding.significance))
        writes += [write(registers.TAGS, list(finding.tags))] if finding.tags else []
        writes += _places(view, finding.about)
    origin = LLM_ORIGIN if finding.by_llm else ANALYSIS_ORIGIN
    edit = _derived(key_of(finding.name), finding.time_ms, origin, writes, finding.private)
    # With lists for tuples, so that it equals itself when it is read back.
    return decode_edit(msgspec.json.encode(edit))


def finding_of(finding_id: str, edits: Sequence[EntityEdited]) -> Finding:
    """As its held edits tell it, without what a private one adds to a shared one."""
    entity = merge(edits[0].key, (edit for edit in edits if edit.private == edits[0].private))
    extras = {one.write.key: one.write.value["is"] for one in entity.each(registers.EXTRA)}
    values = {
        field: [one.write.value for one in entity.each(field)]
        for field in (registers.OBSERVATION, registers.EVIDENCE, registers.RELATION)
    }
    return Finding(
        id=finding_id,
        name=entity.name,
        type=entity.type,
        observations=tuple(values[registers.OBSERVATION]),
        evidence=msgspec.convert(values[registers.EVIDENCE], tuple[Evidence, ...]),
        confidence=extras.pop("confidence", 0.0),
        time_ms=edits[0].ms,
        about=tuple(entity.about),
        tags=tuple(entity.tags),
        significance=entity.significance or 0,
        private=edits[0].private,
        relations=tuple(RelationTo(r["relationType"], r["to"]) for r in values[registers.RELATION]),
        fields=extras,
        is_repeat=entity.significance is None,
    )


def reading_edit(view: View, reading: LlmReading, now_ms: int, *, private: bool) -> EntityEdited:
    """It is filed under its hash and makes no entity, so it shows only through its finding."""
    key = _READING + reading.input_hash
    value = msgspec.to_builtins(msgspec.structs.replace(reading, unfounded=()))
    ms = max(now_ms, view.knowledge.entity(key).newest_ms + 1)
    edit = _derived(
        key, ms, LLM_ORIGIN, [registers.write_extra(registers.LLM_INPUT, value)], private
    )
    return decode_edit(msgspec.json.encode(edit))


def has_readings(knowledge: Knowledge) -> bool:
    """Whether it ever had one."""
    return any(key.startswith(_READING) for key in knowledge.entities)


def readings_in(view: View) -> dict[str, tuple[LlmReading, bool]]:
    """By hash, ours and teammates', each with whether it is private. A shared one comes first."""
    found = {}
    for key in (key for key in view.state.knowledge.entities if key.startswith(_READING)):
        for known in (view.knowledge, view.knowledge.shared):
            kept = known.entity(key).winners.get((registers.EXTRA, registers.LLM_INPUT))
            if kept and kept.write.value:
                # Anybody can edit a change file.
                with contextlib.suppress(msgspec.ValidationError):
                    reading = msgspec.convert(kept.write.value["is"], LlmReading)
                    found[key.removeprefix(_READING)] = (reading, kept.edit.private)
    return found


def refreshed_edit(view: View, edit: EntityEdited, about: Sequence[str]) -> EntityEdited:
    kept = [item for item in edit.writes if item.field not in (registers.ABOUT, registers.ANCHOR)]
    return msgspec.structs.replace(edit, writes=registers.in_order([*kept, *_places(view, about)]))


def added_to(former: EntityEdited, new: EntityEdited) -> EntityEdited:
    """With what only the new edit says. One that was merged into another entity stays as it is."""
    slots = {item.slot for item in former.writes}
    news = [item for item in new.writes if item.slot not in slots]
    if (former.key, former.private) != (new.key, new.private):
        return former
    return msgspec.structs.replace(former, writes=registers.in_order([*former.writes, *news]))


def chat_prefix(session: str) -> str:
    return f"{FROM_CHAT}{session}:"


def without_chat(state: State) -> dict[str, str]:
    """The findings whose chat has left the answers, each with its `chat_prefix`."""
    present = {chat_prefix(session.id) for session in state.sessions.all()}
    drawn = (finding for finding in state.knowledge.found if finding.startswith(FROM_CHAT))
    prefixes = {finding: f"{finding.rpartition(':')[0]}:" for finding in drawn}
    return {finding: prefix for finding, prefix in prefixes.items() if prefix not in present}


def without_lesson(state: State) -> list[str]:
    """The findings whose lesson or decision was dismissed, or has an entity of its own."""
    merged, retired = state.knowledge.merged(), state.lessons.retired
    drawn = (finding for finding in state.knowledge.found if finding.startswith(FROM_CHAT))
    return [
        finding
        for finding in drawn
        if (name := finding.rpartition(":")[2]) in retired
        or merged.living(state.knowledge.adopters.get(f"lesson:{name}", ()))
    ]


def held_edits(knowledge: Knowledge, finding: str) -> list[EntityEdited]:
    return [knowledge.edits[edit_id].edit for edit_id in knowledge.found.get(finding, ())]


def is_adopted(view: View, finding: str) -> bool:
    """Whether somebody has amended its entity, or related another to it.

    What comes from a chat is not, as it must go when its words do.
    """
    knowledge = view.state.knowledge
    keys = {edit.key for edit in held_edits(knowledge, finding) if not edit.private}
    return not finding.startswith(FROM_CHAT) and any(
        edit.rank >= AUTHORED_RANK and (edit.key == key or _relates_to(edit, key))
        for key in keys
        for other in {key, *knowledge.entities[key].sources}
        for edit in (row.edit for row in view.knowledge.rows(other) if not row.is_analysis)
    )


def _relates_to(edit: EntityEdited, key: str) -> bool:
    links = (item.value for item in edit.writes if item.field == registers.RELATION)
    return any(link and key_of(link["to"]) == key for link in links)


def overruling_exports(knowledge: Knowledge, held: Held) -> Held:
    """Letting go of an edit is enough, unless a tracked export holds it too.

    Then what replaces it is stamped later, and what it alone said is emptied.
    """
    exported = knowledge.merged(lambda _, row: row.is_analysis and row.export_holders > 0)
    result: Held = {}
    former: dict[str, list[EntityEdited]] = defaultdict(list)
    for finding, edits in held.items():
        result[finding] = [_after(exported.entity(edit.key), edit) for edit in edits]
        for edit in held_edits(knowledge, finding):
            former[edit.key].append(edit)
    keys = {edit.key for edits in held.values() for edit in edits} | former.keys()
    if not (keys := {key for key in keys if exported.entity(key).winners}):
        return result
    standing = _slots_by_key(knowledge, result, keys)
    for key in keys:
        theirs = exported.entity(key)
        once = [*former[key], *held_edits(knowledge, RETIRED + key)]
        gone = {item.slot for edit in once for item in edit.writes} & theirs.winners.keys()
        writes = [
            write(field, False if field == registers.ALIVE else None, key=slot_key)
            for field, slot_key in gone - standing[key]
            if field != registers.NAME
        ]
        edit = _derived(key, theirs.newest_ms, ANALYSIS_ORIGIN, writes, private=False)
        result[RETIRED + key] = [_after(theirs, edit)] if writes else []
    return result


def _derived(key: str, ms: int, origin: str, writes: list[Write], private: bool) -> EntityEdited:
    author = LLM_ANALYST if origin == LLM_ORIGIN else ANALYST
    return EntityEdited(key, DERIVED_RANK, ms, origin, author, registers.in_order(writes), private)


def _slots_by_key(
    knowledge: Knowledge, held: Mapping[str, list[EntityEdited]], keys: set[str]
) -> dict[str, set[tuple[str, str]]]:
    """Those that our shared findings will still write."""
    edits = [edit for edits in held.values() for edit in edits]
    edits += [
        row.edit
        for finding, edit_ids in knowledge.found.items()
        if finding not in held and not finding.startswith(RETIRED)
        for row in map(knowledge.edits.__getitem__, edit_ids)
        if row.key in keys
    ]
    slots: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for edit in edits:
        slots[edit.key].update(item.slot for item in edit.writes if not edit.private)
    return slots


def _after(theirs: Entity, edit: EntityEdited) -> EntityEdited:
    rivals = [
        rival.edit.ms
        for item in edit.writes
        if (rival := theirs.winners.get(item.slot)) and rival.write.hash != item.hash
    ]
    return msgspec.structs.replace(edit, ms=max([edit.ms, *(ms + 1 for ms in rivals)]))


def _places(view: View, about: Sequence[str]) -> list[Write]:
    anchors = {place: anchor for place in about if (anchor := anchor_of(view, place))}
    return [write(registers.ABOUT, list(anchors)), write(registers.ANCHOR, anchors)] * bool(anchors)
