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
from loregraph.daemon.sources.chats.aider_strangers import StrangersLaunches
from loregraph.daemon.sources.chats.in_git import KeptInGit
from loregraph.daemon.sources.chats.reader import TranscriptFile
from loregraph.events.replies import Problem
from loregraph.events.support.files import signature
from loregraph.events.support.paths import SPECSTORY, Project, stays_inside
from loregraph.projections.chats.rows import Transcript, transcript_key
from loregraph.projections.chats.tally import chats_by_agent


class ChatListing:
    def __init__(
        self, ledger: Ledger, worktrees: Worktrees, settings: Settings, team: TeamSettings
    ) -> None:
        self._ledger, self._worktrees, self._team = ledger, worktrees, team
        self._formats = settings.agent_transcripts
        self._absent: list[str] = []
        self._strangers = StrangersLaunches(ledger, team)
        self.stray_folders: set[str] = set()
        """Of the chats that began in a checkout which has moved or gone."""

    @functools.cached_property
    def _stores(self) -> dict[str, ChatStore]:
        return {name: agent_format(name).store() for name in self._formats}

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
        watched = (store.watched(self._roots()) for store in self._stores.values())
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
        found += self._agents_files() if self._stores else ()
        files = {transcript_key(file.checkout, file.path): file for file in found}
        return dict(sorted(files.items(), reverse=True))

    def problems(self) -> list[Problem]:
        faults = (fault for store in self._stores.values() for fault in store.faults.items())
        return [Problem(path, f"Skipped. {cause}") for path, cause in faults]

    def leaves_out(self) -> Callable[[Transcript], bool]:
        excludes = exclude_matcher(self._team.current().exclude)
        return lambda t: t.agent not in self._names if t.path[0] == "/" else excludes(t.path)

    def _roots(self) -> list[Path]:
        return [project.root for project in self._worktrees.all()]

    def _agents_files(self) -> Iterator[TranscriptFile]:
        """One that was ours stays so, though the folder that it began in has moved or gone."""
        stored, logged = self._ledger.as_stored, self._ledger.state.sessions.transcripts.values()
        known = {t.path: t for t in sorted(logged, key=lambda t: t.present) if t.path[0] == "/"}
        theirs = self._strangers.locations(self._worktrees.all()) if "aider" in self._stores else ()
        for name, checkout, cwd, location in self._begun_here():
            if location not in theirs and (mark := self._stores[name].signature(location)):
                former = known.pop(path := stored(decode_name(os.fsencode(location))), None)
                holder = former.checkout if former else stored(checkout)
                yield TranscriptFile(holder, path, location, mark, name, cwd=cwd)
        strays = [
            TranscriptFile(t.checkout, path, path, mark, own)
            for path, t in known.items()
            if (own := self._names.get(t.agent or ""))
            and path not in theirs
            and (mark := self._stores[own].signature(path))
        ]
        self.stray_folders = {os.path.dirname(file.location) for file in strays}
        yield from strays

    def _begun_here(self) -> Iterator[tuple[str, str, str, str]]:
        """The format, checkout, folder and location of each chat that began in this repository."""
        # A worktree may lie inside another checkout.
        roots = sorted(((f"{p.root}/", p.checkout) for p in self._worktrees.all()), reverse=True)
        for name, store in self._stores.items():
            for cwd, locations in store.chats(self._roots()):
                if (checkout := _checkout_of(cwd, roots)) is not None:
                    yield from ((name, checkout, cwd, location) for location in locations)


def _checkout_of(cwd: str, roots: list[tuple[str, str]]) -> str | None:
    for root, checkout in roots:
        if f"{cwd}/".startswith(root):
            while len(cwd) >= len(root):
                if os.path.lexists(f"{cwd}/.git"):
                    return None  # A submodule, or another repository inside this one.
                cwd = os.path.dirname(cwd)
            return checkout
    return None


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
