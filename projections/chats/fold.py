"""The fold of chats, which tells the sessions that transcripts are copies of.

Transcripts with one session id are one session. Without an id, a transcript is a copy of another
if its turns begin the other's. `copies` tells what an agent's own file repeats.
"""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterator

from loregraph.events.log.chain import Record
from loregraph.events.support.sequences import common_start
from loregraph.events.types.authored import ChatForgotten
from loregraph.events.types.observed import (
    Placement,
    TranscriptKept,
    TranscriptRead,
    TranscriptVanished,
    TurnSeen,
)
from loregraph.projections.chats import copies, titles
from loregraph.projections.chats.rows import (
    ChatRows,
    Family,
    Place,
    Session,
    Transcript,
    Turn,
    transcript_key,
)
from loregraph.projections.support.digest import hash_of
from loregraph.projections.support.periods import periods_after


class Sessions(ChatRows):
    def fold_turn(self, event: TurnSeen, record: Record) -> None:
        self.turns[sys.intern(record.id)] = Turn.of(event, record.position)

    def fold_read(self, event: TranscriptRead, record: Record) -> None:
        with self._changing(event.checkout, event.path, record) as transcript:
            # A turn is absent only if a newer release wrote it.
            placed = [placement for placement in event.placed if placement.turn in self.turns]
            self._hold(transcript, event.kept, placed, record.position)
            transcript.present, transcript.hash, transcript.cause = True, event.hash, None
            transcript.gone = transcript.by_branch = transcript.shortened = False
            transcript.bookmark, transcript.declared_id = event.bookmark, event.session
            transcript.title, transcript.agent = event.title, event.agent
            transcript.started_ms, transcript.branch = event.started_ms, event.branch

    def fold_vanishing(self, event: TranscriptVanished, record: Record) -> None:
        with self._changing(event.checkout, event.path, record) as transcript:
            self._hold(transcript, 0, [], record.position)
            transcript.present, transcript.hash, transcript.bookmark = False, "", None
            transcript.cause = event.cause

    def fold_kept(self, event: TranscriptKept, record: Record) -> None:
        if transcript := self.transcripts.get(transcript_key(event.checkout, event.path)):
            transcript.event_id = record.id
            transcript.gone, transcript.by_branch = True, event.by_branch
            transcript.shortened = event.shortened
            self.gone.add(transcript.key)

    def fold_forgotten(self, event: ChatForgotten, record: Record) -> None:
        self.forgotten.append(event)

    @contextlib.contextmanager
    def _changing(self, checkout: str, path: str, record: Record) -> Iterator[Transcript]:
        """Afterwards, it and the transcripts that it bears on are sorted into sessions anew."""
        key = transcript_key(checkout, path)
        transcript = self.transcripts.setdefault(key, Transcript(checkout, path))
        transcript.event_id, transcript.position = record.id, record.position
        family, files = transcript.family, copies.hiding_places(self, transcript)
        yield transcript
        self.gone.discard(key)
        self._settle(transcript, family, files)
        if transcript.family is None:
            titles.offer(self, transcript, ())

    def _hold(
        self, transcript: Transcript, kept: int, placed: list[Placement], position: int
    ) -> None:
        if not transcript.is_agents_own:
            self._show(transcript, kept, placed, position)
            return
        key = transcript.key
        # By turn, as one that is repeated many times would have its tuple copied as often.
        shift = Counter(placement.turn for placement in placed)
        shift.subtract(dropped.turn for dropped in transcript.held[kept:])
        transcript.held[kept:] = placed
        for turn_id, more in shift.items():
            turn = self.turns[turn_id]
            others = tuple(holder for holder in turn.holders if holder != key)
            turn.holders = others + (key,) * (len(turn.holders) - len(others) + more)

    def _show(
        self, transcript: Transcript, kept: int, placed: list[Placement], position: int
    ) -> None:
        key = transcript.key
        for turn_id in set(transcript.turns[kept:]):
            for place in self.turns[turn_id].places:
                if place.until is None and place.transcript == key and place.index >= kept:
                    place.until = position
        del transcript.turns[kept:]
        added: dict[str, list[Place]] = {}
        for placement in placed:
            first, last = placement.first_line, placement.last_line
            place = Place(key, len(transcript.turns), first, last, placement.time_ms, position)
            added.setdefault(placement.turn, []).append(place)
            transcript.turns.append(sys.intern(placement.turn))
        for turn_id, places in added.items():
            self.turns[turn_id].places += tuple(places)
        transcript.position = position
        transcript.periods = periods_after(transcript.periods, bool(transcript.turns), position)

    def _settle(self, transcript: Transcript, former_family: str | None, files: set[str]) -> None:
        """`files` are the agents' own files in which it hid turns."""
        adopted = copies.adoptable(self, transcript)
        copies.mark(self, transcript)
        families = set()
        for key in sorted({transcript.key} | adopted | copies.adoptable(self, transcript)):
            copy = self.transcripts[key]
            before = former_family if copy is transcript else copy.family
            files |= copies.hiding_places(self, copy)
            copy.adopted_id = copies.original_of(self, copy)
            if copy is transcript or copy.family != before:
                copy.position = transcript.position
                self._move(copy, before)
                families |= {before, copy.family}
                files |= copies.hiding_places(self, copy)
        for file in (self.transcripts[key] for key in files):
            shown, due = list(self.shown(file, 0)), copies.unrepeated(self, file)
            if shown != due:
                kept = common_start(shown, due)
                self._show(file, kept, due[kept:], transcript.position)
                families.add(file.family)
        for name in filter(None, families):
            self._recount(name)

    def _move(self, transcript: Transcript, former_family: str | None) -> None:
        if former_family is not None:
            self.families[former_family].transcripts.discard(transcript.key)
        if transcript.family is not None:
            self.families.setdefault(transcript.family, Family()).transcripts.add(transcript.key)

    def _recount(self, name: str) -> None:
        family = self.families[name]
        self._tally(family, -1)
        family.sessions = self._split(name, family)
        for session in family.sessions:
            turn_ids = [transcript.turns[index] for transcript, index in self.turns_of(session)]
            session.has_turns = bool(turn_ids) or any(c.held for c in self.copies_of(session))
            session.user_turns = sum(self.turns[turn_id].by_person for turn_id in turn_ids)
            paths = sorted({self.transcripts[key].path for key in session.transcripts})
            fullest = self.transcripts[session.transcripts[0]]
            lines = [self.place_of(fullest, i).first_line for i in range(len(fullest.turns))]
            session.hash = hash_of((session.id, fullest.title, paths, turn_ids, lines)).to_bytes(32)
            titles.title_session(self, session)
        self._tally(family, +1)
        if not family.transcripts:
            del self.families[name]

    def _split(self, name: str, family: Family) -> list[Session]:
        sessions: list[Session] = []
        members = [self.transcripts[key] for key in family.transcripts]
        for member in sorted(members, key=self._fullest_first):
            for session in sessions:
                if member.chat_id or self.begins(member, self.transcripts[session.transcripts[0]]):
                    break
            else:
                session = Session(f"{name}-{len(sessions) + 1}" if sessions else name, [])
                sessions.append(session)
            session.transcripts.append(member.key)
            member.session_id = session.id
        return sessions

    def _fullest_first(self, transcript: Transcript) -> tuple[object, ...]:
        count = len(transcript.turns)
        chars = self.turns[transcript.turns[-1]].chars if count else 0
        # An agent's own file continues SpecStory's copy, and a subagent's begins after its chat.
        order = (1, transcript.started_ms or 0) if transcript.is_agents_own else (0, 0)
        return (order, -count, -chars, transcript.path, transcript.turns, transcript.checkout)

    def _tally(self, family: Family, sign: int) -> None:
        for session in family.sessions:
            self.total += sign * session.has_turns
            self.user_turns += sign * session.user_turns
            self.content.shift(sign * int.from_bytes(session.hash))
