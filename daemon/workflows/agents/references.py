"""What earlier web searches found. A search that is off, or that failed, takes nothing away."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from loregraph.daemon.core.ledger import Ledger
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited, Write
from loregraph.events.types.findings import REFERENCES, Finding
from loregraph.events.types.runs import FindingsKept
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.queries.knowledge.derivation import held_edits
from loregraph.projections.text.claims import claim_of

_SLOT = (registers.EXTRA, REFERENCES)
_SAME_SUBJECT = 0.6


class EarlierReferences:
    def __init__(self, knowledge: Knowledge, ledger: Ledger, retired: Iterable[str]) -> None:
        """`retired` are the findings that this run has not found again under their ids."""
        self._knowledge, self._ledger = knowledge, ledger
        edits = (edit for finding in retired for edit in held_edits(knowledge, finding))
        self._retired = [edit for edit in edits if _last_found([edit])]

    def kept_in(self, edit: EntityEdited, finding: Finding) -> EntityEdited:
        if any(item.slot == _SLOT for item in edit.writes):
            return edit
        # A repeat has no need of what its entity already shows.
        is_shown = finding.is_repeat and _SLOT in self._knowledge.merged().entity(edit.key).shown
        found = (
            _last_found(held_edits(self._knowledge, finding.id))
            or _last_found(() if is_shown else self._past_of(edit.key))
            or _last_found(former for former in self._retired if _is_reworded(former, edit))
        )
        if found is None:
            return edit
        return msgspec.structs.replace(edit, writes=registers.in_order([*edit.writes, found]))

    def _past_of(self, key: str) -> Iterator[EntityEdited]:
        """With what a branch switch or a rebase made us let go of, but no stranger's branch."""
        entity = self._knowledge.entities.get(key)
        for edit_id in entity.edits if entity else ():
            row = self._knowledge.edits[edit_id]
            has_some = row.is_analysis and _last_found([row.edit])
            if has_some and (row.counts or edit_id in self._once_ours):
                yield row.edit

    @functools.cached_property
    def _once_ours(self) -> set[str]:
        kept = (event.held for event in self._ledger.events_of(FindingsKept))
        return {edit_id for held in kept for edit_ids in held.values() for edit_id in edit_ids}


def _last_found(edits: Iterable[EntityEdited]) -> Write | None:
    writes = (item for edit in edits if not edit.private for item in edit.writes)
    return next(reversed([item for item in writes if item.slot == _SLOT and item.value]), None)


def _is_reworded(former: EntityEdited, edit: EntityEdited) -> bool:
    def value(of: EntityEdited, field: str) -> Any:
        return next((item.value for item in of.writes if item.field == field), None)

    one, other = (claim_of(value(each, registers.NAME) or "") for each in (former, edit))
    is_alike = one.overlap(other) >= _SAME_SUBJECT and not one.conflicts(other)
    return is_alike and value(former, registers.ABOUT) == value(edit, registers.ABOUT)
