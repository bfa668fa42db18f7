"""Compares the files of knowledge within reach with the log, and appends the difference.

Within reach is what a checkout holds, what the default branch's tips do, and what the
organisation's stream says has reached that branch since.
"""

import contextlib
import posixpath
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import msgspec

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace, Worker
from loregraph.daemon.formats.file_edits import FileEdits
from loregraph.daemon.git import tips
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.default_branch import published_tips, reviewed_branch
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.git.working_tree import is_tracked
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.knowledge.cckms_store import is_private
from loregraph.daemon.sources.knowledge.change_history import ChangeHistory
from loregraph.daemon.sources.knowledge.files import (
    KnowledgeFiles,
    OnDisk,
    Version,
    mark_of,
    read_ours,
)
from loregraph.daemon.sources.knowledge.leftovers import settle_leftovers
from loregraph.daemon.sources.knowledge.own_changes import keep_orphans
from loregraph.daemon.sources.knowledge.own_exports import OwnExports, draft_name
from loregraph.daemon.sources.knowledge.ranks import Ranked, Ranks
from loregraph.daemon.sources.knowledge.reach import FilesInReach, find_reach
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.log.drafts import Draft, draft
from loregraph.events.replies import Problem
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import CCKMS_FOLDER, CHANGES_FOLDER, Project
from loregraph.events.types.authored import ChangesKept
from loregraph.events.types.base import Event
from loregraph.events.types.observed import ChangesHeard, ChangesMoved, ChangesRead
from loregraph.projections.knowledge.arrival import orphans

_BATCH_EVENTS = 2000


class Flaw(msgspec.Struct, frozen=True):
    messages: list[str]
    loses_records: bool
    """False for a conflict whose two sides were read whole."""


