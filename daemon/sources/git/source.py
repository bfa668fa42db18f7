"""Compares git's refs and checkouts with the log, and appends the difference."""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import msgspec

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git import tips
from loregraph.daemon.git.commits import count_commits, read_messages, revisions
from loregraph.daemon.git.partial import PartialClone
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.git.mailmap import Mailmap
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.log.drafts import REDACTED
from loregraph.events.replies import Problem
from loregraph.events.support.paths import Project
from loregraph.events.types.base import Event
from loregraph.events.types.observed import CheckoutChanged, CheckoutVanished, CommitSeen, RefMoved
from loregraph.projections.view import View

_BATCH_COMMITS = 2000
# Counting walks the history a second time, which only a long wait is worth.
_COUNT_AFTER_S = 2.0


class Moves(msgspec.Struct):
    """What changed among the tips, in the order that it may be folded around the new commits."""

    early: list[Event] = []
    """New tips. They go first, so that a first index answers as it proceeds."""
    late: list[Event] = []
    """Moved and deleted tips, which would let go of all history if they came before it."""
    targets: dict[str, str | None] = {}
    """The commits now pointed to, each with a local branch that ends there."""

    def add(self, event: Event, *, is_new: bool, target: str | None, branch: str | None) -> None:
        (self.early if is_new else self.late).append(event)
        if target is not None:
            self.targets[target] = self.targets.get(target) or branch


