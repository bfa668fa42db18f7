"""Compares the files of knowledge within reach with the log, and appends the difference.

Within reach is what a checkout holds, what the default branch's tips do, and what the
organisation's stream says has reached that branch since.
"""

import posixpath
import threading
from collections.abc import Callable, Iterable, Iterator

import msgspec

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace, Worker
from loregraph.daemon.formats.intake import Intake
from loregraph.daemon.git import tips
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.default_branch import default_tips, published_tips, reviewed_branch
from loregraph.daemon.git.ignore_rules import is_tracked
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.knowledge.cckms_store import CckmsStore, Found, is_private
from loregraph.daemon.sources.knowledge.landing import Landing
from loregraph.daemon.sources.knowledge.leftovers import settle_leftovers
from loregraph.daemon.sources.knowledge.own import keep_orphans
from loregraph.daemon.sources.knowledge.places import OnDisk, Places, mark_of
from loregraph.daemon.sources.knowledge.ranks import Ranked, Ranks
from loregraph.daemon.sources.knowledge.written import Written, draft_name
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.log.redaction import Draft, draft
from loregraph.events.replies import Problem
from loregraph.events.support import limits
from loregraph.events.support.paths import CHANGES_FOLDER, Project
from loregraph.events.types.authored import ANALYSIS_ORIGIN, ChangesKept
from loregraph.events.types.base import Event
from loregraph.events.types.observed import ChangesHeard, ChangesMoved, ChangesRead
from loregraph.projections.knowledge.arrival import orphans

_BATCH_EVENTS = 2000


class Flaw(msgspec.Struct, frozen=True):
    messages: list[str]
    loses_records: bool
    """False for a conflict whose two sides were read whole."""


