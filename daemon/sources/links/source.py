"""Compares each chat's links with what they were worked out from, and appends the difference."""

import functools
import hashlib
import time

import msgspec

from loregraph.daemon.analysers.links import (
    ANALYSER,
    Act,
    ActiveChat,
    CandidateCommit,
    LinkFinder,
    Lookups,
)
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.links.candidates import Candidates
from loregraph.daemon.sources.links.diffs import Diffs
from loregraph.events.types.links import ChatLinks, ChatsLinked, TurnLink
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.chats.fold import Sessions
from loregraph.projections.chats.rows import Session, Transcript
from loregraph.projections.state import State

_LONG_WORK_S = 0.25
_BATCH_LINKS = 500
_MOST_TURNS_BACK = 4


class _Followed(msgspec.Struct):
    version: object
    chat: ActiveChat
    is_linked: bool = False


class LinkSource(Source):
    name = "links"
    follows = (GitSource, TranscriptSource)
    pace = Pace(settle_s=0.1, rest_s=0.5)
    gives_way = True

    def __init__(self, worktrees: Worktrees, ledger: Ledger) -> None:
        self._worktrees, self._ledger = worktrees, ledger
        self._known: dict[str, _Followed] = {}
        self._candidates = Candidates(ledger)
        self._erasure = ledger.state.last_erasure
        self._began = 0.0

    def inputs(self) -> object:
        return self._ledger.state.sources_version

    def scan(self) -> None:
        self._began = time.monotonic()
        if self._erasure != self._ledger.state.last_erasure:
            self._erasure = self._ledger.state.last_erasure
            self._known, self._candidates = {}, Candidates(self._ledger)
        self._read_chats()
        active = {session: known for session, known in self._known.items() if known.chat.acts}
        gone = [session for session in self._ledger.state.links.chats if session not in active]
        self._append([self._difference(session, "", set()) for session in gone])
        if active:
            starts = {session: known.chat.span[0] or 0 for session, known in active.items()}
            self._candidates.follow(min(starts.values()), self.worker)
            changed = self._candidates.changed
            for known in active.values():
                if known.is_linked and any(c.is_in_reach(*known.chat.span) for c in changed):
                    known.is_linked = False
            changed.clear()
            due = [session for session, known in active.items() if not known.is_linked]
            self._link(sorted(due, key=lambda session: (-starts[session], session)))

    def _read_chats(self) -> None:
        state, known = self._ledger.state, {}
        with self._ledger.reading():
            families = list(state.sessions.families.values())
        for done, family in enumerate(families):
            with self._ledger.reading():
                for session in family.sessions:
                    version = [state.sessions.transcripts[k].position for k in session.transcripts]
                    former = self._known.get(session.id)
                    if former is None or former.version != version:
                        former = _Followed(version, _active_chat(state, session))
                    known[session.id] = former
            self._give_way(done, len(families))
        self._known = known

    def _link(self, sessions: list[str]) -> None:
        diffs = Diffs(Git(self._worktrees.main().root))
        batch: list[ChatLinks] = []
        for done, session in enumerate(sessions):
            chat = self._known[session].chat
            commits = self._candidates.of(chat)
            inputs = _hash(chat, commits) if commits else ""
            logged = self._ledger.state.links.chats.get(session)
            if inputs != (logged.hash if logged else ""):
                turn = functools.partial(self._turn, done, len(sessions))
                added = functools.partial(diffs.added, commits)
                lookups = Lookups(turn, added, self._candidates.descendants)
                links = LinkFinder(chat, list(map(diffs.with_paths, commits)), lookups).links()
                batch.append(self._difference(session, inputs, links))
            if sum(len(change.added) + 1 for change in batch) >= _BATCH_LINKS:
                self._append(batch)
                batch = []
            self._give_way(done, len(sessions))
        self._append(batch)
        for session in sessions:
            self._known[session].is_linked = True

    def _give_way(self, done: int, total: int) -> None:
        """Queries wait for a short run, and not for a long one."""
        if time.monotonic() - self._began > _LONG_WORK_S:
            self.worker.report(done, total)

    def _turn(self, done: int, total: int, position: int) -> TurnSeen:
        self._give_way(done, total)
        event = self._ledger.log.event_at(position)
        assert isinstance(event, TurnSeen)
        return event

    def _difference(self, session: str, inputs: str, links: set[TurnLink]) -> ChatLinks:
        former = set(self._ledger.state.links.of_session(session))
        added, dropped = (
            tuple(sorted(some, key=lambda link: (link.turn, link.sha)))
            for some in (links - former, former - links)
        )
        return ChatLinks(session, inputs, added, dropped)

    def _append(self, chats: list[ChatLinks]) -> None:
        if chats:
            previous = self._ledger.state.links.event_id
            self._ledger.append([ChatsLinked(ANALYSER, tuple(chats), previous)])


def _active_chat(state: State, session: Session) -> ActiveChat:
    sessions, acts = state.sessions, []
    for transcript, index in sessions.turns_of(session):
        turn = sessions.turns[turn_id := transcript.turns[index]]
        commits = turn_id in state.links.committing
        if turn.written or commits:
            time_ms = sessions.place_of(transcript, index).time_ms or transcript.started_ms
            lead = _lead(sessions, transcript, index)
            act = Act(turn_id, turn.position, time_ms, turn.is_timed, turn.written, commits, lead)
            acts.append(act)
    paths = {sessions.transcripts[key].path for key in session.transcripts}
    times = [act.time_ms for act in acts if act.time_ms is not None]
    span = (min(times), max(times)) if times and len(times) == len(acts) else (None, None)
    return ActiveChat(tuple(sorted(paths)), tuple(acts), span)


def _lead(sessions: Sessions, transcript: Transcript, index: int) -> int | None:
    for turn_id in reversed(transcript.turns[max(index - _MOST_TURNS_BACK, 0) : index]):
        if (turn := sessions.turns[turn_id]).by_person:
            break
        is_call = turn.read or turn.written or turn.opening.startswith("<")
        if turn.role == "agent" and turn.chars and not is_call:
            return turn.position
    return None


def _hash(chat: ActiveChat, commits: list[CandidateCommit]) -> str:
    acts = [(act.turn, act.time_ms, act.lead) for act in chat.acts]
    inputs = (ANALYSER, chat.transcripts, acts, [(c.sha, c.detail) for c in commits])
    return hashlib.sha256(msgspec.msgpack.encode(inputs)).hexdigest()[:16]
