"""Settles the logged transcripts that have no file: they stay, leave, or come back."""

import itertools
import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence

from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.sources.chats.in_git import KeptInGit
from loregraph.daemon.sources.chats.why_gone import (
    Branches,
    Fate,
    Loss,
    fates_in,
    fates_without_checkout,
    folder_of,
)
from loregraph.events.log.drafts import draft
from loregraph.events.support.paths import Project
from loregraph.events.types.base import Event
from loregraph.events.types.observed import TranscriptKept, TranscriptRead, TranscriptVanished
from loregraph.projections.chats.rows import Transcript, transcript_key
from loregraph.projections.support.periods import counted_at

# Files whose loss was logged this close together went together.
_TOGETHER_MS = 2000


def may_return(transcript: Transcript) -> bool:
    """Release 0.3 let it go without asking why, or a setting that has since changed hid it."""
    if transcript.present or not (transcript.periods or transcript.is_agents_own):
        return False
    was_hidden = transcript.cause == "excluded" and (transcript.gone or transcript.is_agents_own)
    return transcript.cause is None or was_hidden


def outcome(transcript: Transcript, fate: Fate, previous: str | None = None) -> Event:
    place = (transcript.checkout, transcript.path, previous or transcript.event_id)
    if fate == "kept" or fate == "by_branch":
        return TranscriptKept(*place, by_branch=fate == "by_branch")
    return TranscriptVanished(*place, cause=fate)


