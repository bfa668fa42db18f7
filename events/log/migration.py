"""Brings a log of an older format to the present one, with every id, salt and hash as it was.

The old log is only read until a whole copy has been checked, and one rename then puts that in its
place. So a kill or a full disk leaves one or the other.
"""

import contextlib
import itertools
from pathlib import Path

from loregraph.events.log.chain import GENESIS
from loregraph.events.log.database import LOG_FORMAT, damaged, delete_log, open_log, wal_of
from loregraph.events.log.reader import LogReader
from loregraph.events.log.writer import LogWriter
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import sync_folder


def migrate(path: Path) -> bool:
    """False if there was no need. The caller holds the writer lock, and has the log closed.

    If this raises, the log is as it was, and can still be used.
    """
    copy = path.with_name(f"{path.name}.migrated")
    # One that a kill left would keep what is erased later.
    _delete(copy)
    try:
        with LogReader(path) as old:
            if old.format == LOG_FORMAT:
                return False
            _write(old, copy)
            _compare(old, copy)
        for log in (copy, path):
            _make_one_file(log)
        copy.rename(path)
        sync_folder(path.parent)
    finally:
        _delete(copy)
    return True


def _write(old: LogReader, copy: Path) -> None:
    position, end = 0, old.length()
    with contextlib.closing(LogWriter(copy)) as writer:
        while page := old.page(position, end):
            try:
                writer.copy(page)
            except TypeError as error:
                raise damaged(f"{old.path} is damaged: a column has the wrong type.") from error
            position = page[-1].position
        writer.checkpoint()


def _compare(old: LogReader, copy: Path) -> None:
    """A damaged log is not replaced, as a repair may find more in its bytes than a query does."""
    position, chain = 0, GENESIS
    with LogReader(copy) as new:
        for was, now in itertools.zip_longest(old.read(), new.read()):
            try:
                is_sound = was == now and now.is_intact() and now.chain_after(chain) == now.chain
            except TypeError:
                is_sound = False
            if not is_sound:
                break
            position, chain = now.position, now.chain
    if position != old.length():
        raise damaged(f"{old.path} is damaged at position {position + 1}.")


def _make_one_file(path: Path) -> None:
    """The last connection to close folds the WAL in and deletes it. None may outlast its log."""
    open_log(path, "mode=rw").close()
    if wal_of(path).exists():
        raise LoregraphError("busy", f"Another program has {path} open, or the disk is full.")


def _delete(copy: Path) -> None:
    for path in (copy, copy.with_name(f"{copy.name}.new")):
        delete_log(path)
