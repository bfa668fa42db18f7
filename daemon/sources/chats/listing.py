"""Which files are this repository's chats now, and which chats the settings leave out."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.formats.chats.stores import ChatStore
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.daemon.git.runner import decode_name
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import Settings, TeamSettings, exclude_matcher
from loregraph.daemon.sources.chats.aider_strangers import TrustedLaunches
from loregraph.daemon.sources.chats.belonging import Belonging
from loregraph.daemon.sources.chats.in_git import KeptInGit, SavedChat
from loregraph.daemon.sources.chats.reader import TranscriptFile
from loregraph.events.replies import Problem
from loregraph.events.support.files import signature
from loregraph.events.support.paths import AIDER_HISTORY, SPECSTORY, Project, stays_inside
from loregraph.projections.chats.rows import Transcript, transcript_key
from loregraph.projections.chats.tally import chats_by_agent

_AIDER = "aider"


class ChatListing:
    def __init__(
        self, ledger: Ledger, worktrees: Worktrees, settings: Settings, team: TeamSettings
    ) -> None:
        self._ledger, self._worktrees, self._team = ledger, worktrees, team
        self._formats = settings.agent_transcripts
        self._absent: list[str] = []
        self._launches, self._belonging = TrustedLaunches(ledger, team), Belonging(worktrees)
        self.stray_folders: set[str] = set()
        """Of the chats that began in a checkout which has moved or gone."""

    @functools.cached_property
    def _chosen_stores(self) -> dict[str, ChatStore]:
        return {name: agent_format(name).store() for name in self._formats}

    def _stores(self) -> dict[str, ChatStore]:
        """Aider's is a file of the checkout, so the team's `exclude` applies to it."""
        is_excluded = exclude_matcher(self._team.current().exclude)(AIDER_HISTORY)
        chosen = self._chosen_stores.items()
        return {name: store for name, store in chosen if not (name == _AIDER and is_excluded)}

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        return {agent_format(name).agent: name for name in self._formats}

    def counts(self) -> dict[str, int]:
        """Of each agent that is read or was, the most first. Ask while reading the ledger."""
        found = chats_by_agent(self._ledger.state.sessions)
        return dict(found.most_common()) | {n: found[n] for n in (*self._names, SPECSTORY)}

    def has_new_folder(self) -> bool:
        """One that could not be watched is there now, as when an agent is first used."""
        return any(map(os.path.isdir, self._absent))

    def agent_folders(self) -> list[str]:
        """The folders outside the checkouts that need watching."""
        watched = (store.watched(self._roots()) for store in self._stores().values())
        found = [folder for folders in watched for folder in folders]
        self._absent = [folder for folder in found if not os.path.isdir(folder)]
        return [*found, *self.stray_folders]

    def files(
        self, histories: Iterable[tuple[Project, str]], in_git: KeptInGit
    ) -> dict[str, TranscriptFile]:
        """By key, spelled as the log spells them."""
        excludes, stored = exclude_matcher(self._team.current().exclude), self._ledger.as_stored
        saved = (file for history in histories for file in _saved_in(*history))
        found = [
            replace(file, checkout=stored(file.checkout), path=stored(file.path))
            for file in (*saved, *in_git.files.values())
            if not excludes(file.path)
        ]
        found += self._agents_files() if self._formats else ()
        files = {transcript_key(file.checkout, file.path): file for file in found}
        return dict(sorted(files.items(), reverse=True))

    def newest_first(self, files: dict[str, TranscriptFile]) -> dict[str, TranscriptFile]:
        """Of any agent: they answer the likeliest questions."""
        if len(files) < 2:
            return files
        return dict(sorted(files.items(), key=lambda entry: -self._time_ms(entry[1])))

    def _time_ms(self, file: TranscriptFile) -> int:
        if isinstance(file, SavedChat):
            return file.saved_ms or 0
        if file.agent:
            return self._chosen_stores[file.agent].time_ms(file.location)
        from loregraph.daemon.formats.chats.specstory.timestamps import time_in_name

        # A committed file's own time is only that of its checkout.
        return time_in_name(file.path) or (file.signature[2] // 10**6 if file.signature else 0)

    def problems(self) -> list[Problem]:
        stores = self._stores()
        faults = [fault for store in stores.values() for fault in store.faults.items()]
        faults += self._launches.faults.items() if _AIDER in stores else ()
        return [Problem(path, f"Skipped. {cause}") for path, cause in faults]

    def leaves_out(self) -> Callable[[Transcript], bool]:
        excludes, stores = exclude_matcher(self._team.current().exclude), self._stores()
        read = {agent for agent, name in self._names.items() if name in stores}
        return lambda t: t.agent not in read if os.path.isabs(t.path) else excludes(t.path)

    def _roots(self) -> list[Path]:
        return [project.root for project in self._worktrees.all()]

    def _agents_files(self) -> Iterator[TranscriptFile]:
        """One that was ours stays so, though the folder that it began in has moved or gone."""
        stored, logged = self._ledger.as_stored, self._ledger.state.sessions.transcripts.values()
        by_presence, stores = sorted(logged, key=lambda t: t.present), self._stores()
        known = {t.path: t for t in by_presence if os.path.isabs(t.path)}
        trusted = self._launches.locations(self._worktrees.all()) if _AIDER in stores else ()

        def mark_of(name: str, location: str) -> tuple[int, ...] | None:
            is_read = name in stores and (name != _AIDER or location in trusted)
            return stores[name].signature(location) if is_read else None

        for name, checkout, cwd, location in self._begun_here():
            if mark := mark_of(name, location):
                former = known.pop(path := stored(decode_name(os.fsencode(location))), None)
                holder = former.checkout if former else stored(checkout)
                yield TranscriptFile(holder, path, location, mark, name, cwd=cwd)
        strays = [
            TranscriptFile(t.checkout, path, path, mark, own)
            for path, t in known.items()
            if (own := self._names.get(t.agent or "")) and (mark := mark_of(own, path))
        ]
        self.stray_folders = {os.path.dirname(file.location) for file in strays}
        yield from strays

    def _begun_here(self) -> Iterator[tuple[str, str, str, str]]:
        """The format, checkout, folder and location of each chat that began in this repository."""
        checkouts = self._worktrees.all()
        for name, store in self._stores().items():
            for cwd, locations in store.chats([project.root for project in checkouts]):
                if (checkout := self._belonging.checkout_of(cwd, checkouts)) is not None:
                    yield from ((name, checkout, cwd, location) for location in locations)


def _saved_in(project: Project, history: str) -> Iterator[TranscriptFile]:
    """The files of a `.specstory/history` folder."""

    def found(location: str, mark: tuple[int, ...] | None) -> TranscriptFile:
        path = decode_name(os.fsencode(location.removeprefix(f"{project.root}/")))
        return TranscriptFile(project.checkout, path, location, mark, root=project.root)

    if not stays_inside(project.root, Path(history)):
        yield found(history, None)
        return
    for folder, _, names in os.walk(history):
        for name in names:
            # Editors and SpecStory save through hidden files, or ones with another ending.
            if name.startswith(".") or not name.lower().endswith((".md", ".markdown")):
                continue
            location = f"{folder}/{name}"
            if os.path.islink(location) and not stays_inside(project.root, Path(location)):
                yield found(location, None)
            elif mark := signature(location):
                yield found(location, mark)
