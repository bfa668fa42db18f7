"""The commits that a chat could have led to, by file name and time."""

import contextlib
import itertools
from collections import Counter, defaultdict

from loregraph.daemon.analysers.links import (
    MARGIN_MS,
    ActiveChat,
    CandidateCommit,
)
from loregraph.daemon.batches import batched
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.worker import Worker
from loregraph.daemon.git.commits import made_here, read_each
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.observed import CommitSeen
from loregraph.projections.chats.edits import file_name

_BATCH = 500


class Candidates:
    """The commits from the oldest chat's time on, also those that count no more."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._commits: dict[str, CandidateCommit] = {}
        self._logged: dict[str, tuple[int, bool]] = {}
        """The position of each, and whether it counts."""
        self._by_id: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._by_day: dict[int, set[str]] = defaultdict(set)
        self._by_parent: dict[str, set[str]] = defaultdict(set)
        self._since_ms: int | None = None
        self._covered, self._content = 0, b""
        self.changed: list[CandidateCommit] = []
        """Those that came or went since the caller last cleared this."""

    def follow(self, since_ms: int, git: Git, worker: Worker) -> None:
        with self._ledger.reading():
            history, covered = self._ledger.state.history, self._ledger.state.position
            if (content := history.content.total) == self._content and since_ms == self._since_ms:
                return
            doubtful = history.changed_after(self._covered if since_ms == self._since_ms else 0)
            new = {
                commit.position: commit.counts
                for sha, commit in doubtful.items()
                if commit.time_ms >= since_ms - MARGIN_MS
                and self._logged.get(sha) != (commit.position, commit.counts)
            }
        # A run that fails halfway is followed by one that looks at all.
        self._since_ms = None
        for done, positions in enumerate(batched(list(new), _BATCH)):
            if done:
                worker.report(done * _BATCH, len(new))
            for position, record in self._ledger.log.at(positions).items():
                if isinstance(event := record.event(), CommitSeen):
                    self._logged[event.sha] = position, new[position]
                    self._put(CandidateCommit.of(event, counts=new[position]))
        # A branch may have come and gone while no daemon ran.
        with contextlib.suppress(GitFailed):
            made = made_here(git, since_ms - MARGIN_MS) - self._commits.keys()
            for event in read_each(git, {sha for sha in made if sha not in history.commits}):
                self._put(CandidateCommit.of(event, counts=False))
        self._since_ms, self._covered, self._content = since_ms, covered, content

    def bears_on(self, chat: ActiveChat) -> bool:
        """Whether one of `changed` may."""
        later = [commit for commit in self.changed if commit.may_follow(chat.span[0])]
        if not later or any(commit.is_in_reach(*chat.span) for commit in later):
            return bool(later)
        names = {*chat.names(), *map(file_name, chat.transcripts)}
        shas = self._named(names) | self._credited(chat)
        return any(commit.sha in shas for commit in later)

    def of(self, chat: ActiveChat) -> list[CandidateCommit]:
        """In the order of writing."""
        span, names = chat.span, chat.names() & self._by_name.keys()
        shared = Counter(sha for name in names for sha in self._by_name[name])
        found = {
            sha
            for sha, count in shared.items()
            if (commit := self._commits[sha]).is_in_reach(*span)
            or (commit.may_follow(span[0]) and _may_be_squash(commit, count, len(names)))
        }
        for time_ms in {act.time_ms for act in chat.acts if act.commits or act.patches}:
            found |= self._made_near(time_ms)
        # The log holds no paths of a merge, in which an edit may have settled a conflict.
        for day in {act.time_ms // DAY_MS for act in chat.acts if act.written and act.time_ms}:
            near = self._made_near(day * DAY_MS)
            found.update(sha for sha in near if self._commits[sha].is_local_merge)
        if found or shared:
            saving = self._named(set(map(file_name, chat.transcripts)))
            found.update(sha for sha in saving if self._commits[sha].may_follow(span[0]))
        commits = (self._commits[sha] for sha in found | self._credited(chat))
        return sorted(commits, key=lambda c: (c.authored_ms, c.committed_ms, c.sha))

    def descendants(self, first: str) -> set[str]:
        """The commit and those built on it."""
        found, stack = set(), [first]
        while stack:
            if (sha := stack.pop()) not in found:
                found.add(sha)
                stack += self._by_parent.get(sha, ())
        return found

    def _credited(self, chat: ActiveChat) -> set[str]:
        return {sha for credit in chat.credits for sha in self._by_id.get(credit.name, ())}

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
        ids = (self._by_id[name] for name in commit.names)
        return [*days, *parents, *ids, *(self._by_name[file_name(path)] for path in commit.paths)]

    def _put(self, commit: CandidateCommit) -> None:
        for index in self._indexes(former) if (former := self._commits.get(commit.sha)) else ():
            index.discard(commit.sha)
        self._commits[commit.sha] = commit
        self.changed.append(commit)
        for index in self._indexes(commit):
            index.add(commit.sha)


def _may_be_squash(commit: CandidateCommit, shared: int, of_chat: int) -> bool:
    """By how many files it shares with a chat. Any one would link all old chats anew each day."""
    return 2 * shared >= of_chat or (shared > 1 and 2 * shared >= len(commit.paths))