class GitSource(Source):
    name = "git"
    follows = (Folders,)
    watches = {
        "git": ("*/", "HEAD", "packed-refs", "shallow", "gitdir", "commondir"),
        "refs": ("*",),
        "tree": (".mailmap", ".git", ".git/"),
    }
    pace = Pace(rest_s=0.05)
    scans_at_start = True

    def __init__(self, worktrees: Worktrees, ledger: Ledger, scheduler: Scheduler) -> None:
        self.heads: object = None
        """A version of what is checked out. None until a scan has ended."""
        self._problems: list[Problem] = []
        self._worktrees, self._ledger, self._scheduler = worktrees, ledger, scheduler
        self._mailmap = Mailmap(ledger)
        self._partial = PartialClone(worktrees.common_dir)
        self._peeled: dict[str, str] = {}
        self._scanned: dict[str, object] = {}

    def has_scanned(self, project: Project) -> bool:
        return project.checkout in self._scanned

    def may_be_behind(self, project: Project) -> bool:
        return self._scanned.get(project.checkout) != tips.head_signature(project)

    def look(self, project: Project) -> None:
        if self.may_be_behind(project) and not self.worker.progress:
            self._scheduler.file_changed("git", "HEAD")

    def problems(self, checkout: str) -> Iterable[Problem]:
        return self._problems

    def scan(self) -> None:
        projects = self._worktrees.all()
        signatures = {project.checkout: tips.head_signature(project) for project in projects}
        git = Git(projects[0].root if projects else self._worktrees.common_dir)
        known = self._logged_tips()
        moves = Moves()
        problems = self._compare_checkouts(projects, moves) + self._compare_refs(git, moves)
        shallow = self._shallow_edge()
        unseen = [sha for sha in moves.targets if sha not in self._ledger.state.history.commits]
        self._record(git, unseen, known, shallow, moves)
        self._fill_gaps(git, shallow)
        if not self._scanned:
            self._unmask(git)
        if projects:
            self._mailmap.apply(projects[0])
        self._problems, self._scanned = problems + self._partial.problems(git), signatures
        state = self._ledger.state
        heads = {name: (c.present, c.head) for name, c in state.checkouts.items()}
        # A shallow clone's past can grow under the same heads.
        self.heads = (heads, state.history.content.total if state.history.partial else None)

    def _unmask(self, git: Git) -> None:
        """See those commits again in which an earlier release took ordinary text for a secret."""
        history, ledger = self._ledger.state.history, self._ledger
        if not (masked := sorted(sha for sha in history.masked if history.commits[sha].counts)):
            return
        messages = read_messages(git, masked)
        records = ledger.log.at(history.commits[sha].position for sha in messages).values()
        ledger.append(
            msgspec.structs.replace(seen, message=messages[seen.sha], previous=record.id)
            for record in records
            if isinstance(seen := record.event(), CommitSeen)
            if ledger.as_stored(messages[seen.sha]).count(REDACTED) < seen.message.count(REDACTED)
        )

    def _logged_tips(self) -> set[str]:
        """Without the tags that a logged child covers: git would load a tree for each."""
        state = self._ledger.state
        refs, commits = state.history.refs, state.history.commits
        tags = Counter(ref.target for name, ref in refs.items() if name.startswith("refs/tags/"))
        held = [ref.target for name, ref in refs.items() if not name.startswith("refs/tags/")]
        held += [checkout.head for checkout in state.checkouts.values()]
        held += [sha for sha, n in tags.items() if (c := commits.get(sha or "")) and c.holders == n]
        return {sha for sha in held if sha is not None and sha in commits}

    def _compare_refs(self, git: Git, moves: Moves) -> list[Problem]:
        history = self._ledger.state.history
        listed = tips.list_refs(git)
        unknown = {o for o in listed.values() if o not in history.commits and o not in self._peeled}
        # A checkout's new head is known to be a commit.
        peeled = {**self._peeled, **tips.peel(git, sorted(unknown - moves.targets.keys()))}
        targets = {name: peeled.get(target, target) for name, target in listed.items()}
        self._peeled = {o: to for o in listed.values() if (to := peeled.get(o)) and to != o}
        present = {
            name if name in history.refs else self._ledger.as_stored(name): target
            for name, target in targets.items()
        }
        for name in sorted(present.keys() | history.refs.keys()):
            former, target = history.refs.get(name), present.get(name)
            if target != (former.target if former else None):
                event = RefMoved(name, target, former.event_id if former else None)
                is_new = not (former and former.target)
                moves.add(event, is_new=is_new, target=target, branch=tips.branch_of(name))
        return [
            Problem(name, "This ref names a commit that git does not have; see `git fsck`.")
            for name, target in targets.items()
            if target is None and not name.startswith("refs/tags/")
        ]

    def _compare_checkouts(self, projects: list[Project], moves: Moves) -> list[Problem]:
        problems = []
        for project in projects:
            try:
                self._compare_checkout(project, moves)
            except GitFailed as error:
                if project is projects[0]:
                    raise
                problems.append(Problem(str(project.root), error.message))
        present = {self._ledger.as_stored(project.checkout) for project in projects}
        for name, checkout in self._ledger.state.checkouts.items():
            if checkout.present and name not in present:
                moves.late.append(CheckoutVanished(name, checkout.event_id))
        return problems

    def _compare_checkout(self, project: Project, moves: Moves) -> None:
        git, name = Git(project.root), self._ledger.as_stored(project.checkout)
        former, head = self._ledger.state.checkout(name), tips.read_head(git)
        branch = head.branch and self._ledger.as_stored(head.branch)
        if former.present and (former.head, former.branch) == (head.commit, branch):
            return
        files = self._changed_files(git, former.head, former.files, head.commit)
        event = CheckoutChanged(name, head.commit, branch, files, former.event_id or None)
        moves.add(event, is_new=former.head is None, target=head.commit, branch=branch)

    def _changed_files(
        self, git: Git, old: str | None, old_files: dict[str, str], new: str | None
    ) -> dict[str, str | None]:
        if old is not None and new is not None:
            try:
                return tips.diff_trees(git, old, new)
            except GitFailed:
                pass  # The old commit was rewritten and pruned; the log still has its files.
        files = tips.list_tree(git, new) if new else {}
        if old_files:
            files = {self._ledger.as_stored(path): blob for path, blob in files.items()}
        return {
            path: files.get(path)
            for path in files.keys() | old_files.keys()
            if files.get(path) != old_files.get(path)
        }

    def _shallow_edge(self) -> set[str]:
        try:
            return set((self._worktrees.common_dir / "shallow").read_text("ascii").split())
        except (OSError, UnicodeDecodeError):
            return set()

    def _fill_gaps(self, git: Git, shallow: set[str]) -> None:
        """Read what an interrupted scan left out, and commits whose shallowness has changed."""
        history = self._ledger.state.history
        tried: set[str] = set()
        while True:
            cut = {sha for sha, detail in history.partial.items() if detail == "cut"}
            changed = {sha for sha in cut ^ shallow if View(self._ledger.state).commit(sha)}
            if not (gaps := (history.missing.keys() | changed) - tried):
                return
            tried |= gaps
            self._record(git, sorted(gaps), set(), shallow, Moves())

    def _record(
        self, git: Git, wanted: list[str], known: set[str], shallow: set[str], moves: Moves
    ) -> None:
        span = revisions(wanted, known)
        branches = {sha: branch for sha, branch in moves.targets.items() if branch}
        commits = self._partial.commits(git, span, shallow, branches) if wanted else iter(())
        early, done, began = moves.early, 0, time.monotonic()
        with ThreadPoolExecutor(1) as counter:
            total = None
            while len(batch := list(itertools.islice(commits, _BATCH_COMMITS))) == _BATCH_COMMITS:
                if total is None and time.monotonic() - began > _COUNT_AFTER_S:
                    total = counter.submit(count_commits, git, span)
                counted = total and total.done() and not total.exception()
                self.worker.report(done, total.result() if total and counted else None)
                self._ledger.append([*early, *self._unseen(batch)])
                early, done = [], done + len(batch)
        self._ledger.append([*early, *self._unseen(batch), *moves.late])

    def _unseen(self, batch: list[CommitSeen]) -> Iterator[CommitSeen]:
        commits = self._ledger.state.history.commits
        for commit in batch:
            former = commits.get(commit.sha)
            if former is None:
                yield commit
            elif (former.detail == "cut") != (commit.detail == "cut"):
                previous = self._ledger.log.at([former.position])[former.position].id
                yield msgspec.structs.replace(commit, previous=previous)
