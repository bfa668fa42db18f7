"""Swaps a damaged log for its repaired copy, in steps that can be cut off and run again.

Until the report is written, nothing but the copy has been touched. From then on no daemon starts,
and what is left to do is renaming.
"""

import os
import time
from pathlib import Path

import msgspec

from loregraph.daemon.core.log_head import LogHead
from loregraph.events.log.database import delete_log, wal_of
from loregraph.events.replies import Repair
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import sync_folder, write_atomically
from loregraph.events.support.paths import Store
from loregraph.projections.snapshot_file import SNAPSHOT_NAME

_PREFIX = "damaged-"
_REPORT = "repair.json"


def replacement_of(store: Store) -> Path:
    return store.path / "repaired.db"


def new_folder(store: Store) -> Path:
    stamp = time.strftime("%Y-%m-%d-%H%M%S", time.gmtime())
    return store.path / f"{_PREFIX}{stamp}-{os.urandom(4).hex()}"


def set_aside_folders(store: Store) -> list[Path]:
    return sorted(store.path.glob(f"{_PREFIX}*"))


def is_half_repaired(store: Store) -> bool:
    return (store.path / _REPORT).exists()


def refuse_half_repaired(store: Store) -> None:
    if is_half_repaired(store):
        raise LoregraphError(
            "log_damaged",
            f"A repair of {store.log} was cut off. `loregraph doctor --repair` finishes it.",
        )


def begin_swap(store: Store, repair: Repair) -> None:
    report = msgspec.json.format(msgspec.json.encode(repair))
    write_atomically(store.path / _REPORT, report, durable=True)


def finish_swap(store: Store) -> Repair:
    report, replacement = store.path / _REPORT, replacement_of(store)
    try:
        repair = msgspec.json.decode(report.read_bytes(), type=Repair)
    except (msgspec.DecodeError, UnicodeDecodeError):
        note = f"The repair is finished, but {report} was unreadable, so what it lost is not known."
        repair = Repair("unknown", str(new_folder(store)), 0, 0, [], 0, 0, True, False, [note])
    # By its name alone, as the repository may have moved since.
    folder = store.path / Path(repair.set_aside).name
    folder.mkdir(exist_ok=True)
    sync_folder(store.path)
    if replacement.exists():
        leaving = [wal_of(store.log), store.log, LogHead(store).path, store.cache / SNAPSHOT_NAME]
        if repair.knowledge_at_risk:
            # Without it the ignored export is read once, as if it were a teammate's.
            leaving.append(store.path / "written.json")
        for file in leaving:
            if file.exists() and not (folder / file.name).exists():
                file.rename(folder / file.name)
        sync_folder(folder)
        delete_log(store.log)
        replacement.rename(store.log)
        sync_folder(store.path)
    report.rename(folder / _REPORT)
    sync_folder(store.path)
    return repair
