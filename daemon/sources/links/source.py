"""Compares each chat's links with what they were worked out from, and appends the difference."""

import bisect
import functools
import hashlib
import time

import msgspec
from msgspec.structs import replace

from loregraph.daemon.analysers.links import (
    ANALYSER,
    Act,
    ActiveChat,
    CandidateCommit,
    Credit,
    LinkFinder,
    Lookups,
)
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.chats.in_git import ChatsInGit, KeptInGit, Naming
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

    def __init__(self, worktrees: Worktrees, ledger: Ledger, in_git: ChatsInGit) -> None:
        self._worktrees, self._ledger, self._in_git = worktrees, ledger, in_git
        self._known: dict[str, _Followed] = {}
        self._candidates = Candidates(ledger)
        self._erasure = ledger.state.last_erasure
        self._began = 0.0

    def inputs(self) -> object:
        return self._ledger.state.sources_version, self._in_git.version

    def scan(self) -> None:
        if (in_git := self._in_git.found) is None:
            return
        self._began = time.monotonic()
        if self._erasure != self._ledger.state.last_erasure:
            self._erasure = self._ledger.state.last_erasure
            self._known, self._candidates = {}, Candidates(self._ledger)
        self._read_chats(in_git)
        active = {key: one for key, one in self._known.items() if one.chat.acts or one.chat.credits}
        gone = [session for session in self._ledger.state.links.chats if session not in active]
        self._append([self._difference(session, "", set()) for session in gone])
        if active:
            starts = {session: known.chat.span[0] or 0 for session, known in active.items()}
            git = Git(self._worktrees.main().root)
            self._candidates.follow(min(starts.values()), git, self.worker)
            for known in active.values():
                if known.is_linked and self._candidates.bears_on(known.chat):
                    known.is_linked = False
            self._candidates.changed.clear()
            due = [session for session, known in active.items() if not known.is_linked]
            self._link(sorted(due, key=lambda session: (-starts[session], session)), Diffs(git))

    def _read_chats(self, in_git: KeptInGit) -> None:
        state, known = self._ledger.state, {}
        with self._ledger.reading():
            families = list(state.sessions.families.values())
        for done, family in enumerate(families):
            with self._ledger.reading():
                for session in family.sessions:
                    copies = state.sessions.copies_of(session)
                    namings = _namings(state, in_git, copies)
                    version = [copy.position for copy in copies], namings
                    former = self._known.get(session.id)
                    if former is None or former.version != version:
                        former = _Followed(version, _active_chat(state, session, namings))
                    known[session.id] = former
            self._give_way(done, len(families))
        self._known = known

    def _link(self, sessions: list[str], diffs: Diffs) -> None:
        batch: list[ChatLinks] = []
        for done, session in enumerate(sessions):
            chat = self._known[session].chat
            commits = self._candidates.of(chat)
            inputs = _hash(chat, commits) if commits else ""
            logged = self._ledger.state.links.chats.get(session)
            if inputs != (logged.hash if logged else ""):
                turn = functools.partial(self._turn, done, len(sessions))
                change = functools.partial(diffs.change, commits)
                lookups = Lookups(turn, change, self._candidates.descendants)
                links = LinkFinder(chat, list(map(diffs.with_paths, commits)), lookups).links()
                links |= self._lasting(session, chat, commits, links)
                batch.append(self._difference(session, inputs, links))
            if sum(len(change.added) + 1 for change in batch) >= _BATCH_LINKS:
                self._append(batch)
                batch = []
            self._give_way(done, len(sessions))
        self._append(batch)
        for session in sessions:
            self._known[session].is_linked = True

    def _lasting(
        self, session: str, chat: ActiveChat, commits: list[CandidateCommit], found: set[TurnLink]
    ) -> set[TurnLink]:
        """The links to copies that could not be found again once git had pruned the originals."""
        turns, shas = {act.turn for act in chat.acts}, {c.sha for c in commits if c.counts}
        turns -= {link.turn for link in found}
        logged = self._ledger.state.links.of_session(session)
        copies = (link for link in logged if "copy" in link.signals and not link.is_named)
        return {link for link in copies if link.turn in turns and link.sha in shas}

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


def _namings(state: State, in_git: KeptInGit, copies: list[Transcript]) -> set[Naming]:
    """Entire's id of a chat may not be the one that its transcript declares."""
    ids = {in_git.files[c.path].session if c.path in in_git.files else c.chat_id for c in copies}
    commits = state.history.commits
    return {
        replace(naming, time_ms=commits[naming.name].time_ms) if naming.is_note else naming
        for chat_id in ids
        for naming in in_git.namings.get(chat_id or "", ())
        if not naming.is_note or naming.name in commits
    }


def _active_chat(state: State, session: Session, namings: set[Naming]) -> ActiveChat:
    sessions, acts, answers = state.sessions, [], []
    for transcript, index in sessions.turns_of(session):
        turn = sessions.turns[turn_id := transcript.turns[index]]
        commits, patches = turn_id in state.links.committing, turn_id in state.links.patching
        if not (namings or turn.written or commits or patches):
            continue
        time_ms = sessions.place_of(transcript, index).time_ms or transcript.started_ms
        if turn.role == "agent" and not turn.written:
            answers.append((time_ms or 0, turn_id))
        if turn.written or commits or patches:
            lead = _lead(sessions, transcript, index)
            act = Act(turn_id, turn.position, time_ms, turn.is_timed, turn.written, commits, lead)
            acts.append(replace(act, patches=True, read=turn.read) if patches else act)
    paths = {sessions.transcripts[key].path for key in session.transcripts}
    credits = _credits(namings, answers or [(act.time_ms or 0, act.turn) for act in acts])
    times = [act.time_ms or 0 for act in acts] or [credit.time_ms for credit in credits]
    span = (min(times), max(times)) if times and all(times) else (None, None)
    return ActiveChat(tuple(sorted(paths)), tuple(acts), span, credits)


def _credits(namings: set[Naming], answers: list[tuple[int, str]]) -> tuple[Credit, ...]:
    answers.sort(key=lambda answer: answer[0])
    credits = []
    for naming in namings if answers else ():
        time_ms = naming.time_ms or answers[-1][0]
        last = max(bisect.bisect(answers, time_ms, key=lambda answer: answer[0]) - 1, 0)
        signal = "note" if naming.is_note else "checkpoint"
        credits.append(Credit(naming.name, signal, time_ms, answers[last][1]))
    return tuple(sorted(credits, key=lambda credit: (credit.time_ms, credit.name)))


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
    seen = [(commit.sha, commit.detail, commit.counts) for commit in commits]
    inputs = (ANALYSER, chat.transcripts, acts, chat.credits, seen)
    return hashlib.sha256(msgspec.msgpack.encode(inputs)).hexdigest()[:16]
