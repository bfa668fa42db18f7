"""Finds out whether the log is damaged, and sees a repair through."""

from loregraph.daemon.core import log_swap
from loregraph.daemon.core.log_head import LogHead
from loregraph.daemon.repair.carving import CarvedRows
from loregraph.daemon.repair.new_log import NewLog
from loregraph.daemon.repair.report import report_of
from loregraph.daemon.repair.whole_rows import WholeRows
from loregraph.events.log.database import REPAIR_ADVICE, delete_log
from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Repair
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Store
from loregraph.projections import audit
from loregraph.projections.snapshot import read_snapshot
from loregraph.projections.snapshot_file import SNAPSHOT_NAME
from loregraph.projections.state import State


def damage_in(store: Store) -> str | None:
    """Only reads, so it needs no lock."""
    head = LogHead(store)
    if not store.log.exists():
        return f"{store.log} is gone." if head.read() else None
    if not (verified := audit.verify(store.log)).ok:
        return verified.message.removesuffix(REPAIR_ADVICE).strip()
    try:
        with LogReader(store.log) as log:
            head.check(log)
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
    mark, snapshot = LogHead(store).read(), read_snapshot(store.cache / SNAPSHOT_NAME) or State()
    with CarvedRows(store.log) as carved:
        rows = WholeRows(carved, mark.position if mark else snapshot.position)
        if not _is_of_this_log(snapshot, rows):
            snapshot = State()
        rows.end = max(rows.end, snapshot.position)
        new_log = NewLog(rows, snapshot)
        new_log.write(replacement, folder.name)
    if not (verified := audit.verify(replacement)).ok:
        message = f"The repair failed, and changed nothing. {verified.message}"
        raise LoregraphError("internal", message)
    for suffix in ("-wal", "-shm"):
        replacement.with_name(replacement.name + suffix).unlink(missing_ok=True)
    return report_of(cause, folder, rows, new_log, snapshot, mark)


def _is_of_this_log(snapshot: State, rows: WholeRows) -> bool:
    """One from before an erasure is not, as it may hold the text."""
    fits = rows.chain_at(snapshot.position) in (None, snapshot.chain)
    return fits and snapshot.last_erasure >= rows.last_erasure
