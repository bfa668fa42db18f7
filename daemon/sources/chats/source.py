"""Compares the transcripts on disk with the log, and appends the difference."""

import contextlib
import functools
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.chats.already_read import load_receipts, receipt, save_receipts
from loregraph.daemon.sources.chats.in_git import ChatsInGit
from loregraph.daemon.sources.chats.listing import ChatListing
from loregraph.daemon.sources.chats.missing_files import MissingChats, may_return, outcome
from loregraph.daemon.sources.chats.problems import problems_of
from loregraph.daemon.sources.chats.reader import ChatReading, TranscriptFile, read_transcript
from loregraph.daemon.sources.chats.why_gone import Branches, fate_of_the_end
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.long_work import results_of
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.log.drafts import Draft
from loregraph.events.replies import Problem
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import AIDER_HISTORY, Project, Store
from loregraph.events.support.sequences import common_start
from loregraph.events.types.base import Event
from loregraph.events.types.observed import Placement, TranscriptKept, TurnSeen
from loregraph.projections.chats.forgotten import is_forgotten
from loregraph.projections.chats.rows import Transcript, Turn

# A save may delete or truncate a file before writing it, and git moves HEAD after its files. So a
# loss must last before it counts.
_LOSS_GRACE_S = 0.4
_BUSY_RETRY_S = 1.0
_LONG_WORK_BYTES = 8 * MB
_BATCH_EVENTS = 1000


