"""Whether the code that an entity is about has changed since it was written.

Its anchor says what the code held then, so every clone agrees, and undoing the change undoes the
staleness. Knowledge with no anchor is judged by the commits since.
"""

from collections.abc import Iterable

import msgspec

from loregraph.events.support.dates import DAY_MS
from loregraph.events.support.paths import CCKMS_FOLDER, CHANGES_FOLDER
from loregraph.events.types import registers
from loregraph.events.types.authored import FOREIGN_ORIGINS
from loregraph.projections.code.file_history import Touch
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.knowledge.rows import version_name
from loregraph.projections.queries.knowledge.anchors import (
    Anchor,
    anchor_of,
    follow,
    is_same,
    split,
)
from loregraph.projections.view import View

# A session's fix is committed after its record is written.
_FIX_DELAY_MS = DAY_MS


class Tie(msgspec.Struct, frozen=True):
    """An entity, and one place that it is about."""

    key: str
    place: str
    anchor: Anchor | None
    written_ms: int
    is_session: bool


def is_stale(view: View, entity: Entity) -> bool:
    return any_is_stale(view, ties_of(entity))


def any_is_stale(view: View, ties: Iterable[Tie]) -> bool:
    return any(_reason(view, tie) for tie in ties)


def stale_reasons(view: View, entity: Entity) -> list[str]:
    return [reason for tie in ties_of(entity) if (reason := _reason(view, tie))]


def present_places(view: View, entity: Entity) -> list[str]:
    """What it is about, under today's names."""
    return list(dict.fromkeys(follow(view, tie.place, tie.anchor) for tie in ties_of(entity)))


def ties_of(entity: Entity) -> list[Tie]:
    if (about := entity.shown.get((registers.ABOUT, ""))) is None:
        return []
    said = [about, *entity.each(registers.OBSERVATION)]
    anchors: dict[str, object] = {}
    if anchored := entity.shown.get((registers.ANCHOR, "")):
        # A release that writes no anchors may have restated it since.
        newer = (f for f in said if f.edit.ms > anchored.edit.ms)
        is_current = all(f.edit.origin in FOREIGN_ORIGINS or f.edit.private for f in newer)
        if is_current and isinstance(anchored.write.value, dict):
            anchors = anchored.write.value
        said.append(anchored)
    written_ms = max(found.edit.ms for found in said)
    is_session = entity.extra(registers.SESSION_RECORD) is not None
    return [
        Tie(entity.key, place, then if isinstance(then, dict) else None, written_ms, is_session)
        for place in about.write.value
        for then in [anchors.get(place)]
    ]


def commits_since(view: View, tie: Tie, path: str) -> tuple[Touch | None, list[Touch]]:
    """The commit that left the file as the author saw it, and the later ones."""
    touches = view.file_history.of(path)
    seen = len(touches)
    while seen and touches[seen - 1].time_ms > tie.written_ms:
        seen -= 1
    if seen < len(touches):
        is_fix = tie.is_session and touches[seen].time_ms - tie.written_ms < _FIX_DELAY_MS
        seen += bool(not seen or is_fix or _carries(view, touches[seen], tie.key))
    return touches[seen - 1] if seen else None, touches[seen:]


def _reason(view: View, tie: Tie) -> str | None:
    if view.code.head is None and not view.code.keys:
        return None  # The code is not indexed yet, so nothing shows a change.
    place = tie.place
    if (now := anchor_of(view, place)) is None:
        now = anchor_of(view, place := follow(view, place, tie.anchor))
    if tie.anchor and now is None:
        return f"{place} is gone."
    if tie.anchor and now:
        return None if is_same(tie.anchor, now) else f"{place} has changed since this was written."
    path, name = split(view, place)
    base, later = commits_since(view, tie, path)
    if base is None or not later:
        return None
    if then := view.file_history.anchors.get((base.sha, tie.place)):
        return _reason(view, msgspec.structs.replace(tie, anchor=then))
    if now is None:
        return f"{place} is gone."
    what = f"The file of {place}" if name else place
    return f"{what} has changed since this was written, last in {later[-1].sha[:10]}."


def _carries(view: View, touch: Touch, key: str) -> bool:
    """Knowledge that was committed with a change tells of the code after that change."""
    knowledge, files = view.state.knowledge, view.checked_out.files
    paths = (view.file_history.path(file) for file in touch.files)
    return any(
        knowledge.edits[edit_id].key == key
        for path in paths
        if path.startswith((CHANGES_FOLDER, CCKMS_FOLDER)) and (blob := files.get(path))
        if (batch := knowledge.batches.get(blob) or knowledge.batches.get(version_name(blob, path)))
        for edit_id in batch.edits
    )
