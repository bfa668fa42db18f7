"""The commits that a chat could have led to, by file name and time."""

import itertools
from collections import defaultdict

from loregraph.daemon.analysers.links import (
    MARGIN_MS,
    REACH_MS,
    ActiveChat,
    CandidateCommit,
)
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.worker import Worker
from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.observed import CommitSeen
from loregraph.projections.chats.edits import file_name

_BATCH = 500


class Candidates:
    """The commits that count, from the oldest chat's time on."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._commits: dict[str, CandidateCommit] = {}
        self._positions: dict[str, int] = {}
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._by_day: dict[int, set[str]] = defaultdict(set)
        self._by_parent: dict[str, set[str]] = defaultdict(set)
        self._since_ms: int | None = None
        self._covered, self._content = 0, b""
        self.changed: list[CandidateCommit] = []
        """Those that came or went since the caller last cleared this."""

    def follow(self, since_ms: int, worker: Worker) -> None:
        with self._ledger.reading():
            history, covered = self._ledger.state.history, self._ledger.state.position
            if (content := history.content.total) == self._content and since_ms == self._since_ms:
                return
            doubtful = history.changed_after(self._covered if since_ms == self._since_ms else 0)
            wanted = {
                sha: commit.position
                for sha, commit in doubtful.items()
                if commit.holders and commit.time_ms >= since_ms - MARGIN_MS
            }
            held = self._positions
            gone = [sha for sha in doubtful if sha in held and held[sha] != wanted.get(sha)]
        # A run that fails halfway is followed by one that looks at all.
        self._since_ms = None
        for sha in gone:
            del self._positions[sha]
            self.changed.append(commit := self._commits.pop(sha))
            for index in self._indexes(commit):
                index.discard(sha)
        new = [position for sha, position in wanted.items() if sha not in self._positions]
        for start in range(0, len(new), _BATCH):
            if start:
                worker.report(start, len(new))
            for position, record in self._ledger.log.at(new[start : start + _BATCH]).items():
                if isinstance(event := record.event(), CommitSeen):
                    self._add(event, position)
        self._since_ms, self._covered, self._content = since_ms, covered, content

    def of(self, chat: ActiveChat) -> list[CandidateCommit]:
        """In the order of writing."""
        span = chat.span
        found = {sha for sha in self._named(chat.names()) if self._commits[sha].is_in_reach(*span)}
        for time_ms in {act.time_ms for act in chat.acts if act.commits}:
            found |= self._made_near(time_ms)
        # The log holds no paths of a merge, in which an edit may have settled a conflict.
        for day in {act.time_ms // DAY_MS for act in chat.acts if act.written and act.time_ms}:
            near = self._made_near(day * DAY_MS)
            found.update(sha for sha in near if self._commits[sha].is_local_merge)
        if found:
            saving = self._named(set(map(file_name, chat.transcripts)))
            found.update(sha for sha in saving if self._commits[sha].is_in_reach(*span))
        commits = (self._commits[sha] for sha in found)
        return sorted(commits, key=lambda c: (c.authored_ms, c.committed_ms, c.sha))

    def descendants(self, first: str) -> set[str]:
        """The commit and those built on it, as far as an edit before it could reach."""
        found, stack = set(), [first]
        last_ms = self._commits[first].committed_ms + REACH_MS + DAY_MS
        while stack:
            if (sha := stack.pop()) not in found and self._commits[sha].authored_ms <= last_ms:
                found.add(sha)
                stack += self._by_parent.get(sha, ())
        return found

    def _named(self, names: set[str]) -> set[str]:
        return set(itertools.chain.from_iterable(self._by_name.get(name, ()) for name in names))

    def _made_near(self, time_ms: int | None) -> set[str]:
        """On that day, or one beside it."""
        if time_ms is None:
            return set(self._commits)
        day = time_ms // DAY_MS
        return set().union(*(self._by_day.get(near, ()) for near in (day - 1, day, day + 1)))

    def _indexes(self, commit: CandidateCommit) -> list[set[str]]:
        days = (self._by_day[ms // DAY_MS] for ms in (commit.authored_ms, commit.committed_ms))
        parents = (self._by_parent[parent] for parent in commit.parents)
        return [*days, *parents, *(self._by_name[file_name(path)] for path in commit.paths)]

    def _add(self, event: CommitSeen, position: int) -> None:
        self._positions[event.sha] = position
        self._commits[event.sha] = commit = CandidateCommit.of(event)
        self.changed.append(commit)
        for index in self._indexes(commit):
            index.add(event.sha)
