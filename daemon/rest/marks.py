"""Tells whether the world has changed, without the log: by marks of all that the sources read."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from loregraph.daemon.core.source import Zone
from loregraph.daemon.formats.chats.stores import ChatStore
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.daemon.sources.watch.backends import PASSING
from loregraph.events.support.files import signature
from loregraph.events.support.paths import is_in, personal_settings_path, project_of

CHATS, SETTINGS = "chats", "settings"
"""The other marks are named by their folders."""


class Outlook(msgspec.Struct, frozen=True):
    """What to look at."""

    folders: dict[str, Zone]
    """Of git and the checkouts."""
    patterns: dict[Zone, list[str]]
    ignored: set[str]
    """Files that git ignores, and that no source watches by name."""
    roots: list[str]
    agents: list[str]
    chats: list[tuple[str, str]]
    """The format and location of the known ones, whose folder may have moved since they began."""


class Marks:
    def __init__(self, outlook: Outlook) -> None:
        self._outlook, self._roots = outlook, list(map(Path, outlook.roots))
        self._matchers = {zone: matcher(some) for zone, some in outlook.patterns.items()}
        self._stores = {name: agent_format(name).store() for name in outlook.agents}

    def all(self) -> dict[str, str]:
        return {name: self.of(name) for name in (*self._outlook.folders, CHATS, SETTINGS)}

    def of(self, name: str) -> str:
        if name == SETTINGS:
            return _digest([signature(personal_settings_path())])
        return _digest(self._chats() if name == CHATS else self._entries(name))

    def counts(self, folder: str, name: str) -> bool:
        """A folder's name ends in a slash."""
        zone = self._outlook.folders[folder]
        # Chats, exports and graphs are read whether or not git ignores them.
        is_ignored = zone == "tree" and f"{folder}/{name}" in self._outlook.ignored
        if is_ignored or name.endswith(PASSING.get(zone, ())):
            return False
        return bool(self._matchers[zone].match(name))

    def chat_folders(self) -> set[str]:
        watched = (store.watched(self._roots) for store in self._stores.values())
        known = (os.path.dirname(location) for _, location in self._outlook.chats)
        return set(known).union(*watched)

    def _entries(self, folder: str) -> Iterator[object]:
        try:
            with os.scandir(folder) as listed:
                entries = sorted(listed, key=lambda entry: entry.name)
        except OSError:
            entries = []
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if self.counts(folder, entry.name + "/" * is_folder):
                yield entry.name, entry.inode() if is_folder else signature(entry.path)

    def _chats(self) -> Iterator[object]:
        """Those of other repositories share folders and databases with ours, and leave no mark."""
        for name, store in self._stores.items():
            # One that watches nothing keeps its chats in the checkout.
            if any(store.watched(self._roots)):
                known = {location for agent, location in self._outlook.chats if agent == name}
                for location in sorted(known.union(*self._begun_here(store))):
                    yield location, store.signature(location)

    def _begun_here(self, store: ChatStore) -> Iterator[list[str]]:
        for cwd, locations in store.chats(self._roots):
            if is_in(cwd, self._roots):
                around = project_of(Path(cwd))
                if around is None or around.root in self._roots:
                    yield locations


def matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


def _digest(parts: Iterable[object]) -> str:
    return hashlib.blake2b(ascii(list(parts)).encode(), digest_size=12).hexdigest()
