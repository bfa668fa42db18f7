"""Chats: turns, the transcripts that hold them, and the sessions those are copies of.

Transcripts with one session id are one session. Without an id, a transcript is a copy of another
if its turns begin the other's. `chat_copies` tells what an agent's own file repeats.
"""

import bisect
import functools
import itertools
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar, cast

import msgspec

from loregraph.events.support.sequences import common_start
from loregraph.events.types.authored import ChatForgotten
from loregraph.events.types.observed import (
    Bookmark,
    Cause,
    Placement,
    TranscriptKept,
    TranscriptRead,
    TranscriptVanished,
    TurnSeen,
)
from loregraph.projections.chats import copies as chat_copies
from loregraph.projections.support.digest import SetDigest, hash_of
from loregraph.projections.support.periods import Flips, flipped_to

_OPENING_CHARS = 32
T = TypeVar("T", bound=Hashable)


@functools.lru_cache(65_536, typed=True)
def _remembered(value: Hashable) -> Hashable:
    return value


_shared = cast(Callable[[T], T], _remembered)
"""One object for equal values. With a million turns, their copies would be half of the memory."""


def transcript_key(checkout: str, path: str) -> str:
    """Unambiguous, as a worktree's name has no slash."""
    return f"{checkout}/{path}"


class Place(msgspec.Struct, array_like=True, gc=False):
    """Where a turn stood from position `since` until position `until`."""

    transcript: str
    index: int
    first_line: int
    last_line: int
    time_ms: int | None
    since: int
    until: int | None = None

    def __post_init__(self) -> None:
        self.transcript = sys.intern(self.transcript)
        self.index, self.since = _shared(self.index), _shared(self.since)
        self.first_line, self.last_line = _shared(self.first_line), _shared(self.last_line)


class Turn(msgspec.Struct, array_like=True, gc=False):
    position: int
    role: str
    by_person: bool
    read: tuple[str, ...]
    written: tuple[str, ...]
    is_timed: bool
    opening: str
    chars: int
    places: tuple[Place, ...] = ()
    holders: tuple[str, ...] = ()
    """The agents' own files that hold it, shown or not."""

    def __post_init__(self) -> None:
        self.role, self.opening = sys.intern(self.role), sys.intern(self.opening)
        self.chars = _shared(self.chars)
        if self.read or self.written:
            self.read, self.written = _shared(self.read), _shared(self.written)

    @classmethod
    def of(cls, event: TurnSeen, position: int = 0) -> "Turn":
        by_person = event.role == "user" and not event.sidechain
        opening = event.blocks[0].text[:_OPENING_CHARS] if event.blocks else ""
        text = (event.time_ms is not None, opening, sum(len(block.text) for block in event.blocks))
        return cls(position, event.role, by_person, event.read, event.written, *text)

    def may_grow_into(self, other: "Turn") -> bool:
        """Whether this could be `other` as it was saved before it was finished."""
        is_shorter = self.role == other.role and self.chars < other.chars
        return is_shorter and other.opening.startswith(self.opening)


class Transcript(msgspec.Struct):
    checkout: str
    path: str
    event_id: str = ""
    position: int = 0
    present: bool = False
    """Its turns count, whether or not its file is there."""
    gone: bool = False
    """Its file was gone when it last counted."""
    by_branch: bool = False
    """It counts only while a branch holds its file."""
    shortened: bool = False
    """An older version stands in its file's place."""
    cause: Cause | None = None
    """Why it does not count."""
    hash: str = ""
    bookmark: Bookmark | None = None
    declared_id: str | None = None
    adopted_id: str | None = None
    """If it declares none, that of the agent's own file of which it is a copy."""
    session_id: str = ""
    title: str | None = None
    agent: str | None = None
    started_ms: int | None = None
    turns: list[str] = []
    flips: Flips = ()
    """When it had turns."""
    branch: str | None = None
    held: list[Placement] = []
    """All the turns of an agent's own file, of which `turns` are those that it shows."""
    marks: tuple[str, ...] = ()
    """Its first words, in a spelling that SpecStory's copy and a fork would share."""

    @property
    def is_agents_own(self) -> bool:
        """Only these lie outside the checkout."""
        return self.path.startswith("/")

    @property
    def chat_id(self) -> str | None:
        return self.declared_id or self.adopted_id

    @property
    def key(self) -> str:
        return transcript_key(self.checkout, self.path)

    @property
    def family(self) -> str | None:
        """Only transcripts of one family can be copies of each other."""
        if not self.present:
            return None
        return self.chat_id or (
            self.turns[0][:16] if self.turns and not self.is_agents_own else None
        )


