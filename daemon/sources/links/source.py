"""Compares each chat's links with what they were worked out from, and appends the difference."""

import functools
import hashlib
import time

import msgspec
from msgspec.structs import replace

from loregraph.daemon.analysers.links import ANALYSER, Matcher
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.links.candidates import Candidate, Candidates
from loregraph.daemon.sources.links.chats import Chat, chat_of
from loregraph.daemon.sources.links.diffs import Diffs
from loregraph.events.types.links import ChatLinks, ChatsLinked, Link
from loregraph.events.types.observed import TurnSeen

_LONG_WORK_S = 0.25
_BATCH_LINKS = 500


class _Known(msgspec.Struct):
    version: object
    chat: Chat
    is_linked: bool = False


class LinkSource(Source):
    name = "links"
    follows = (GitSource, TranscriptSource)
    pace = Pace(settle_s=0.1, rest_s=0.5)
    gives_way = True

    def __init__(self, worktrees: Worktrees, ledger: Ledger) -> None:
        self._worktrees, self._ledger = worktrees, ledger
        self._known: dict[str, _Known] = {}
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
                        former = _Known(version, chat_of(state, session))
                    known[session.id] = former
            self._give_way(done, len(families))
        self._known = known

    def _link(self, sessions: list[str]) -> None:
        diffs = Diffs()
        batch: list[ChatLinks] = []
        for done, session in enumerate(sessions):
            chat = self._known[session].chat
            commits = self._candidates.of(chat)
            inputs = _hash(chat, commits) if commits else ""
            logged = self._ledger.state.links.chats.get(session)
            if inputs != (logged.hash if logged else ""):
                world = _World(self._git(), diffs, self._candidates, commits)
                matcher = Matcher(chat, list(map(world.with_paths, commits)), world)
                links = matcher.links(functools.partial(self._turn, done, len(sessions)))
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

    def _git(self) -> Git:
        return Git(self._worktrees.asking(None).root)

    def _turn(self, done: int, total: int, position: int) -> TurnSeen:
        self._give_way(done, total)
        event = self._ledger.log.event_at(position)
        assert isinstance(event, TurnSeen)
        return event

    def _difference(self, session: str, inputs: str, links: set[Link]) -> ChatLinks:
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


class _World(msgspec.Struct):
    git: Git
    diffs: Diffs
    candidates: Candidates
    commits: list[Candidate]

    def added(self, commit: Candidate, path: str) -> str | None:
        upcoming = (c.sha for c in self.commits if c.authored_ms >= commit.authored_ms)
        return self.diffs.of(self.git, commit.sha, upcoming).get(path)

    def with_paths(self, commit: Candidate) -> Candidate:
        if not commit.is_local_merge:
            return commit
        return replace(commit, paths=self.diffs.merged_paths(self.git, commit.sha))

    def descendants(self, sha: str) -> set[str]:
        return self.candidates.descendants(sha)


def _hash(chat: Chat, commits: list[Candidate]) -> str:
    acts = [(act.turn, act.time_ms, act.lead) for act in chat.acts]
    inputs = (ANALYSER, chat.transcripts, acts, [(c.sha, c.detail) for c in commits])
    return hashlib.sha256(msgspec.msgpack.encode(inputs)).hexdigest()[:16]
