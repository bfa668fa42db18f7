"""Where an agent keeps its chats: the interface, and the usual store of a file for each chat."""

import contextlib
import functools
import io
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from loregraph.events.support.compression import zstd
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.limits import MB, TRANSCRIPT_BYTES

COMPRESSED = ".zst"
BUSY = "busy"
"""The code of an error that passes: the chat is loaded again soon."""
# The first record that names a folder may hold pasted images.
_HEAD_BYTES = (32 * 1024, MB, 32 * MB)
# A folder that changed this recently may change again within the same tick of the clock.
_SETTLED_NS = 2 * 10**9


class ChatStore(ABC):
    """A chat's location is an absolute path, which evidence shows.

    It need not be a file's. A store that keeps many chats in a database or in git gives each one a
    path below that, and overrides `signature` and `load`. `roots` are this repository's checkouts.
    Only `load` may raise, which costs that chat alone.
    """

    faults: Mapping[str, str] = {}
    """What the last `chats` could not list, by its path, with cause and remedy."""

    @abstractmethod
    def chats(self, roots: Sequence[Path]) -> Iterable[tuple[str, list[str]]]:
        """Real paths of folders, each with the chats that began in it. The caller picks ours."""

    @abstractmethod
    def watched(self, roots: Sequence[Path]) -> Iterable[str]:
        """The folders in which something changes when a chat appears or grows."""

    def signature(self, location: str) -> tuple[int, ...] | None:
        """It changes when the chat does, and its second number is the size. None if it is gone."""
        return signature(location)

    def time_ms(self, location: str) -> int:
        """About when it was last added to, so that the newest are read first. 0 if unknown."""
        return mark[2] // 10**6 if (mark := signature(location)) else 0

    def load(self, location: str) -> bytes:
        """May run in a worker process, on a new store."""
        raw = read_limited(Path(location), TRANSCRIPT_BYTES)
        if not location.lower().endswith(COMPRESSED):
            return raw
        if len(content := _unpacked(io.BytesIO(raw), TRANSCRIPT_BYTES + 1)) > TRANSCRIPT_BYTES:
            most = TRANSCRIPT_BYTES // MB
            raise LoregraphError("too_large", f"Unpacked, it is over the limit of {most} MB.")
        return content


class _Listing(msgspec.Struct):
    signature: tuple[int, ...] | None = None
    folders: list[str] = []
    by_cwd: dict[str, list[str]] = {}
    unplaced: dict[str, tuple[int, ...] | None] = {}
    """The files that name no working folder yet, as they were when that was seen."""


class ChatFolders(ChatStore):
    """A file for each chat, somewhere below some folders of an agent's home."""

    usual_home: str
    home_variable = ""
    """The environment variable that moves the home, if there is one."""
    folder_names: tuple[str, ...]
    """New chats go below the first."""
    endings: tuple[str, ...]

    def __init__(self) -> None:
        self._home = chosen_folder(self.home_variable, self.usual_home)
        self._listings: dict[str, _Listing] = {}

    @abstractmethod
    def cwds_in(self, head: bytes) -> Iterable[str]:
        """The working folders that a chat's first bytes name. It began in the first."""

    def folders(self, roots: Sequence[Path]) -> list[str]:
        """Those that may hold this repository's chats. A store may narrow them by their names."""
        return [os.path.realpath(f"{self._home}/{name}") for name in self.folder_names]

    def watched(self, roots: Sequence[Path]) -> Iterator[str]:
        # The home itself is busy with logs and locks, so it is watched only until a first chat.
        top = os.path.realpath(f"{self._home}/{self.folder_names[0]}")
        yield top if os.path.isdir(top) else self._home
        stack = self.folders(roots)
        while stack:
            yield (folder := stack.pop())
            stack += subfolders(folder)

    def chats(self, roots: Sequence[Path]) -> Iterator[tuple[str, list[str]]]:
        stack, former, self._listings = self.folders(roots), self._listings, {}
        while stack:
            folder = stack.pop()
            listing = self._listings[folder] = self._list(folder, former.get(folder) or _Listing())
            stack += listing.folders
            yield from listing.by_cwd.items()

    def _list(self, folder: str, former: _Listing) -> _Listing:
        """Another project's chat is opened once, for its first lines."""
        mark = signature(folder)
        is_same = mark == former.signature and mark is not None
        if is_same and all(signature(file) == was for file, was in former.unplaced.items()):
            return former
        began_in = {file: cwd for cwd, files in former.by_cwd.items() for file in files}
        fresh = _Listing(mark if mark and is_settled(mark) else None)
        for entry in _entries(folder):
            file = entry.path
            if entry.is_dir(follow_symlinks=False):
                fresh.folders.append(file)
            elif file.lower().endswith(self.endings) and entry.is_file(follow_symlinks=False):
                if (cwd := began_in.get(file)) is None:
                    seen = signature(file)
                    if seen == former.unplaced.get(file) or not (cwd := self.cwd_of(file)):
                        fresh.unplaced[file] = seen
                        continue
                fresh.by_cwd.setdefault(cwd, []).append(file)
        return fresh

    def cwd_of(self, location: str) -> str | None:
        with contextlib.suppress(OSError, LoregraphError):
            for size in _HEAD_BYTES:
                with open(location, "rb") as file:
                    is_packed = location.lower().endswith(COMPRESSED)
                    head = _unpacked(file, size) if is_packed else file.read(size)
                if cwd := next(filter(None, map(real_cwd, self.cwds_in(head))), None):
                    return cwd
                if len(head) < size:
                    break
        return None


def chosen_folder(variable: str, usual: str) -> str:
    """The real path of the folder that an environment variable names, or else of the usual one."""
    chosen = os.path.expanduser(os.environ.get(variable, ""))
    # A relative path would be one inside whichever repository the daemon started in.
    return os.path.realpath(chosen if os.path.isabs(chosen) else os.path.expanduser(usual))


def real_cwd(written: str) -> str | None:
    return os.path.realpath(written) if os.path.isabs(written) and "\0" not in written else None


real_folder = functools.lru_cache(16_384)(real_cwd)
"""Each scan asks for that of every project on the machine."""


def is_settled(mark: tuple[int, ...]) -> bool:
    """Whether a file's next change is sure to give it another signature."""
    return time.time_ns() - mark[2] > _SETTLED_NS


def subfolders(folder: str) -> list[str]:
    return [entry.path for entry in _entries(folder) if entry.is_dir(follow_symlinks=False)]


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        yield from entries


def _unpacked(file: BinaryIO, most_bytes: int) -> bytes:
    reader = zstd.ZstdFile(file)
    chunks, left = [], most_bytes
    try:
        while left and (chunk := reader.read1(min(left, MB))):
            chunks.append(chunk)
            left -= len(chunk)
    except EOFError:
        pass  # Its agent is still writing it.
    except zstd.ZstdError as error:
        raise LoregraphError("unreadable", f"It cannot be unpacked: {error}.") from error
    return b"".join(chunks)