class Session(msgspec.Struct):
    id: str
    transcripts: list[str]
    """The fullest copy first."""
    user_turns: int = 0
    hash: bytes = b""


class Family(msgspec.Struct):
    transcripts: set[str] = set()
    sessions: list[Session] = []


class Sessions(msgspec.Struct):
    turns: dict[str, Turn] = {}
    transcripts: dict[str, Transcript] = {}
    families: dict[str, Family] = {}
    marked: dict[str, set[str]] = {}
    """The transcripts with each mark. They tie a fork to a copy of a parent that is gone."""
    forgotten: list[ChatForgotten] = []
    gone: set[str] = set()
    """The transcripts that count though their files are gone."""
    total: int = 0
    user_turns: int = 0
    content: SetDigest = msgspec.field(default_factory=SetDigest)

    def __post_init__(self) -> None:
        self.turns = dict(zip(map(sys.intern, self.turns), self.turns.values(), strict=True))
        for transcript in self.transcripts.values():
            transcript.turns = list(map(sys.intern, transcript.turns))

    def all(self) -> Iterator[Session]:
        for family in self.families.values():
            yield from family.sessions

    def place_of(self, transcript: Transcript, index: int) -> Place:
        key, places = transcript.key, self.turns[transcript.turns[index]].places
        # The places of a turn that one file repeats are in order, and may be very many.
        at = bisect.bisect(places, index, key=lambda place: place.index) if places[8:9] else 0
        return next(
            place
            for place in itertools.chain(places[at - 1 : at], reversed(places))
            if place.until is None and place.index == index and place.transcript == key
        )

    def placements(self, transcript: Transcript, start: int) -> Iterable[Placement]:
        """What the log says that the file holds, from its turn `start` on."""
        return (
            transcript.held[start:] if transcript.is_agents_own else self.shown(transcript, start)
        )

    def turns_of(self, session: Session) -> list[tuple[Transcript, int]]:
        """Each of the session's turns once, as a transcript and an index in it."""
        fullest, *copies = (self.transcripts[key] for key in session.transcripts)
        found = [(fullest, index) for index in range(len(fullest.turns))]
        seen = Counter(fullest.turns) if copies else Counter()
        for copy in copies:
            if self.begins(copy, fullest):
                continue
            own: Counter[str] = Counter()
            for index, turn_id in enumerate(copy.turns):
                own[turn_id] += 1
                if own[turn_id] > seen[turn_id]:
                    seen[turn_id] += 1
                    found.append((copy, index))
        return found

    def turn_name(self, place: Place, turn_id: str) -> str:
        """The same in each copy of a session, and different where copies have diverged."""
        transcript = self.transcripts[place.transcript]
        name = f"{transcript.session_id}:{place.index + 1}"
        family = self.families.get(transcript.family or "", Family())
        session = next((s for s in family.sessions if s.id == transcript.session_id), None)
        there = self.transcripts[session.transcripts[0]].turns[place.index :][:1] if session else []
        may_grow = there and self.turns[turn_id].may_grow_into(self.turns[there[0]])
        if there == [turn_id] or (may_grow and not transcript.is_agents_own):
            return name
        return f"{name}:{turn_id[:8]}"

    def begins(self, copy: Transcript, fuller: Transcript) -> bool:
        """An older copy may end in the middle of a turn that the fuller one has whole."""
        if not copy.turns:
            return True
        if copy.is_agents_own:
            return False
        *whole, last = copy.turns
        other = fuller.turns[len(whole)]
        return whole == fuller.turns[: len(whole)] and (
            last == other or self.turns[last].may_grow_into(self.turns[other])
        )

    def fold_turn(self, event: TurnSeen, event_id: str, position: int) -> None:
        self.turns[sys.intern(event_id)] = Turn.of(event, position)

    def fold_read(self, event: TranscriptRead, event_id: str, position: int) -> None:
        transcript = self._open(event.checkout, event.path, event_id, position)
        former_family = transcript.family
        former_kin = chat_copies.hiding_places(self, transcript)
        # A turn is absent only if a newer release wrote it.
        placed = [placement for placement in event.placed if placement.turn in self.turns]
        self._hold(transcript, event.kept, placed, position)
        transcript.present, transcript.hash = True, event.hash
        transcript.gone = transcript.by_branch = transcript.shortened = False
        transcript.cause = None
        self.gone.discard(transcript.key)
        transcript.bookmark, transcript.declared_id = event.bookmark, event.session
        transcript.title, transcript.agent = event.title, event.agent
        transcript.started_ms, transcript.branch = event.started_ms, event.branch
        self._settle(transcript, former_family, former_kin)

    def fold_vanishing(self, event: TranscriptVanished, event_id: str, position: int) -> None:
        transcript = self._open(event.checkout, event.path, event_id, position)
        former_family = transcript.family
        former_kin = chat_copies.hiding_places(self, transcript)
        self._hold(transcript, 0, [], position)
        transcript.present, transcript.hash, transcript.bookmark = False, "", None
        transcript.cause = event.cause
        self.gone.discard(transcript.key)
        self._settle(transcript, former_family, former_kin)

    def fold_kept(self, event: TranscriptKept, event_id: str) -> None:
        if transcript := self.transcripts.get(transcript_key(event.checkout, event.path)):
            transcript.event_id = event_id
            transcript.gone, transcript.by_branch = True, event.by_branch
            transcript.shortened = event.shortened
            self.gone.add(transcript.key)

    def said_in(self, transcript: Transcript) -> Iterator[Turn]:
        return (self.turns[placement.turn] for placement in self.placements(transcript, 0))

    def _open(self, checkout: str, path: str, event_id: str, position: int) -> Transcript:
        transcript = self.transcripts.setdefault(
            transcript_key(checkout, path), Transcript(checkout, path)
        )
        transcript.event_id, transcript.position = event_id, position
        return transcript

    def shown(self, transcript: Transcript, start: int) -> Iterator[Placement]:
        for index in range(start, len(transcript.turns)):
            place = self.place_of(transcript, index)
            yield Placement(
                transcript.turns[index], place.first_line, place.last_line, place.time_ms
            )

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
            index, lines = len(transcript.turns), (placement.first_line, placement.last_line)
            place = Place(key, index, *lines, placement.time_ms, position)
            added.setdefault(placement.turn, []).append(place)
            transcript.turns.append(sys.intern(placement.turn))
        for turn_id, places in added.items():
            self.turns[turn_id].places += tuple(places)
        transcript.position = position
        transcript.flips = flipped_to(transcript.flips, bool(transcript.turns), position)

    def members(self, family: str | None) -> list[Transcript]:
        found = self.families.get(family or "")
        return [self.transcripts[key] for key in found.transcripts] if found else []

    def _settle(
        self, transcript: Transcript, former_family: str | None, former_kin: set[str]
    ) -> None:
        copies = chat_copies.adoptable(self, transcript)
        chat_copies.mark(self, transcript)
        families, files = set(), former_kin
        for key in sorted({transcript.key} | copies | chat_copies.adoptable(self, transcript)):
            copy = self.transcripts[key]
            before = former_family if copy is transcript else copy.family
            files |= chat_copies.hiding_places(self, copy)
            copy.adopted_id = chat_copies.original_of(self, copy)
            if copy is transcript or copy.family != before:
                copy.position = transcript.position
                self._move(copy, before)
                families |= {before, copy.family}
                files |= chat_copies.hiding_places(self, copy)
        for file in (self.transcripts[key] for key in files):
            shown, due = list(self.shown(file, 0)), chat_copies.unrepeated(self, file)
            if shown != due:
                kept = common_start(shown, due)
                self._show(file, kept, due[kept:], transcript.position)
                families.add(file.family)
        for name in families:
            if name is not None:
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
            session.user_turns = sum(self.turns[turn_id].by_person for turn_id in turn_ids)
            paths = sorted({self.transcripts[key].path for key in session.transcripts})
            fullest = self.transcripts[session.transcripts[0]]
            lines = [self.place_of(fullest, i).first_line for i in range(len(fullest.turns))]
            session.hash = hash_of((session.id, fullest.title, paths, turn_ids, lines)).to_bytes(32)
        self._tally(family, +1)
        if not family.transcripts:
            del self.families[name]

    def _split(self, name: str, family: Family) -> list[Session]:
        sessions: list[Session] = []
        members = [self.transcripts[key] for key in family.transcripts]
        for member in sorted(members, key=self._fullest_first):
            session = next(
                (
                    s
                    for s in sessions
                    if member.chat_id or self.begins(member, self.transcripts[s.transcripts[0]])
                ),
                None,
            )
            if session is None:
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
            self.total += sign
            self.user_turns += sign * session.user_turns
            self.content.shift(sign * int.from_bytes(session.hash))