class MissingChats:
    def __init__(
        self,
        ledger: Ledger,
        checkouts: dict[str, Project],
        branches: Callable[[], Branches],
        noticed_at: int,
    ) -> None:
        """`noticed_at` is the position at which the loss was first seen."""
        self._ledger, self._checkouts, self._branches = ledger, checkouts, branches
        self._sessions, self._noticed_at = ledger.state.sessions, noticed_at

    def of_renames(self, lost: Sequence[Transcript]) -> list[Event]:
        """These need not wait. An older copy is no proof, as it may be about to go too."""
        older = {key for key, t in self._sessions.transcripts.items() if not self._is_new(t)}
        return [outcome(t, "replaced") for t in lost if self._is_replaced(t, older)]

    def of_files(self, lost: Sequence[Transcript], in_git: KeptInGit) -> list[Event]:
        keys = {transcript.key for transcript in lost}
        found: dict[str, Fate] = {}
        for transcript in lost:
            project = self._checkouts.get(transcript.checkout)
            if self._is_replaced(transcript, keys):
                found[transcript.key] = "replaced"
            elif transcript.is_in_git:
                found[transcript.key] = _fate_in_git(transcript, in_git)
            elif transcript.is_agents_own:
                found[transcript.key] = "kept"
            elif project and os.path.lexists(project.root / transcript.path):
                found[transcript.key] = "excluded"  # git now ignores a folder above it.
        for together in _by_folder([t for t in lost if t.key not in found]):
            found |= self._fates(together, None)
        return [outcome(transcript, found[transcript.key]) for transcript in lost]

    def of_the_past(self, vanished: Sequence[Transcript]) -> Iterator[Event]:
        """Brings back those that should have stayed, and gives the others their cause."""
        found: dict[str, Fate] = {t.key: "kept" for t in vanished if t.is_agents_own or t.cause}
        records = self._ledger.log.at(transcript.position for transcript in vanished)
        for folder in _by_folder([t for t in vanished if t.key not in found]):
            while folder:
                end_ms = records[folder[0].position].recorded_ms + _TOGETHER_MS
                together = [t for t in folder if records[t.position].recorded_ms < end_ms]
                found |= self._fates(together, took_all=self._took_all(together))
                folder = [t for t in folder if records[t.position].recorded_ms >= end_ms]
        readings = self._last_readings(found)
        for transcript in vanished:
            fate, reading = found[transcript.key], readings.get(transcript.key)
            if not (reading and reading.placed):
                fate = "deleted"
            elif self._is_replaced(_as_read(transcript, reading), found):
                fate = "replaced"
            if reading and fate in ("kept", "by_branch"):
                yield (reading := replace(reading, previous=transcript.event_id))
                yield outcome(transcript, fate, draft(reading).id)
            else:
                yield outcome(transcript, fate)

    def _is_replaced(self, lost: Transcript, ignored: Collection[str]) -> bool:
        """It was renamed, compressed or moved, or was a removed worktree's copy."""
        has_checkout = lost.checkout in self._checkouts
        for other in self._sessions.members(lost.family):
            if other.key in ignored or other.by_branch or other.is_agents_own != lost.is_agents_own:
                continue
            if lost.is_in_git:
                is_same = other.is_in_git and other.started_ms == lost.started_ms
                is_same &= len(other.held) >= len(lost.held) and not other.is_of_other_remote
            elif lost.is_agents_own:
                is_same = _stem(other) == _stem(lost) and len(other.held) >= len(lost.held)
            else:
                is_same = len(other.turns) >= len(lost.turns) and self._sessions.begins(lost, other)
                is_same &= other.checkout == lost.checkout or not has_checkout
            if is_same:
                return True
        return False

    def _is_new(self, transcript: Transcript) -> bool:
        return bool(transcript.periods) and transcript.periods[-1] > self._noticed_at

    def _fates(self, together: list[Transcript], took_all: bool | None) -> dict[str, Fate]:
        if not self._checkouts:
            return {transcript.key: "kept" for transcript in together}
        place, branches = _place(together[0]), self._branches()
        by_path = {branches.spelling(transcript.path): transcript for transcript in together}
        with self._ledger.reading():
            checkout = self._ledger.state.checkout(place[0])
            was_tracked = {path for path, t in by_path.items() if t.path in checkout.periods}
            beside = (t for t in self._sessions.transcripts.values() if _place(t) == place)
            left = {t.path for t in beside if t.turns and not (t.gone or self._is_new(t))}
        left -= {transcript.path for transcript in together}
        newest = max(t.position if t.present else t.periods[-2] for t in together)
        read_ms = self._ledger.log.at([newest])[newest].recorded_ms
        paths, others = list(by_path), set(map(branches.spelling, left))
        loss = Loss(folder_of(paths[0]), paths, was_tracked, others, read_ms, took_all)
        if project := self._checkouts.get(place[0]):
            found = fates_in(project, loss, branches)
        else:
            found = fates_without_checkout(loss, branches)
        return {by_path[path].key: fate for path, fate in found.items()}

    def _took_all(self, together: list[Transcript]) -> bool:
        after, place = max(transcript.position for transcript in together), _place(together[0])
        others = (t for t in self._sessions.transcripts.values() if _place(t) == place)
        return not any(counted_at(transcript.periods, after) for transcript in others)

    def _last_readings(self, keys: Collection[str]) -> dict[str, TranscriptRead]:
        """Each with all the turns that the file then held."""
        found: dict[str, TranscriptRead] = {}
        for event in self._ledger.events_of(TranscriptRead):
            if (key := transcript_key(event.checkout, event.path)) in keys:
                kept = found[key].placed[: event.kept] if key in found else ()
                found[key] = replace(event, kept=0, placed=kept + event.placed)
        return found


def _fate_in_git(lost: Transcript, in_git: KeptInGit) -> Fate:
    """The team's chat outlasts its ref, but not a commit that takes it out."""
    if lost.is_of_other_remote:
        return "dropped"
    is_taken_out = lost.path.partition(":")[0] in in_git.refs and lost.path not in in_git.missing
    return "deleted" if is_taken_out else "kept"


def _as_read(transcript: Transcript, reading: TranscriptRead) -> Transcript:
    turns = [placement.turn for placement in reading.placed]
    return replace(transcript, present=True, turns=turns, held=list(reading.placed))


def _by_folder(transcripts: list[Transcript]) -> list[list[Transcript]]:
    """Each in the order of the log."""
    ordered = sorted(transcripts, key=lambda transcript: (_place(transcript), transcript.position))
    return [list(group) for _, group in itertools.groupby(ordered, key=_place)]


def _place(transcript: Transcript) -> tuple[str, str]:
    return transcript.checkout, folder_of(transcript.path)


def _stem(transcript: Transcript) -> str:
    return posixpath.basename(transcript.path).partition(".")[0]
