"""Finds this repository's chats among all that the agents keep in the user's home.

A folder's name only narrows the search, as `app-old` and `app/old` are given the same one. The
folder that a chat says it began in decides.
"""

import contextlib
import os
import re
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import msgspec

from loregraph.daemon.formats.chats.jsonl import records
from loregraph.daemon.git.runner import decode_name
from loregraph.daemon.sources.chats.files import COMPRESSED, TranscriptFile, unpacked
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import Project

_HOME_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_CHAT_FOLDERS = {"claude": ("projects",), "codex": ("sessions", "archived_sessions")}
# Claude Code cuts a longer name here, and adds a hash.
_NAME_CHARS = 200
_ENDINGS = (".jsonl", f".jsonl{COMPRESSED}")
# The first record that names a folder may hold pasted images.
_HEAD_BYTES = (32 * 1024, MB, 32 * MB)
# A folder that changed this recently may change again within the same tick of the clock.
_SETTLED_NS = 2 * 10**9


class _Listing(msgspec.Struct):
    signature: tuple[int, ...] | None = None
    folders: list[str] = []
    began_in: dict[str, str] = {}
    """The working folder of each chat."""
    by_folder: dict[str, list[str]] = {}
    """The same, the other way round."""
    unplaced: dict[str, tuple[int, ...] | None] = {}
    """The files that name no working folder yet, as they were when that was seen."""


class AgentHomes:
    def __init__(self, agents: Sequence[str], checkouts: Callable[[], list[Project]]) -> None:
        self._homes = {agent: _home_of(agent) for agent in agents}
        self._checkouts = checkouts
        self._listings: dict[str, _Listing] = {}

    def folders(self) -> Iterator[str]:
        """Where a chat of this repository may appear or grow."""
        for agent, home in self._homes.items():
            # The home itself is busy with logs and locks, so it is watched only until a first chat.
            chats = os.path.realpath(f"{home}/{_CHAT_FOLDERS[agent][0]}")
            yield chats if os.path.isdir(chats) else home
            stack = self._tops(agent, self._checkouts())
            while stack:
                yield (folder := stack.pop())
                stack += _subfolders(folder)

    def files(self) -> Iterator[TranscriptFile]:
        checkouts = self._checkouts()
        # A worktree may lie inside another checkout.
        roots = sorted(((f"{c.root}/", c.checkout) for c in checkouts), reverse=True)
        former, self._listings = self._listings, {}
        for agent in self._homes:
            stack = self._tops(agent, checkouts)
            while stack:
                folder = stack.pop()
                listing = self._listings[folder] = _list(folder, former.get(folder) or _Listing())
                stack += listing.folders
                for cwd, locations in listing.by_folder.items():
                    if (checkout := _checkout_of(cwd, roots)) is None:
                        continue
                    for location in locations:
                        if mark := signature(location):
                            path = decode_name(os.fsencode(location))
                            yield TranscriptFile(checkout, path, location, mark, agent)

    def _tops(self, agent: str, checkouts: list[Project]) -> list[str]:
        tops = [os.path.realpath(f"{self._homes[agent]}/{name}") for name in _CHAT_FOLDERS[agent]]
        if agent != "claude":
            return tops
        names = tuple(f"{_folder_name(str(c.root))}-"[:_NAME_CHARS] for c in checkouts)
        return [f for f in _subfolders(tops[0]) if f"{os.path.basename(f)}-".startswith(names)]


def _home_of(agent: str) -> str:
    # A relative path would be one inside whichever repository the daemon started in.
    chosen = os.path.expanduser(os.environ.get(_HOME_VARIABLES[agent], ""))
    return os.path.realpath(chosen if os.path.isabs(chosen) else os.path.expanduser(f"~/.{agent}"))


def _folder_name(path: str) -> str:
    # JavaScript counts a character beyond the basic plane as two.
    composed = unicodedata.normalize("NFC", path)
    return re.sub("[^A-Za-z0-9]", lambda other: "--" if other[0] > "\uffff" else "-", composed)


def _subfolders(folder: str) -> list[str]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []


def _list(folder: str, listing: _Listing) -> _Listing:
    """Bring a listing up to date. Another project's chat is opened once, for its first lines."""
    mark = signature(folder)
    is_same = mark == listing.signature and mark is not None
    if is_same and all(signature(file) == was for file, was in listing.unplaced.items()):
        return listing
    fresh = _Listing(mark if mark and time.time_ns() - mark[2] > _SETTLED_NS else None)
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            file = entry.path
            if entry.is_dir(follow_symlinks=False):
                fresh.folders.append(file)
            elif entry.name.lower().endswith(_ENDINGS) and entry.is_file(follow_symlinks=False):
                if (cwd := listing.began_in.get(file)) is None:
                    seen = signature(file)
                    if seen == listing.unplaced.get(file) or not (cwd := _working_folder(file)):
                        fresh.unplaced[file] = seen
                        continue
                fresh.began_in[file] = cwd
                fresh.by_folder.setdefault(cwd, []).append(file)
    return fresh


def _working_folder(location: str) -> str | None:
    with contextlib.suppress(OSError, LoregraphError):
        for size in _HEAD_BYTES:
            with open(location, "rb") as file:
                is_packed = location.lower().endswith(COMPRESSED)
                head = unpacked(file, size) if is_packed else file.read(size)
            for line in records.as_utf8(head).split(b"\n"):
                if b'"cwd"' in line and (cwd := _cwd_in(line)):
                    return cwd
            if len(head) < size:
                break
    return None


def _cwd_in(line: bytes) -> str | None:
    try:
        record = records.decode_line(line)
    except records.BadLine:
        return None
    cwd = records.text_at(records.record_at(record, "payload") or record, "cwd")
    return os.path.realpath(cwd) if os.path.isabs(cwd) and "\0" not in cwd else None


def _checkout_of(cwd: str, roots: list[tuple[str, str]]) -> str | None:
    for root, checkout in roots:
        if f"{cwd}/".startswith(root):
            while len(cwd) >= len(root):
                if os.path.lexists(f"{cwd}/.git"):
                    return None  # A submodule, or another repository inside this one.
                cwd = os.path.dirname(cwd)
            return checkout
    return None