@dataclass
class KnowledgeSource(Source):
    name = "knowledge"
    follows = (Folders,)
    watches = {
        "git": ("HEAD", "packed-refs"),
        "refs": ("*",),
        "tree": ("shared-memory*",),
        "data": ("*",),
    }
    pace = Pace(settle_s=0.03, rest_s=0.2)

    worktrees: Worktrees
    ledger: Ledger
    team: TeamSettings
    own_exports: OwnExports
    places: KnowledgeFiles

    def __post_init__(self) -> None:
        self.lock = threading.RLock()
        """Held by whatever changes knowledge, from looking at it until its file is written."""
        self.arrivals = 0
        """How many scans have changed the knowledge."""
        self.reach = FilesInReach()
        self.has_scanned = False
        self.flaws: dict[str, Flaw] = {}
        self._history, self._ranks = ChangeHistory(), Ranks()
        self._heads: dict[str, tuple[object, str | None]] = {}
        self._tidied: set[str] = set()

    def problems(self, checkout: str) -> Iterable[Problem]:
        return self.reach.problems

    def scan(self) -> None:
        with self.lock:
            changed = self.ledger.state.knowledge.changed
            if projects := self.worktrees.all():
                self._scan(projects)
            self.arrivals += self.ledger.state.knowledge.changed != changed

    def await_writer(self) -> None:
        """For work that an import under way would only make us do again and again."""
        with self.lock:
            return

    def ranks(self, git: Git) -> dict[str, Ranked] | None:
        """As of the last scan. None unless the default branch is known for sure."""
        with self.lock:
            return self._ranked(git, self.reach)

    def hear(
        self, ranks: dict[str, int], read: Callable[[str], tuple[str, bytes]], worker: Worker
    ) -> bool:
        """Log the change files that the stream holds. True if a scan must now weigh them.

        `read` gives a blob's path and content.
        """
        with self.lock:
            knowledge = self.ledger.state.knowledge
            unread = ((blob, *read(blob)) for blob in self._unread(ranks))
            files = ((blob, path, read_ours(content)) for blob, path, content in unread)
            self._log((found for found in files if not found[2].whole), worker)
            batches = knowledge.batches
            ranks = {b: rank for b, rank in ranks.items() if b in batches and not batches[b].whole}
            if ranks == knowledge.heard:
                return False
            moved = {b: ranks.get(b, 0) for b, _ in ranks.items() ^ knowledge.heard.items()}
            self.ledger.append([ChangesHeard(moved, knowledge.heard_event_id)])
            return True

    def file_at(self, project: Project, path: str) -> OnDisk | None:
        """The file as we last read or wrote it, if it is still that."""
        mark = mark_of(project.root / path)
        if mark and (blob := self.places.announced(project.root / path, mark)):
            return OnDisk(project, path, blob, mark)
        wanted, batches = (path, mark, project), self.ledger.state.knowledge.batches
        file = next((f for f in self.reach.on_disk if (f.path, f.mark, f.project) == wanted), None)
        is_read = file and (file.blob in batches or draft_name(file.blob) in batches)
        return file if file and (is_read or self.own_exports.is_view(file)) else None

    def _scan(self, projects: list[Project]) -> None:
        git, knowledge = Git(projects[0].root), self.ledger.state.knowledge
        for project in projects:
            if project.checkout not in self._tidied:
                settle_leftovers(project, knowledge, self.places)
                self._tidied.add(project.checkout)
        heads = {p.checkout: commit for p in projects if (commit := self._head_of(p))}
        default = self.team.default_tips(git)
        reach = find_reach(projects, heads, default, self.places, self.own_exports)
        self._log(self._read(git, reach.versions, reach.problems), self.worker)
        paths = self._paths_heard(git, reach) | {n: v.path for n, v in reach.versions.items()}
        present = paths.keys() & knowledge.batches.keys()
        reverted: dict[str, Version] = {}
        if any(b.whole and (b.held or name in present) for name, b in knowledge.batches.items()):
            reverted = self._history.reverted(git, default)
            self._log(self._read(git, reverted, reach.problems), self.worker)
        self._arrive(present, reach.at_default.union(self._untracked_exports(reach)), reverted)
        self.own_exports.upgrade_once(lambda: self._keep_unpushed(git, reach))
        self._depart(present, self._released(git, sorted(set(heads.values()))))
        self.flaws = {n: flaw for n, flaw in self.flaws.items() if n in paths or n in reverted}
        for name, flaw in self.flaws.items():
            reach.problems += [Problem(paths[name], m) for m in flaw.messages if name in paths]
        self.reach, self.has_scanned = reach, True

    def _released(self, git: Git, heads: list[str]) -> list[str]:
        """Our own changes that others have had, or that a commit took back."""
        batches = self.ledger.state.knowledge.batches
        if not (own := [name for name, batch in batches.items() if batch.own and not batch.whole]):
            return []
        gone = self._published(git) | self._history.deleted(git, heads)
        return [name for name in own if f"{CHANGES_FOLDER}/{name}" in gone]

    def _published(self, git: Git) -> set[str]:
        return self._history.landed(git, published_tips(git, self.team.current().default_branch))

    def _keep_unpushed(self, git: Git, reach: FilesInReach) -> None:
        """A log of release 0.3 let go of an own change once the local default branch had it."""
        knowledge, origin = self.ledger.state.knowledge, self.ledger.origin()
        files = {
            batch.path: batch.edits
            for batch in map(knowledge.batches.get, reach.at_default)
            if batch and batch.edits and not batch.whole
            if posixpath.basename(batch.path) not in knowledge.batches
            if (row := knowledge.edits[batch.edits[0]]).body and row.edit.origin == origin
        }
        self.ledger.append(
            ChangesKept(posixpath.basename(path), files[path], request="unpushed")
            for path in (sorted(files.keys() - self._published(git)) if files else ())
        )

    def _ranked(self, git: Git, reach: FilesInReach) -> dict[str, Ranked] | None:
        if reach.reviewed is None:
            reach.reviewed = reviewed_branch(git, self.team.current().default_branch)[1]
        root = self.worktrees.main().root
        return self._ranks.at(root, reach.reviewed) if reach.reviewed else None

    def _paths_heard(self, git: Git, reach: FilesInReach) -> dict[str, str]:
        """By blob. Where git knows as much as the stream does, git decides."""
        knowledge = self.ledger.state.knowledge
        ours = (self._ranked(git, reach) or {}) if knowledge.heard else {}
        return {
            blob: knowledge.batches[blob].path
            for blob, rank in knowledge.heard.items()
            if rank > ours.get(blob, Ranked()).rank and blob in knowledge.batches
        }

    def _head_of(self, project: Project) -> str | None:
        mark = tips.head_signature(project)
        if self._heads.get(project.checkout, (None, None))[0] != mark:
            # The git source reports a checkout that is broken.
            with contextlib.suppress(GitFailed):
                self._heads[project.checkout] = (mark, tips.read_head(Git(project.root)).commit)
        return self._heads.get(project.checkout, (None, None))[1]

    def _unread(self, names: Iterable[str]) -> list[str]:
        """The versions that are not in the log, and flawed ones, which are read once a run."""
        batches = self.ledger.state.knowledge.batches
        return [n for n in names if n not in batches or (batches[n].flawed and n not in self.flaws)]

    def _read(
        self, git: Git, versions: dict[str, Version], problems: list[Problem]
    ) -> Iterator[tuple[str, str, FileEdits]]:
        """The name, path and edits of each version that is unread."""
        stored = {}
        for name in self._unread(versions):
            if (file := versions[name].file) is None:
                stored[name] = versions[name]
                continue
            try:
                content = file.read()
            except (OSError, LoregraphError):
                continue
            # If it has changed again, so has its mark, and another scan is on its way.
            if self.places.blob_of(file.project, content) == file.blob:
                yield name, file.path, versions[name].parse(content)
        blobs = read_blobs(git, [version.blob for version in stored.values()], limits.IMPORT_BYTES)
        for (name, version), (_, raw) in zip(stored.items(), blobs, strict=True):
            if isinstance(raw, bytes):
                yield name, version.path, version.parse(raw)
            else:
                problems.append(Problem(version.path, "Skipped. git lacks it, or it is too large."))

    def _log(self, files: Iterable[tuple[str, str, FileEdits]], worker: Worker) -> None:
        events: list[Event | Draft] = []
        done = 0
        for name, path, file in files:
            if messages := file.complaints():
                self.flaws[name] = Flaw(messages, bool(file.faults or file.rejected))
            drafts = [draft(edit) for edit in file.edits]
            ids = tuple(dict.fromkeys(drafted.id for drafted in drafts))
            events += [*drafts, ChangesRead(name, path, ids, file.whole, bool(messages))]
            while len(events) >= _BATCH_EVENTS:
                worker.report(done := done + _BATCH_EVENTS, None)
                self.ledger.append(events[:_BATCH_EVENTS])
                del events[:_BATCH_EVENTS]
        self.ledger.append(events)

    def _untracked_exports(self, reach: FilesInReach) -> Iterator[str]:
        """They came with no branch, so leaving a branch is no reason to lose what they said."""
        batches = self.ledger.state.knowledge.batches
        for file in reach.theirs:
            if (batch := batches.get(file.blob)) and batch.whole and not batch.trusted:
                listed = is_tracked(file.project, file.path)
                is_switching = (file.project.git_dir / "index.lock").exists()
                if not (listed or is_switching) and mark_of(file.location) == file.mark:
                    yield file.blob

    def _arrive(self, present: set[str], trusted: set[str], reverted: Iterable[str]) -> None:
        batches = self.ledger.state.knowledge.batches
        was_reverted = {name for name, batch in batches.items() if batch.reverted}
        is_reverted = {blob for blob in reverted if blob in batches}
        self._move(
            reached=[blob for blob in present if not batches[blob].held],
            trusted=[b for b in trusted & present if batches[b].whole and not batches[b].trusted],
            reverted=is_reverted - was_reverted,
            restored=was_reverted - is_reverted,
        )

    def _depart(self, present: set[str], landed: list[str]) -> None:
        knowledge = self.ledger.state.knowledge
        batches = knowledge.batches
        gone = [name for name, b in batches.items() if b.held and not b.own and name not in present]
        # A CCKMS file gives way to its next version, but a deleted one takes nothing with it.
        read = {batches[name].path for name in present if batches[name].edits}
        stored = (name for name in gone if batches[name].path.startswith(f"{CCKMS_FOLDER}/"))
        replaced = {name for name in stored if batches[name].path in read}
        gone = [name for name in gone if name in replaced or not is_private(name)]
        lasting = [name for name in gone if batches[name].trusted and name not in replaced]
        if lost := orphans(knowledge, gone, lasting):
            self.ledger.append(keep_orphans(lost))
        self._move(left=[*gone, *landed])

    def _move(self, **names: Iterable[str]) -> None:
        if lists := {field: tuple(sorted(found)) for field, found in names.items() if found}:
            previous = self.ledger.state.knowledge.moved_event_id
            self.ledger.append([ChangesMoved(**lists, previous=previous)])