@dataclass
class TranscriptSource(Source):
    name = "transcripts"
    follows = (Folders, ChatsInGit)
    watches = {"chats": ("*",), "data": ("loregraph.toml",), "tree": (AIDER_HISTORY,)}
    pace = Pace(settle_s=0.03, rest_s=0.3)

    worktrees: Worktrees
    ledger: Ledger
    folders: Folders
    git: GitSource
    in_git: ChatsInGit
    listing: ChatListing
    team: TeamSettings
    store: Store

    def __post_init__(self) -> None:
        self.files: list[TranscriptFile] = []
        """As of the last scan."""
        self._checkouts: dict[str, Project] = {}
        self._branches = functools.cache(self._ask_git)
        self._git_scans = -1
        """How many there had been when the branches were last looked at."""
        self._rests_on_branch = False
        self._read: dict[str, TranscriptFile] = {}
        self._receipts = load_receipts(self.store)
        self._lost: set[str] = set()
        self._lost_at = 0.0
        self._noticed_at = 0
        """The log's position when the first of them was missed."""
        self._faulty: dict[str, tuple[TranscriptFile, ChatReading]] = {}

    def problems(self, checkout: str) -> Iterable[Problem]:
        return [*self.listing.problems(), *problems_of(self._faulty.copy().values())]

    def distrust_file_times(self) -> None:
        """Have the next scan read every file."""
        self._read, self._receipts = {}, set()

    def close(self) -> None:
        logged, read = self.ledger.state.sessions.transcripts, self._read.copy()
        whole = read.keys() - self._faulty.keys()
        save_receipts(self.store, (receipt(read[key], logged.get(key)) for key in whole))

    def outside_folders(self) -> Iterable[str]:
        return self.listing.agent_folders()

    def look(self, project: Project) -> None:
        if self.listing.has_new_folder():
            self.folders.worker.request()
            self.worker.request()

    def inputs(self) -> object:
        return self.in_git.version, self._rests_on_branch and self.git.worker.scans

    def scan(self) -> None:
        if (histories := self.folders.histories) is None or (in_git := self.in_git.found) is None:
            return
        self._checkouts = {self.ledger.as_stored(p.checkout): p for p in self.worktrees.all()}
        self._branches.cache_clear()
        strays, files = self.listing.stray_folders, self.listing.files(histories, in_git)
        if self.listing.stray_folders != strays:
            self.folders.worker.request()
        self.files = list(files.values())
        self._faulty = {key: faulty for key, faulty in self._faulty.items() if key in files}
        self._read = {key: file for key, file in self._read.copy().items() if key in files}
        self._hide_unwanted()
        if (self._git_scans != self.git.worker.scans or self.worker.thorough) and self._checkouts:
            self._git_scans = self.git.worker.scans
            self._drop_unheld(files)
        logged = self.ledger.state.sessions.transcripts
        if receipts := self._receipts:
            self._read |= {k: f for k, f in files.items() if receipt(f, logged.get(k)) in receipts}
            self._receipts = set()
        changed = [key for key, file in files.items() if self._read.get(key) != file]
        shrunk = [key for key in changed if files[key].size < self._read.get(key, files[key]).size]
        lost = [key for key, t in logged.items() if _had_file(t) and key not in files]
        if not self._lost:
            self._noticed_at = self.ledger.state.position
        is_waiting = self._is_in_grace({*shrunk, *lost})
        waiting = set(shrunk) if is_waiting else set()
        self._take_in(self.listing.newest_first({k: files[k] for k in changed if k not in waiting}))

        missing = MissingChats(self.ledger, self._checkouts, self._branches, self._noticed_at)
        if is_waiting:
            self.ledger.append(missing.of_renames([logged[key] for key in lost]))
        elif lost:
            self.ledger.append(missing.of_files([logged[key] for key in lost], in_git))
            self._lost = set()
        is_left_out = self.listing.leaves_out()
        absent = (t for key, t in logged.items() if key not in files and may_return(t))
        if returning := [transcript for transcript in absent if not is_left_out(transcript)]:
            self.ledger.append(missing.of_the_past(returning))
            self._hide_unwanted()
        self._rests_on_branch = any(logged[k].by_branch for k in self.ledger.state.sessions.gone)

    def _ask_git(self) -> Branches:
        root = next(iter(self._checkouts.values())).root
        return Branches(Git(root), self.team, self.ledger.as_stored)

    def _hide_unwanted(self) -> None:
        sessions, is_left_out = self.ledger.state.sessions, self.listing.leaves_out()
        unwanted = []
        for shown in [t for t in sessions.transcripts.values() if t.present]:
            if is_forgotten(sessions, shown.path, shown.declared_id, sessions.said_in(shown)):
                unwanted.append(outcome(shown, "forgotten"))
            elif is_left_out(shown):
                unwanted.append(outcome(shown, "excluded"))
        self.ledger.append(unwanted)

    def _drop_unheld(self, files: dict[str, TranscriptFile]) -> None:
        """Of those that stayed only for a branch. An older version on disk takes its place."""
        sessions = self.ledger.state.sessions
        gone = (sessions.transcripts[key] for key in sorted(sessions.gone))
        if not (kept := [transcript for transcript in gone if transcript.by_branch]):
            return
        real = self._branches().spelling
        sizes = {real(t.path): files[t.key].size if t.key in files else -1 for t in kept}
        held = self._branches().holding(sizes)
        dropped = [transcript for transcript in kept if real(transcript.path) not in held]
        self.ledger.append(outcome(transcript, "dropped") for transcript in dropped)
        for transcript in dropped:
            self._read.pop(transcript.key, None)

    def _is_in_grace(self, lost: set[str]) -> bool:
        """All wait for the last, as why a file went shows in what went with it."""
        now = time.monotonic()
        locks = (project.git_dir / "index.lock" for project in self._checkouts.values())
        if lost - self._lost or (lost and any(lock.exists() for lock in locks)):
            self._lost_at = now
        self._lost = lost
        if self.worker.thorough or not lost or now - self._lost_at >= _LOSS_GRACE_S:
            return False
        self.worker.run_within(_LOSS_GRACE_S)
        return True

    def _take_in(self, files: dict[str, TranscriptFile]) -> None:
        is_long = sum(self._unread_bytes(*entry) for entry in files.items()) > _LONG_WORK_BYTES
        given = [(file, self._known(key, file)) for key, file in files.items()]
        batch: list[Event | Draft] = []
        readings = results_of(read_transcript, given, len(given), self.worker, is_long)
        done = {}
        with contextlib.closing(readings):
            for key, reading in zip(files, readings, strict=True):
                if reading.is_busy:
                    self.worker.run_within(_BUSY_RETRY_S)
                    continue
                done[key] = files[key]
                batch += self._events(key, files[key], reading)
                if len(batch) >= _BATCH_EVENTS:
                    self.ledger.append(batch)
                    batch = []
        self.ledger.append(batch)
        self._read.update(done)

    def _unread_bytes(self, key: str, file: TranscriptFile) -> int:
        """An agent's own file is often large, and a turn more is no long work."""
        former = self._read[key].size if file.agent and key in self._read else 0
        return file.size - former if former < file.size else file.size

    def _logged(self, key: str, file: TranscriptFile) -> Transcript:
        known = self.ledger.state.sessions.transcripts.get(key)
        return known or Transcript(file.checkout, file.path)

    def _known(self, key: str, file: TranscriptFile) -> KnownChat:
        logged, (folder, name) = self._logged(key, file), os.path.split(file.location)
        # A file that is back must be logged as read, though it is as it was.
        read_hash = "" if logged.gone else logged.hash
        erased = self.ledger.state.erasure_rules
        return KnownChat(
            name, read_hash, logged.bookmark, erased, os.path.basename(folder), file.cwd
        )

    def _events(self, key: str, file: TranscriptFile, reading: ChatReading) -> list[Event | Draft]:
        known, sessions, read = self._logged(key, file), self.ledger.state.sessions, reading.event
        if reading.fault or reading.unknown:
            self._faulty[key] = file, replace(reading, turns=[])
        else:
            self._faulty.pop(key, None)
        # Of a file that cannot be read, what was read before stays.
        if read is None or (read.hash == known.hash and not known.gone):
            return []
        events = (turn.event() for turn in reading.turns if not read.kept)
        said = (Turn.of(event) for event in events if isinstance(event, TurnSeen))
        if is_forgotten(sessions, file.path, read.session, said):
            return [outcome(known, "forgotten")] if known.present else []
        logged = list(sessions.placements(known, read.kept))
        same = common_start(logged, read.placed)
        logged, placed, turns = logged[same:], read.placed[same:], reading.turns[same:]
        if logged and _is_cut_short(logged[0], placed):
            if kept := self._kept_whole(known, file):
                return [] if known.shortened else [kept]
        elif logged and turns:
            turns[0] = self.ledger.as_growth(turns[0], sessions.turns[logged[0].turn].position)
        previous = known.event_id or None
        return [*turns, replace(read, kept=read.kept + same, placed=placed, previous=previous)]

    def _kept_whole(self, known: Transcript, file: TranscriptFile) -> TranscriptKept | None:
        """None unless it was git that put a shorter version there."""
        if known.is_agents_own or (project := self._checkouts.get(file.checkout)) is None:
            return None
        path = os.path.relpath(file.location, project.root)
        fate = fate_of_the_end(project, path, file.size, self._branches())
        place = (known.checkout, known.path, known.event_id)
        kept = TranscriptKept(*place, by_branch=fate == "by_branch", shortened=True)
        return kept if fate in ("kept", "by_branch") else None


def _had_file(transcript: Transcript) -> bool:
    return transcript.present and (transcript.shortened or not transcript.gone)


def _is_cut_short(logged: Placement, read: tuple[Placement, ...]) -> bool:
    """Both are at the first turn that differs."""
    if len(read) != 1:
        return not read
    return read[0].first_line == logged.first_line and read[0].last_line < logged.last_line