class Reach(msgspec.Struct):
    """The outcome of a scan."""

    on_disk: list[OnDisk] = []
    committed: set[str] = set()
    """The paths in any checkout's HEAD, or at the default branch."""
    at_default: set[str] = set()
    """Blobs."""
    default: list[str] = []
    """The default branch's tips."""
    drafted: dict[str, set[str]] = {}
    """By checkout, the batches that stand for an export that we wrote and git does not have."""
    reviewed: list[str] | None = None
    """Those that may be published, once they are asked for."""
    problems: list[Problem] = []
    cckms: Found = msgspec.field(default_factory=Found)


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

    def __init__(
        self,
        worktrees: Worktrees,
        ledger: Ledger,
        team: TeamSettings,
        written: Written,
        places: Places,
    ) -> None:
        self.lock = threading.RLock()
        """Held by whatever changes knowledge, from looking at it until its file is written."""
        self.places = places
        self.arrivals = 0
        """How many scans have changed the knowledge."""
        self.reach = Reach()
        self.has_scanned = False
        self.flaws: dict[str, Flaw] = {}
        self._worktrees, self._ledger, self._team, self._written = worktrees, ledger, team, written
        self._landing, self._cckms = Landing(), CckmsStore(self.places)
        self._heads: dict[str, tuple[object, str | None]] = {}
        self._tidied: set[str] = set()
        self._ranks = Ranks(self.places)

    def problems(self, checkout: str) -> Iterable[Problem]:
        return self.reach.problems

    def scan(self) -> None:
        with self.lock:
            changed = self._ledger.state.knowledge.changed
            if projects := self._worktrees.all():
                for project in projects:
                    if project.checkout not in self._tidied:
                        settle_leftovers(project, self._ledger.state.knowledge, self.places)
                        self._tidied.add(project.checkout)
                self._scan(projects, self.worker)
            self.arrivals += self._ledger.state.knowledge.changed != changed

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
            knowledge = self._ledger.state.knowledge
            intakes = _intakes((blob, *read(blob)) for blob in self._unread(ranks))
            self._take_in((found for found in intakes if not found[2].whole), worker)
            batches = knowledge.batches
            ranks = {b: rank for b, rank in ranks.items() if b in batches and not batches[b].whole}
            if ranks == knowledge.heard:
                return False
            moved = {
                blob: ranks.get(blob, 0) for blob, _ in ranks.items() ^ knowledge.heard.items()
            }
            self._ledger.append([ChangesHeard(moved, knowledge.heard_event_id)])
            return True

    def file_at(self, project: Project, path: str) -> OnDisk | None:
        """The file as we last read or wrote it, if it is still that."""
        mark = mark_of(project.root / path)
        if mark and (blob := self.places.announced(project.root / path, mark)):
            return OnDisk(project, path, blob, mark)
        found = [
            f for f in self.reach.on_disk if (f.path, f.mark, f.project) == (path, mark, project)
        ]
        batches = self._ledger.state.knowledge.batches
        is_read = (f for f in found if f.blob in batches or draft_name(f.blob) in batches)
        return next(is_read, None) or next(filter(self._is_our_view, found), None)

    def _scan(self, projects: list[Project], worker: Worker) -> None:
        git, batches = Git(projects[0].root), self._ledger.state.knowledge.batches
        reach = Reach()
        default = reach.default = default_tips(git, self._team.current().default_branch)
        at_default = {
            blob: path for tip in default for path, blob in self.places.in_commit(git, tip).items()
        }
        reach.committed = {*at_default.values(), *self._paths_in_heads(git, projects)}
        reach.at_default = set(at_default)
        reach.on_disk = self.places.on_disk(projects, reach.problems)
        heads = {
            p.checkout: c for p in projects if (c := self._heads.get(p.checkout, (0, None))[1])
        }
        theirs = [file for file in reach.on_disk if not self._is_our_view(file)]
        drafts = self._drafts(git, theirs, heads)
        theirs = [file for file in theirs if file not in drafts]
        paths = {**at_default, **{file.blob: file.path for file in theirs}}
        paths |= {blob: file.path for file, blob in drafts.items() if blob}

        self._take_in(_intakes(self._contents(git, paths, theirs, reach)), worker)
        self._take_in(self._without_findings(drafts), worker)
        paths |= {draft_name(file.blob): file.path for file in drafts}
        for file, blob in drafts.items():
            names = reach.drafted.setdefault(file.project.checkout, set())
            names |= {draft_name(file.blob), blob or ""}
        reach.cckms = self._cckms.find(projects, heads, default, reach.problems)
        versions = reach.cckms.versions
        unread = {name: versions[name] for name in self._unread(versions)}
        self._take_in(self._cckms.read(git, unread) if unread else (), worker)
        paths |= {name: version.path for name, version in versions.items()}
        paths = self._paths_heard(git, reach) | paths
        present = {blob for blob in paths if blob in batches}
        reverted: dict[str, str] = {}
        if any(batch.whole and (batch.held or name in present) for name, batch in batches.items()):
            reverted = self._landing.reverted(git, default)
            self._take_in(_intakes(self._contents(git, reverted, [], reach)), worker)
        trusted = {*at_default, *reach.cckms.at_default, *self._untracked_exports(theirs)}
        self._arrive(present, trusted, reverted.keys())
        if not self.has_scanned:
            self._keep_unpushed(git, at_default)
        left = self._released(git, sorted(set(heads.values())))
        self._depart(present, left, {version.path for version in versions.values()})

        self.flaws = {
            blob: flaw for blob, flaw in self.flaws.items() if blob in paths or blob in reverted
        }
        for blob, flaw in self.flaws.items():
            reach.problems += [
                Problem(paths[blob], text) for text in flaw.messages if blob in paths
            ]
        self.reach, self.has_scanned = reach, True

    def _drafts(
        self, git: Git, files: list[OnDisk], heads: dict[str, str]
    ) -> dict[OnDisk, str | None]:
        """The tracked exports that we wrote and nobody has committed, each with HEAD's version."""
        found = {}
        for file in files:
            if file.blob in self._written.blobs(file.project.checkout, draft_name(file.path)):
                head = heads.get(file.project.checkout)
                committed = self.places.in_commit(git, head).get(file.path) if head else None
                if committed != file.blob:
                    found[file] = committed
        return found

    def _without_findings(self, drafts: Iterable[OnDisk]) -> Iterator[tuple[str, str, Intake]]:
        """Or such a file would go on holding what was found in a commit that has been undone."""
        unread = [file for file in drafts if self._unread([draft_name(file.blob)])]
        for blob, path, intake in _intakes(self._read_from_disk(unread)):
            said = [edit for edit in intake.edits if edit.origin != ANALYSIS_ORIGIN]
            yield draft_name(blob), path, msgspec.structs.replace(intake, edits=said)

    def _released(self, git: Git, heads: list[str]) -> list[str]:
        """Our own changes that others have had, or that a commit took back."""
        batches = self._ledger.state.knowledge.batches
        if not (own := [name for name, batch in batches.items() if batch.own and not batch.whole]):
            return []
        published = published_tips(git, self._team.current().default_branch)
        gone = self._landing.landed(git, published) | self._landing.deleted(git, heads)
        return [name for name in own if f"{CHANGES_FOLDER}/{name}" in gone]

    def _keep_unpushed(self, git: Git, at_default: dict[str, str]) -> None:
        """A log of release 0.3 let go of an own change once the local default branch had it."""
        knowledge, origin = self._ledger.state.knowledge, self._ledger.origin()
        files = {
            path: batch.edits
            for blob, path in at_default.items()
            if (batch := knowledge.batches.get(blob)) and batch.edits and not batch.whole
            if posixpath.basename(path) not in knowledge.batches
            if (row := knowledge.edits[batch.edits[0]]).body and row.edit.origin == origin
        }
        if files:
            published = published_tips(git, self._team.current().default_branch)
            self._ledger.append(
                ChangesKept(posixpath.basename(path), files[path], request="unpushed")
                for path in sorted(files.keys() - self._landing.landed(git, published))
            )

    def _ranked(self, git: Git, reach: Reach) -> dict[str, Ranked] | None:
        if reach.reviewed is None:
            reach.reviewed = reviewed_branch(git, self._team.current().default_branch)[1]
        return self._ranks.at(git, reach.reviewed) if reach.reviewed else None

    def _paths_heard(self, git: Git, reach: Reach) -> dict[str, str]:
        """By blob. Where git knows as much as the stream does, git decides."""
        knowledge = self._ledger.state.knowledge
        ours = (self._ranked(git, reach) or {}) if knowledge.heard else {}
        return {
            blob: knowledge.batches[blob].path
            for blob, rank in knowledge.heard.items()
            if rank > ours.get(blob, Ranked()).rank and blob in knowledge.batches
        }

    def _paths_in_heads(self, git: Git, projects: list[Project]) -> Iterator[str]:
        for project in projects:
            mark = tips.head_signature(project)
            if self._heads.get(project.checkout, (None, None))[0] != mark:
                try:
                    self._heads[project.checkout] = (mark, tips.read_head(Git(project.root)).commit)
                except GitFailed:
                    continue  # The git source reports a checkout that is broken.
            if commit := self._heads.get(project.checkout, (None, None))[1]:
                yield from self.places.in_commit(git, commit)

    def _is_our_view(self, file: OnDisk) -> bool:
        """The ignored export only mirrors the log; reading it back would undo every revert."""
        return file.blob in self._written.blobs(file.project.checkout, file.path)

    def _unread(self, names: Iterable[str]) -> list[str]:
        """The versions that are not in the log, and flawed ones, which are read once a run."""
        batches = self._ledger.state.knowledge.batches
        return [n for n in names if n not in batches or (batches[n].flawed and n not in self.flaws)]

    def _contents(
        self, git: Git, paths: dict[str, str], on_disk: list[OnDisk], reach: Reach
    ) -> Iterator[tuple[str, str, bytes]]:
        unread = set(self._unread(paths))
        here = {file.blob: file for file in on_disk if file.blob in unread}
        yield from self._read_from_disk(here.values())
        unread -= here.keys()
        for blob, stored in read_blobs(git, sorted(unread), limits.IMPORT_BYTES):
            if isinstance(stored, bytes):
                yield blob, paths[blob], stored
            else:
                reach.problems.append(
                    Problem(paths[blob], "Skipped. git lacks it, or it is too large.")
                )

    def _read_from_disk(self, files: Iterable[OnDisk]) -> Iterator[tuple[str, str, bytes]]:
        for file in files:
            try:
                content = file.read()
            except OSError:
                continue
            # If it has changed again, so has its mark, and another scan is on its way.
            if self.places.blob_of(file.project, content) == file.blob:
                yield file.blob, file.path, content

    def _take_in(self, intakes: Iterable[tuple[str, str, Intake]], worker: Worker) -> None:
        events: list[Event | Draft] = []
        done = 0
        for blob, path, intake in intakes:
            if messages := intake.complaints():
                self.flaws[blob] = Flaw(messages, bool(intake.faults or intake.rejected))
            drafts = [draft(edit) for edit in intake.edits]
            ids = tuple(dict.fromkeys(drafted.id for drafted in drafts))
            events += [*drafts, ChangesRead(blob, path, ids, intake.whole, bool(messages))]
            while len(events) >= _BATCH_EVENTS:
                worker.report(done := done + _BATCH_EVENTS, None)
                self._ledger.append(events[:_BATCH_EVENTS])
                del events[:_BATCH_EVENTS]
        self._ledger.append(events)

    def _untracked_exports(self, files: list[OnDisk]) -> Iterator[str]:
        """They came with no branch, so leaving a branch is no reason to lose what they said."""
        batches = self._ledger.state.knowledge.batches
        for file in files:
            if (batch := batches.get(file.blob)) and batch.whole and not batch.trusted:
                listed = is_tracked(file.project, file.path)
                is_switching = (file.project.git_dir / "index.lock").exists()
                if not (listed or is_switching) and mark_of(file.location) == file.mark:
                    yield file.blob

    def _arrive(self, present: set[str], trusted: set[str], reverted: Iterable[str]) -> None:
        batches = self._ledger.state.knowledge.batches
        was_reverted = {name for name, batch in batches.items() if batch.reverted}
        is_reverted = {blob for blob in reverted if blob in batches}
        self._move(
            reached=[blob for blob in present if not batches[blob].held],
            trusted=[b for b in trusted & present if batches[b].whole and not batches[b].trusted],
            reverted=is_reverted - was_reverted,
            restored=was_reverted - is_reverted,
        )

    def _depart(self, present: set[str], landed: list[str], cckms_paths: set[str]) -> None:
        knowledge = self._ledger.state.knowledge
        batches = knowledge.batches
        gone = [name for name, b in batches.items() if b.held and not b.own and name not in present]
        # A CCKMS file gives way to its next version, but a deleted one takes nothing with it.
        is_read = {batches[name].path for name in present if batches[name].edits} & cckms_paths
        replaced = {name for name in gone if batches[name].path in is_read}
        gone = [name for name in gone if name in replaced or not is_private(name)]
        lasting = [name for name in gone if batches[name].trusted and name not in replaced]
        if lost := orphans(knowledge, gone, lasting):
            self._ledger.append(keep_orphans(lost))
        self._move(left=[*gone, *landed])

    def _move(self, **names: Iterable[str]) -> None:
        if lists := {field: tuple(sorted(found)) for field, found in names.items() if found}:
            previous = self._ledger.state.knowledge.moved_event_id
            self._ledger.append([ChangesMoved(**lists, previous=previous)])


def _intakes(contents: Iterable[tuple[str, str, bytes]]) -> Iterator[tuple[str, str, Intake]]:
    for blob, path, content in contents:
        # Imported here because pydantic takes longer to load than a restart does.
        from loregraph.daemon.formats.read import read_knowledge

        yield blob, path, read_knowledge(content)
