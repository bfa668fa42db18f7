"""Compares the transcripts on disk with the log, and appends the difference."""

import functools
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import Pool
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import Settings, TeamSettings
from loregraph.daemon.sources.chats.fates import Branches, fate_of_the_end
from loregraph.daemon.sources.chats.files import TranscriptFile
from loregraph.daemon.sources.chats.listing import Listing
from loregraph.daemon.sources.chats.losses import Losses, may_return, outcome
from loregraph.daemon.sources.chats.reader import Order, Reading, read_transcript
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.log.redaction import Draft
from loregraph.events.replies import Problem
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import Project
from loregraph.events.support.sequences import common_start
from loregraph.events.types.base import Event
from loregraph.events.types.observed import Placement, TranscriptKept, TranscriptRead, TurnSeen
from loregraph.projections.chats.forgotten import is_forgotten
from loregraph.projections.chats.sessions import Transcript, Turn

# A save may delete or truncate a file before writing it, and git moves HEAD after its files. So a
# loss must last before it counts.
_LOSS_GRACE_S = 0.4
_LONG_WORK_BYTES = 8 * MB
_BATCH_EVENTS = 1000


class TranscriptSource(Source):
    name = "transcripts"
    follows = (Folders,)
    watches = {"chats": ("*",), "data": ("loregraph.toml",)}
    pace = Pace(settle_s=0.03, rest_s=0.3)

    def __init__(
        self,
        worktrees: Worktrees,
        ledger: Ledger,
        folders: Folders,
        git: GitSource,
        settings: Settings,
        team: TeamSettings,
    ) -> None:
        self._listing = Listing(ledger, settings.agent_transcripts, worktrees.all, team)
        folders.agent_folders = self._listing.agent_folders
        self.files: list[TranscriptFile] = []
        """As of the last scan."""
        self._worktrees, self._ledger, self._team = worktrees, ledger, team
        self._folders, self._git = folders, git
        self._checkouts: dict[str, Project] = {}
        self._branches = functools.cache(self._ask_git)
        self._git_scans = -1
        """How many there had been when the branches were last looked at."""
        self._rests_on_branch = False
        self._read: dict[str, TranscriptFile] = {}
        self._lost: set[str] = set()
        self._lost_at = 0.0
        self._noticed_at = 0
        """The log's position when the first of them was missed."""
        self._problems: dict[str, Problem] = {}

    def problems(self, checkout: str) -> Iterable[Problem]:
        return list(self._problems.values())

    def distrust_file_times(self) -> None:
        """Have the next scan read every file."""
        self._read = {}

    def inputs(self) -> object:
        return self._rests_on_branch and self._git.worker.scans

    def scan(self) -> None:
        if (histories := self._folders.histories) is None:
            return
        self._checkouts = {self._ledger.as_stored(p.checkout): p for p in self._worktrees.all()}
        self._branches.cache_clear()
        files = self._listing.files(histories)
        self.files = list(files.values())
        self._problems = {key: problem for key, problem in self._problems.items() if key in files}
        self._read = {key: file for key, file in self._read.copy().items() if key in files}
        self._hide_unwanted()
        if (self._git_scans != self._git.worker.scans or self.worker.thorough) and self._checkouts:
            self._git_scans = self._git.worker.scans
            self._drop_unheld(files)
        logged = self._ledger.state.sessions.transcripts
        changed = [key for key, file in files.items() if self._read.get(key) != file]
        shrunk = [key for key in changed if files[key].size < self._read.get(key, files[key]).size]
        lost = [key for key, t in logged.items() if _had_file(t) and key not in files]
        if not self._lost:
            self._noticed_at = self._ledger.state.position
        is_waiting = self._is_in_grace({*shrunk, *lost})
        waiting = set(shrunk) if is_waiting else set()
        self._take_in({key: files[key] for key in changed if key not in waiting})

        losses = Losses(self._ledger, self._checkouts, self._branches, self._noticed_at)
        if is_waiting:
            self._ledger.append(losses.of_renames([logged[key] for key in lost]))
        elif lost:
            self._ledger.append(losses.of_files([logged[key] for key in lost]))
            self._lost = set()
        is_left_out = self._listing.leaves_out()
        absent = (t for key, t in logged.items() if key not in files and may_return(t))
        if returning := [transcript for transcript in absent if not is_left_out(transcript)]:
            self._ledger.append(losses.of_the_past(returning))
            self._hide_unwanted()
        self._rests_on_branch = any(logged[k].by_branch for k in self._ledger.state.sessions.gone)

    def _ask_git(self) -> Branches:
        root = next(iter(self._checkouts.values())).root
        return Branches(Git(root), self._team.current().default_branch, self._ledger.as_stored)

    def _hide_unwanted(self) -> None:
        sessions, is_left_out = self._ledger.state.sessions, self._listing.leaves_out()
        unwanted = []
        for shown in [t for t in sessions.transcripts.values() if t.present]:
            if is_forgotten(sessions, shown.path, shown.declared_id, sessions.said_in(shown)):
                unwanted.append(outcome(shown, "forgotten"))
            elif is_left_out(shown):
                unwanted.append(outcome(shown, "excluded"))
        self._ledger.append(unwanted)

    def _drop_unheld(self, files: dict[str, TranscriptFile]) -> None:
        """Of those that stayed only for a branch. An older version on disk takes its place."""
        sessions = self._ledger.state.sessions
        gone = (sessions.transcripts[key] for key in sorted(sessions.gone))
        if not (kept := [transcript for transcript in gone if transcript.by_branch]):
            return
        real = self._branches().spelling
        sizes = {real(t.path): files[t.key].size if t.key in files else -1 for t in kept}
        held = self._branches().holding(sizes)
        dropped = [transcript for transcript in kept if real(transcript.path) not in held]
        self._ledger.append(outcome(transcript, "dropped") for transcript in dropped)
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
        batch: list[Event | Draft] = []
        if is_long:
            self.worker.report(0, len(files))
        for done, (key, reading) in enumerate(self._readings(files, in_processes=is_long), start=1):
            batch += self._events(key, files[key], reading)
            if len(batch) >= _BATCH_EVENTS:
                self._ledger.append(batch)
                batch = []
            if is_long:
                self.worker.report(done, len(files))
        self._ledger.append(batch)
        self._read.update(files)

    def _unread_bytes(self, key: str, file: TranscriptFile) -> int:
        """An agent's own file is often large, and a turn more is no long work."""
        former = self._read.get(key)
        return (
            file.size - former.size
            if file.agent and former and former.size < file.size
            else file.size
        )

    def _readings(
        self, files: dict[str, TranscriptFile], *, in_processes: bool
    ) -> Iterator[tuple[str, Reading | str | None]]:
        orders = {}
        for key, file in files.items():
            if file.signature is None:
                yield key, "It is a link that leads out of the checkout."
            else:
                known, erased = self._logged(key, file), self._ledger.state.erasure_rules
                # A file that is back must be logged as read, though it is as it was.
                content = ("" if known.gone else known.hash, known.bookmark)
                orders[key] = Order(Path(file.location), *content, file.agent, file.root, erased)
        if not in_processes:
            yield from zip(orders, map(read_transcript, orders.values()), strict=True)
            return
        with Pool() as pool:
            readings = pool.map(read_transcript, orders.values(), on_crash=read_transcript)
            yield from zip(orders, readings, strict=True)

    def _logged(self, key: str, file: TranscriptFile) -> Transcript:
        known = self._ledger.state.sessions.transcripts.get(key)
        return known or Transcript(file.checkout, file.path)

    def _events(
        self, key: str, file: TranscriptFile, reading: Reading | str | None
    ) -> list[Event | Draft]:
        known, sessions = self._logged(key, file), self._ledger.state.sessions
        if isinstance(reading, str):
            # What was read of it before stays.
            self._set_problem(key, Problem(file.path, f"Skipped. {reading}"))
            return []
        self._set_problem(
            key, Problem(file.path, reading.fault) if reading and reading.fault else None
        )
        if reading is None or (reading.hash == known.hash and not known.gone):
            return []
        events = (turn.event() for turn in reading.turns if not reading.skipped)
        said = (Turn.of(event) for event in events if isinstance(event, TurnSeen))
        if is_forgotten(sessions, file.path, reading.session, said):
            return [outcome(known, "forgotten")] if known.present else []
        logged = list(sessions.placements(known, reading.skipped))
        same = common_start(logged, reading.placements)
        turns = reading.turns[same:]
        if logged[same:] and _is_cut_short(logged[same:], reading.placements[same:]):
            if kept := self._kept_whole(known, file):
                return [] if known.shortened else [kept]
        elif logged[same:] and turns:
            turns[0] = self._ledger.as_growth(turns[0], sessions.turns[logged[same].turn].position)
        read = TranscriptRead(
            file.checkout,
            file.path,
            reading.hash,
            kept=reading.skipped + same,
            placed=tuple(reading.placements[same:]),
            session=reading.session,
            title=reading.title,
            agent=reading.agent,
            started_ms=reading.started_ms,
            bookmark=reading.bookmark,
            previous=known.event_id or None,
            branch=reading.branch,
        )
        return [*turns, read]

    def _set_problem(self, key: str, problem: Problem | None) -> None:
        """The dict is replaced whole, as `status` reads it from another thread."""
        if problem or key in self._problems:
            others = {k: other for k, other in self._problems.items() if k != key}
            self._problems = {**others, key: problem} if problem else others

    def _kept_whole(self, known: Transcript, file: TranscriptFile) -> TranscriptKept | None:
        """None unless it was git that put a shorter version there."""
        if file.agent or (project := self._checkouts.get(file.checkout)) is None:
            return None
        path = os.path.relpath(file.location, project.root)
        fate = fate_of_the_end(project, path, file.size, self._branches())
        place = (known.checkout, known.path, known.event_id)
        kept = TranscriptKept(*place, by_branch=fate == "by_branch", shortened=True)
        return kept if fate in ("kept", "by_branch") else None


def _had_file(transcript: Transcript) -> bool:
    return transcript.present and (transcript.shortened or not transcript.gone)


def _is_cut_short(logged: list[Placement], read: list[Placement]) -> bool:
    """Both begin at the first turn that differs."""
    if len(read) != 1:
        return not read
    return read[0].first_line == logged[0].first_line and read[0].last_line < logged[0].last_line
