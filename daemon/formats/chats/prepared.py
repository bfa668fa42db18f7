"""For agents that keep a chat as one document, or keep its title and times apart from it.

Their stores prepare JSONL: a heading with what is known of the chat, then a line for each message.
"""

import contextlib
import functools
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from loregraph.daemon.formats.chats.base import UNREAD, KnownChat, ParsedChat
from loregraph.daemon.formats.chats.jsonl import JsonlParser, as_utf8
from loregraph.daemon.formats.chats.records import (
    BadRecord,
    Record,
    decode_record,
    text_at,
)
from loregraph.daemon.formats.chats.stores import BUSY, ChatStore, is_settled, real_cwd
from loregraph.events.support.dates import LAST_MS, to_ms
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited, signature
from loregraph.events.support.limits import TRANSCRIPT_BYTES

T = TypeVar("T")

_HEADING = "prepared from"
# Anything earlier is a duration, or a clock that began with the program.
_YEAR_2000_MS = 946_684_800_000


def heading(source: str, **about: object) -> bytes:
    """The first line, which is not counted.

    `about` may have `session`, `title`, `started`, `model`, `branch`, `sidechain`,
    `faults` and `unknown`."""
    return line_of({_HEADING: source, **about})


def line_of(record: object) -> bytes:
    return msgspec.json.encode(record) + b"\n"


class PreparedParser(JsonlParser):
    source = ""
    """What its store's headings name."""

    @abstractmethod
    def read_message(self, record: Record) -> None: ...

    def read(self, record: Record) -> None:
        context = self.context
        if context.line > 1 or _HEADING not in record:
            self.read_message(record)
            context.started_ms = context.started_ms or context.time_ms
            return
        context.line, context.cwd = 0, self.known.cwd
        context.session = text_at(record, "session")[:128] or None
        context.title = text_at(record, "title")[:300] or None
        context.model = text_at(record, "model") or None
        context.branch = text_at(record, "branch") or None
        context.sidechain = record.get("sidechain") is True
        context.started_ms = context.time_ms = moment(record.get("started"))
        context.bad_lines, context.first_fault = record.get("faults") or (0, "")
        for what, name in record.get("unknown") or ():
            self.unknown(what, name)

    def at(self, *times: object) -> None:
        """The first of these that is a time is that of the record being read."""
        self.own_time_ms = next(filter(None, map(moment, times)), None)
        self.context.time_ms = self.own_time_ms or self.context.time_ms

    def prompt(self, text: str) -> None:
        # A title that is only the cut-off request may hold half of a secret.
        title = (self.context.title or "").rstrip("….").split()
        if title and " ".join(text[:2000].split()).startswith(" ".join(title)):
            self.context.title = None
        super().prompt(text)


def parse_by_heading(*parsers: type[PreparedParser]) -> Callable[[bytes, KnownChat], ParsedChat]:
    """What has no heading is for the first."""

    def parse(raw: bytes, known: KnownChat = UNREAD) -> ParsedChat:
        named = (one for one in parsers if raw.startswith(heading(one.source)[:-2]))
        return next(named, parsers[0]).parse(raw, known)

    return parse


def moment(written: object) -> int | None:
    """Of a date, or of milliseconds."""
    if isinstance(written, str):
        with contextlib.suppress(ValueError):
            return moment(int(written) if written.isdigit() else to_ms(written))
    is_time = isinstance(written, int | float) and _YEAR_2000_MS < written < LAST_MS
    return int(written) if is_time else None  # type: ignore[call-overload]


def exit_code_at(record: Record, *keys: str) -> int | None:
    codes = (str(record.get(key)) for key in keys)
    return next((int(code) for code in codes if code.removeprefix("-").isdecimal()), None)


def read_document(path: str) -> object:
    """A JSON file that its agent writes anew at each change."""
    text = decode_text(read_limited(Path(path), TRANSCRIPT_BYTES))
    try:
        return decode_record(b'{"all":%b}' % text.encode())["all"]
    except BadRecord as fault:
        if (mark := signature(path)) and not is_settled(mark):
            raise LoregraphError(BUSY, "Its agent is writing it.") from None
        raise LoregraphError("unreadable", f"It {fault}.") from None


class Remembered(Generic[T]):
    """What a function makes of a file, until the file changes. None if it cannot be read."""

    def __init__(self, read: Callable[[str], T]) -> None:
        self._read = read
        self._known: dict[str, tuple[object, T | None]] = {}

    def __call__(self, path: str) -> T | None:
        mark, found = self._known.get(path, (None, None))
        if (now := signature(path)) != mark:
            # While it is half written, what it last said holds.
            with contextlib.suppress(OSError, ValueError, RecursionError, LoregraphError):
                found = self._read(path)
            self._known[path] = now, found
        return found


class ChatFiles(ChatStore):
    """A file for each chat, of which something beside it says where it began."""

    @abstractmethod
    def tops(self, roots: Sequence[Path]) -> Iterable[str]:
        """The folders in which a new chat first shows."""

    @abstractmethod
    def files(self, roots: Sequence[Path]) -> Iterable[tuple[str | None, str]]:
        """The real path of the folder in which each began, if that is known yet, and its file."""

    @abstractmethod
    def holds(self, location: str) -> bool: ...

    def beside(self, location: str) -> Iterable[str]:
        """The other files that `load` reads."""
        return ()

    def chats(self, roots: Sequence[Path]) -> Iterator[tuple[str, list[str]]]:
        return ((cwd, [file]) for cwd, file in self.files(roots) if cwd and is_in(cwd, roots))

    def watched(self, roots: Sequence[Path]) -> set[str]:
        ours = (file for cwd, file in self.files(roots) if not cwd or is_in(cwd, roots))
        return {*self.tops(roots), *map(os.path.dirname, ours)}

    def load(self, location: str) -> bytes:
        return as_utf8(super().load(location))

    def signature(self, location: str) -> tuple[int, ...] | None:
        others = (signature(file) or () for file in self.beside(location))
        return (mark := signature(location)) and functools.reduce(tuple.__add__, others, mark)


class JoinedStores(ChatStore):
    """Of an agent that has several. `otherwise` is listed first."""

    def __init__(self, *stores: ChatFiles, otherwise: ChatStore) -> None:
        self._files, self._otherwise = stores, otherwise

    def chats(self, roots: Sequence[Path]) -> list[tuple[str, list[str]]]:
        found = [chat for store in (self._otherwise, *self._files) for chat in store.chats(roots)]
        self.faults = self._otherwise.faults
        return found

    def watched(self, roots: Sequence[Path]) -> list[str]:
        return [one for store in (*self._files, self._otherwise) for one in store.watched(roots)]

    def signature(self, location: str) -> tuple[int, ...] | None:
        return self._store_of(location).signature(location)

    def load(self, location: str) -> bytes:
        return self._store_of(location).load(location)

    def _store_of(self, location: str) -> ChatStore:
        return next((store for store in self._files if store.holds(location)), self._otherwise)


real_folder = functools.lru_cache(16_384)(real_cwd)
"""Each scan asks for that of every project on the machine."""


def is_in(folder: str, roots: Sequence[Path]) -> bool:
    return any(f"{folder}/".startswith(f"{root}/") for root in roots)


def files_in(folder: str, *endings: str) -> list[str]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        named = (entry for entry in entries if entry.name.endswith(endings))
        return sorted(entry.path for entry in named if entry.is_file(follow_symlinks=False))
    return []
