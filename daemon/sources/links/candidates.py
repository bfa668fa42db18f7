"""The commits that a chat could have led to, by file name and time."""

import itertools
from collections import defaultdict

import msgspec

from loregraph.daemon.ledger import Ledger
from loregraph.daemon.sources.links.chats import Chat
from loregraph.daemon.worker import Worker
from loregraph.events.observed import CommitSeen
from loregraph.projections.chat_edits import file_name

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
REACH_MS = 30 * DAY_MS
"""How long after an edit its commit may come: a squash waits for a review."""
ZONE_MS = 14 * HOUR_MS
"""A chat's time may be local, and not say so."""

_BATCH = 500


class Candidate(msgspec.Struct, frozen=True, gc=False):
    sha: str
    parents: tuple[str, ...]
    author: str
    authored_ms: int
    committed_ms: int
    subject: str
    paths: tuple[str, ...]
    detail: str

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    def is_in_reach(self, first_ms: int | None, last_ms: int | None) -> bool:
        """A rebase keeps the time of writing, and an amend moves only the other."""
        if first_ms is None or last_ms is None:
            return True
        return self.committed_ms >= first_ms - ZONE_MS and self.authored_ms <= last_ms + REACH_MS


class Candidates:
    """The commits that count, from the oldest chat's time on."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._commits: dict[str, Candidate] = {}
        self._positions: dict[str, int] = {}
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._by_day: dict[int, set[str]] = defaultdict(set)
        self.version: object = None

    def follow(self, since_ms: int, worker: Worker) -> None:
        with self._ledger.lock:
            history = self._ledger.state.history
            if (version := (history.content.total, since_ms)) == self.version:
                return
            wanted = {
                sha: commit.position
                for sha, commit in history.commits.items()
                if commit.holders and commit.time_ms >= since_ms - 2 * DAY_MS
            }
        for sha in [sha for sha, at in self._positions.items() if wanted.get(sha) != at]:
            del self._positions[sha]
            for index in self._indexes(self._commits.pop(sha)):
                index.discard(sha)
        new = [position for sha, position in wanted.items() if sha not in self._positions]
        for start in range(0, len(new), _BATCH):
            if start:
                worker.report(start, len(new))
            for position, record in self._ledger.log.at(new[start : start + _BATCH]).items():
                if isinstance(event := record.event(), CommitSeen):
                    self._add(event, position)
        self.version = version

    def of(self, chat: Chat) -> list[Candidate]:
        """In the order of writing."""
        times = [act.time_ms for act in chat.acts if act.time_ms is not None]
        span = (min(times), max(times)) if len(times) == len(chat.acts) else (None, None)
        found = {sha for sha in self._named(chat.names()) if self._commits[sha].is_in_reach(*span)}
        for time_ms in {act.time_ms for act in chat.acts if act.commits}:
            found |= self._made_near(time_ms)
        # The log holds no paths of a merge, in which an edit may have settled a conflict.
        for day in {act.time_ms // DAY_MS for act in chat.acts if act.written and act.time_ms}:
            near = self._made_near(day * DAY_MS)
            found.update(sha for sha in near if self._commits[sha].is_merge)
        if found:
            saving = self._named(set(map(file_name, chat.transcripts)))
            found.update(sha for sha in saving if self._commits[sha].is_in_reach(*span))
        commits = (self._commits[sha] for sha in found)
        return sorted(commits, key=lambda c: (c.authored_ms, c.committed_ms, c.sha))

    def descends(self, later: Candidate, earlier: Candidate) -> bool:
        seen, stack = set(), list(later.parents)
        while stack:
            if (sha := stack.pop()) == earlier.sha:
                return True
            commit = self._commits.get(sha)
            if sha not in seen and commit and commit.committed_ms >= earlier.committed_ms:
                seen.add(sha)
                stack += commit.parents
        return False

    def _named(self, names: set[str]) -> set[str]:
        return set(itertools.chain.from_iterable(self._by_name.get(name, ()) for name in names))

    def _made_near(self, time_ms: int | None) -> set[str]:
        """On that day, or one beside it."""
        if time_ms is None:
            return set(self._commits)
        day = time_ms // DAY_MS
        return set().union(*(self._by_day.get(near, ()) for near in (day - 1, day, day + 1)))

    def _indexes(self, commit: Candidate) -> list[set[str]]:
        days = (self._by_day[ms // DAY_MS] for ms in (commit.authored_ms, commit.committed_ms))
        return [*days, *(self._by_name[file_name(path)] for path in commit.paths)]

    def _add(self, event: CommitSeen, position: int) -> None:
        paths = tuple(change.path for change in event.changes)
        times, subject = (event.authored_ms, event.committed_ms), event.message.partition("\n")[0]
        self._positions[event.sha] = position
        self._commits[event.sha] = Candidate(
            event.sha, event.parents, event.author, *times, subject, paths, event.detail
        )
        for index in self._indexes(self._commits[event.sha]):
            index.add(event.sha)
