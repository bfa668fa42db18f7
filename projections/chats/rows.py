"""What the fold of chats keeps: turns, the transcripts that hold them, and their sessions."""

import bisect
import functools
import itertools
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar, cast

import msgspec

from loregraph.events.support.paths import is_kept_in_git, is_of_other_remote
from loregraph.events.types.authored import ChatForgotten
from loregraph.events.types.observed import Bookmark, Cause, Placement, TurnSeen
from loregraph.projections.support.digest import SetDigest
from loregraph.projections.support.periods import Periods
from loregraph.projections.text.requests import request_in

TITLE_CHARS = 80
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

    @property
    def lines(self) -> tuple[int, int]:
        return self.first_line, self.last_line

    def line_at(self, offset: int) -> int:
        """A record of a JSONL chat is one line, however many its text has."""
        return min(self.first_line + offset, self.last_line)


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
    request: str = ""
    """Of a user's turn, what it asks for."""

    def __post_init__(self) -> None:
        self.role, self.opening = sys.intern(self.role), sys.intern(self.opening)
        self.chars = _shared(self.chars)
        if self.read or self.written:
            self.read, self.written = _shared(self.read), _shared(self.written)

    @classmethod
    def of(cls, event: TurnSeen, position: int = 0) -> "Turn":
        by_person = event.role == "user" and not event.sidechain
        opening = event.blocks[0].text[:_OPENING_CHARS] if event.blocks else ""
        timed, chars = event.time_ms is not None, sum(len(block.text) for block in event.blocks)
        turn = cls(
            position, event.role, by_person, event.read, event.written, timed, opening, chars
        )
        if event.role == "user":
            turn.request = request_in(event.text, TITLE_CHARS)
        return turn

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
    periods: Periods = ()
    """When it had turns."""
    branch: str | None = None
    held: list[Placement] = []
    """All the turns of an agent's own file, of which `turns` are those that it shows."""
    marks: tuple[str, ...] = ()
    """Its first words, in a spelling that SpecStory's copy and a fork would share."""
    choices: tuple[str, ...] = ()
    """The titles that it would take, the plainest first."""
    name: str = ""
    """The one that answers show."""

    @property
    def is_agents_own(self) -> bool:
        """Only these lie outside the checkout."""
        return self.path.startswith("/") or self.is_in_git

    @property
    def is_in_git(self) -> bool:
        """It is what Entire or git-ai saved of an agent's own."""
        return is_kept_in_git(self.path)

    @property
    def is_of_other_remote(self) -> bool:
        return self.is_in_git and is_of_other_remote(self.path)

    def cite(self, place: Place, first: int, last: int) -> tuple[int, int]:
        """The lines of the file that hold these lines of a turn. An agent's own is cited whole."""
        return place.lines if self.is_agents_own else (place.line_at(first), place.line_at(last))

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
        is_known_by_words = self.turns and not self.is_agents_own
        return self.chat_id or (self.turns[0][:16] if is_known_by_words else None)


class Session(msgspec.Struct):
    id: str
    transcripts: list[str]
    """The fullest copy first."""
    user_turns: int = 0
    hash: bytes = b""
    has_turns: bool = False
    """One that was only opened is no chat to count."""


class Family(msgspec.Struct):
    transcripts: set[str] = set()
    sessions: list[Session] = []


class ChatRows(msgspec.Struct):
    """All that `Sessions` keeps, and how it is read."""

    turns: dict[str, Turn] = {}
    transcripts: dict[str, Transcript] = {}
    families: dict[str, Family] = {}
    marked: dict[str, set[str]] = {}
    """The transcripts with each mark. They tie a fork to a copy of a parent that is gone."""
    namesakes: dict[str, dict[str, str]] = {}
    """By their first choice of title, the transcripts with their sessions."""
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

    def copies_of(self, session: Session) -> list[Transcript]:
        """The fullest first."""
        return [self.transcripts[key] for key in session.transcripts]

    def place_of(self, transcript: Transcript, index: int) -> Place:
        key, places = transcript.key, self.turns[transcript.turns[index]].places
        # The places of a turn that one file repeats are in order, and may be very many.
        at = bisect.bisect(places, index, key=lambda place: place.index) if places[8:9] else 0
        return next(
            place
            for place in itertools.chain(places[at - 1 : at], reversed(places))
            if place.until is None and place.index == index and place.transcript == key
        )

    def end_ms(self, transcript: Transcript) -> int:
        """The time of its last turn, or else of its start. 0 if it has neither."""
        last = self.place_of(transcript, len(transcript.turns) - 1) if transcript.turns else None
        return (last and last.time_ms) or transcript.started_ms or 0

    def placements(self, transcript: Transcript, start: int) -> Iterable[Placement]:
        """What the log says that the file holds, from its turn `start` on."""
        if transcript.is_agents_own:
            return transcript.held[start:]
        return self.shown(transcript, start)

    def turns_of(self, session: Session) -> list[tuple[Transcript, int]]:
        """Each of the session's turns once, as a transcript and an index in it."""
        fullest, *copies = self.copies_of(session)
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
        """Its hit's id: the same in each copy of a session, until the copies diverge."""
        transcript = self.transcripts[place.transcript]
        name = f"turn:{transcript.session_id}:{place.index + 1}"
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

    def said_in(self, transcript: Transcript) -> Iterator[Turn]:
        return (self.turns[placement.turn] for placement in self.placements(transcript, 0))

    def shown(self, transcript: Transcript, start: int) -> Iterator[Placement]:
        for index in range(start, len(transcript.turns)):
            place = self.place_of(transcript, index)
            yield Placement(transcript.turns[index], *place.lines, place.time_ms)

    def members(self, family: str | None) -> list[Transcript]:
        found = self.families.get(family or "")
        return [self.transcripts[key] for key in found.transcripts] if found else []
