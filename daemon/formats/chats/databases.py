"""A store of chats in an agent's SQLite database, which is never written to or kept waiting."""

import contextlib
import os
import sqlite3
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, unquote

import msgspec

from loregraph.daemon.formats.chats.records import moment
from loregraph.daemon.formats.chats.stores import BUSY, ChatStore, is_settled, real_cwd
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.limits import MB, TRANSCRIPT_BYTES
from loregraph.events.support.paths import is_in

T = TypeVar("T")
Mark = tuple[int, ...]

_PAUSES_S = (0, 0.02, 0.1)


class _Contents(msgspec.Struct):
    state: object = None
    """Of the database's files when it was listed."""
    by_cwd: dict[str, list[str]] = {}
    marks: dict[str, Mark | None] = {}
    """By location."""


class ChatDatabases(ChatStore):
    """A chat's location is its database's path, then its id.

    The methods that are given a connection may be called again, and may raise `sqlite3.Error`.
    """

    time_query: str
    """Given a chat's id, it selects when that was last added to."""

    def __init__(self) -> None:
        self._contents: dict[str, _Contents] = {}

    @abstractmethod
    def databases(self, roots: Sequence[Path]) -> Iterable[str]:
        """Real paths, which need not exist yet."""

    @abstractmethod
    def chats_in(self, db: sqlite3.Connection, roots: Sequence[Path]) -> Iterable[tuple[str, str]]:
        """The folder in which each chat began, and its id. Other projects' may be among them."""

    @abstractmethod
    def mark(self, db: sqlite3.Connection, chat_id: str) -> Mark | None:
        """The chat's `signature`. It is asked whenever the database changes, so keep it cheap."""

    @abstractmethod
    def export(self, db: sqlite3.Connection, chat_id: str) -> Iterable[bytes]:
        """The pieces of what the parser is given."""

    def watched(self, roots: Sequence[Path]) -> Iterable[str]:
        return {os.path.dirname(database) for database in self.databases(roots)}

    def chats(self, roots: Sequence[Path]) -> Iterator[tuple[str, list[str]]]:
        former, contents, faults = self._contents, {}, {}
        for database in filter(os.path.isfile, self.databases(roots)):
            # What could not be listed now is as it was, not gone.
            contents[database] = former.get(database) or _Contents()
            try:
                contents[database] = self._list(database, roots, contents[database])
            except LoregraphError as error:
                if error.code != BUSY:
                    faults[database] = error.message
        self._contents, self.faults = contents, faults
        for listed in contents.values():
            yield from listed.by_cwd.items()

    def signature(self, location: str) -> Mark | None:
        database, chat_id = _parts(location)
        marks = self._contents.get(database, _Contents()).marks
        if location not in marks:
            with contextlib.suppress(LoregraphError):
                marks[location] = read_database(database, lambda db: self.mark(db, chat_id))
        return marks.get(location)

    def time_ms(self, location: str) -> int:
        database, chat_id = _parts(location)
        with contextlib.suppress(LoregraphError):
            row = read_database(
                database, lambda db: db.execute(self.time_query, [chat_id]).fetchone()
            )
            return (row and moment(row[0])) or 0
        return 0

    def load(self, location: str) -> bytes:
        database, chat_id = _parts(location)
        return read_database(database, lambda db: _joined(self.export(db, chat_id)))

    def _list(self, database: str, roots: Sequence[Path], former: _Contents) -> _Contents:
        # Without the time of the last change of owner: run by root, SQLite sets that on opening.
        marks = [mark and mark[:3] for mark in map(signature, (database, f"{database}-wal"))]
        if (state := (marks, tuple(roots))) == former.state:
            return former
        is_quiet = all(is_settled(mark) for mark in marks if mark)

        def listed(db: sqlite3.Connection) -> _Contents:
            fresh, ids = _Contents(state if is_quiet else None), dict[str, list[str]]()
            for written, chat_id in self.chats_in(db, roots):
                ids.setdefault(str(written), []).append(str(chat_id))
            for written, chat_ids in ids.items():
                if (cwd := real_cwd(written)) and is_in(cwd, roots):
                    for chat_id in chat_ids:
                        location = f"{database}/{quote(chat_id, safe='')}"
                        fresh.by_cwd.setdefault(cwd, []).append(location)
                        fresh.marks[location] = self.mark(db, chat_id)
            return fresh

        return read_database(database, listed)


def read_database(path: str, read: Callable[[sqlite3.Connection], T]) -> T:
    """What `read` makes of one state of the database. Raises `LoregraphError`, `BUSY` or not.

    Readers of a write-ahead log hold up no writer. Without such a log, a reader's lock would, or
    SQLite would create one. So no lock is taken, and a reading that a write overlapped is repeated.
    """
    for pause in _PAUSES_S:
        time.sleep(pause)
        before, has_log = signature(path), os.path.exists(f"{path}-wal")
        if not has_log and _is_half_written(path):
            continue
        address = f"{Path(path).as_uri()}?mode=ro{'' if has_log else '&immutable=1'}"
        try:
            with contextlib.closing(sqlite3.connect(address, uri=True, timeout=0)) as db:
                db.text_factory = lambda raw: raw.decode(errors="replace")
                db.execute("BEGIN")
                found = read(db)
            if has_log or signature(path) == before:
                return found
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            is_locked = name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL"))
            if not is_locked and signature(path) == before:
                remedy = "If its agent can still open it, a newer loregraph may."
                message = f"The database cannot be read: {error}. {remedy}"
                raise LoregraphError("unreadable", message) from error
    raise LoregraphError(BUSY, "Its agent is writing to the database.")


def _is_half_written(path: str) -> bool:
    """A journal that is kept between transactions is emptied, or begins with zeros."""
    with contextlib.suppress(OSError), open(f"{path}-journal", "rb") as journal:
        return any(journal.read(1))
    return False


def _parts(location: str) -> tuple[str, str]:
    database, _, name = location.rpartition("/")
    return database, unquote(name)


def _joined(pieces: Iterable[bytes]) -> bytes:
    content = bytearray()
    for piece in pieces:
        content += piece
        if len(content) > TRANSCRIPT_BYTES:
            raise LoregraphError(
                "too_large", f"It is over the limit of {TRANSCRIPT_BYTES // MB} MB."
            )
    return bytes(content)
