"""Finds out whether the log is damaged, and sees a repair through."""

from loregraph.daemon.core import log_swap
from loregraph.daemon.core.log_head import Mark, Witness
from loregraph.daemon.repair import report as telling
from loregraph.daemon.repair.carving import Remains
from loregraph.daemon.repair.rebuilding import Rebuilding
from loregraph.daemon.repair.salvage import Salvage
from loregraph.events.log.database import LogReader, delete_log
from loregraph.events.log.erasure import Eraser
from loregraph.events.log.schema import REPAIR_ADVICE
from loregraph.events.replies import Gap, Repair
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Store
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.base import type_of
from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.projections import audit
from loregraph.projections.snapshot import SNAPSHOT_NAME, read_snapshot
from loregraph.projections.state import State


def damage_in(store: Store) -> str | None:
    """Only reads, so it needs no lock."""
    witness = Witness(store)
    if not store.log.exists():
        return f"{store.log} is gone." if witness.read() else None
    if not (verified := audit.verify(store.log)).ok:
        return verified.message.removesuffix(REPAIR_ADVICE).strip()
    try:
        with LogReader(store.log) as log:
            witness.check(log)
    except LoregraphError as error:
        if error.code != "log_damaged":
            raise
        return error.message.removesuffix(REPAIR_ADVICE).strip()
    return None


def repair(store: Store) -> Repair | None:
    """None if the log is sound. The caller holds the writer lock."""
    if not log_swap.is_half_repaired(store):
        replacement = log_swap.replacement_of(store)
        delete_log(replacement)
        if (cause := damage_in(store)) is None:
            return None
        try:
            log_swap.begin_swap(store, _write_replacement(store, cause))
        except Exception:
            # It may be what filled the disk.
            delete_log(replacement)
            raise
    return log_swap.finish_swap(store)


def _write_replacement(store: Store, cause: str) -> Repair:
    folder, replacement = log_swap.new_folder(store), log_swap.replacement_of(store)
    mark, snapshot = Witness(store).read(), read_snapshot(store.cache / SNAPSHOT_NAME) or State()
    with Remains(store.log) as remains:
        salvage = Salvage(remains, mark.position if mark else snapshot.position)
        if not _is_of_this_log(snapshot, salvage):
            snapshot = State()
        salvage.end = max(salvage.end, snapshot.position)
        rebuilt = Rebuilding(salvage, snapshot)
        rebuilt.write(replacement, folder.name)
    if not (verified := audit.verify(replacement)).ok:
        raise LoregraphError(
            "internal", f"The repair failed, and changed nothing. {verified.message}"
        )
    for suffix in ("-wal", "-shm"):
        replacement.with_name(replacement.name + suffix).unlink(missing_ok=True)
    risky = [gap for gap in rebuilt.gaps if _may_have_held_knowledge(gap, salvage, snapshot)]
    report = Repair(
        *(cause, str(folder), rebuilt.saved, rebuilt.lost, rebuilt.gaps, rebuilt.redone),
        from_snapshot=len(rebuilt.rescued),
        # With no mark, nothing says where the log ended.
        knowledge_at_risk=bool(risky) or mark is None,
        erasure_lost=_lacks_rules(mark, salvage, rebuilt),
    )
    report.notes += telling.notes(
        report, risky, _damaged_names(salvage, snapshot), rebuilt.unchanged
    )
    return report


def _is_of_this_log(snapshot: State, salvage: Salvage) -> bool:
    """One from before an erasure is not, as it may hold the text."""
    fits = salvage.chain_at(snapshot.position) in (None, snapshot.chain)
    return fits and snapshot.last_erasure >= salvage.last_erasure


def _may_have_held_knowledge(gap: Gap, salvage: Salvage, snapshot: State) -> bool:
    others = EVENT_TYPES.keys() - {type_of(EntityEdited)}
    return any(
        (row := salvage.broken.get(position)) is None or row.type not in others
        for position in range(max(gap.first, snapshot.position + 1), gap.last + 1)
    )


def _damaged_names(salvage: Salvage, snapshot: State) -> list[str]:
    eraser = Eraser([*salvage.rules, *snapshot.erasure_rules])
    events = (row.event() for at, row in salvage.broken.items() if at > snapshot.position)
    return sorted({eraser.mask_text(e.key) for e in events if isinstance(e, EntityEdited)})


def _lacks_rules(mark: Mark | None, salvage: Salvage, rebuilt: Rebuilding) -> bool:
    if mark and len(salvage.rules) + len(rebuilt.rescued_rules) < mark.erasure_rules:
        return True
    return bool(salvage.unlisted) and not rebuilt.rescued_rules
