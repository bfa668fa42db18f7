"""Ties sources, ledger and index together, and knows how far behind the world they are."""

import contextlib
import gc
import time
from collections.abc import Callable, Iterator

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.jobs import LiveRun
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.worker import Worker
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.org.member import Member
from loregraph.daemon.scrubbing import discard_caches, rewrite_files
from loregraph.daemon.settings import TeamSettings, load_settings
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.code.foreign import ForeignSource
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.git.edits import Edits
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.knowledge.baselines import Baselines
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.sources.lessons import LessonSource
from loregraph.daemon.sources.links.source import LinkSource
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.replies import Freshness, Problem, Progress
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project, personal_settings_path
from loregraph.projections.queries.caveats import history_caveats, unread_events

_QUERY_PATIENCE_S = 2.0
_WRITE_PATIENCE_S = 10.0
_POLL_S = 0.5
# A timer is at least this many times its scan's cost, which bounds the idle share of a core.
_RESCAN_COST_RATIO = 2000
_POLL_COST_RATIO = 20
_SNAPSHOT_EVENTS = 1000
_SNAPSHOT_DELAY_S = 2.0
_UPKEEP_DELAY_S = 0.5
_STOP_PATIENCE_S = 10.0
_DERIVED = ("code", "links", "lessons")
# Each stage needs what those before it found.
_STAGES = (
    ("folders",),
    ("git", "transcripts", "knowledge", "edits"),
    (*_DERIVED, "findings"),
    ("index",),
)


class Engine:
    def __init__(self, project: Project) -> None:
        self.store = project.store
        self.settings, self._settings_problems = load_settings()
        self.ledger = Ledger(self.store)
        self.worktrees = Worktrees(project)
        self.folders = Folders(
            self.worktrees,
            lambda topic: self.workers[topic].request(),
            self.store.lock,
            poll=self.settings.watch == "poll",
        )
        self.team = TeamSettings(self.worktrees)
        self.git = GitSource(self.worktrees, self.ledger)
        self.transcripts = TranscriptSource(
            lambda: self.folders.histories,
            self.ledger,
            self.settings.agent_transcripts,
            self.worktrees.all,
            self.team,
        )
        self.folders.agent_folders = self.transcripts.agent_folders
        self.edits = Edits(self.worktrees)
        self.sharing = Sharing(self.store, self.worktrees, self.ledger, self.team)
        self.indexer = Indexer(self.store, self.ledger)
        self.code = CodeSource(
            *(self.worktrees, self.ledger, self.indexer, self.edits, self.team),
            self.sharing.source.places.blob_of,
        )
        self.foreign = ForeignSource(self.worktrees, self.ledger)
        self._baselines = Baselines(self.ledger, self.code)
        self.links, self.lessons = (
            LinkSource(self.worktrees, self.ledger),
            LessonSource(self.ledger),
        )
        self.embedder = Embedder(
            self.store, self.ledger, self.indexer, self.settings, lambda: bool(self.progress())
        )
        self.live_run = LiveRun()
        self._sources_seen: object = None
        self.indexer.on_discard = self._read_code_again
        self._heads: object = None
        timer = self._rescan_interval_s
        # Each one may give work to those after it, so waiting goes in this order.
        ordered = (
            Worker("folders", self.folders.scan, timer, settle_s=0.03, rest_s=0.2),
            Worker("git", self._scan_git, timer, rest_s=0.05),
            Worker("transcripts", self.transcripts.scan, timer, settle_s=0.03, rest_s=0.3),
            Worker("knowledge", self._scan_knowledge, timer, settle_s=0.03, rest_s=0.2),
            Worker("edits", self._scan_edits, timer, settle_s=0.05, rest_s=0.5),
            Worker("code", self._scan_code, timer, settle_s=0),
            Worker("links", self._after_sources(self.links.scan), timer, settle_s=0.1, rest_s=0.5),
            Worker(
                "lessons", self._after_sources(self.lessons.scan), timer, settle_s=0.1, rest_s=1
            ),
            Worker("findings", self._withdraw, timer, settle_s=0.1, rest_s=0.5),
            Worker("index", self._index, timer, settle_s=0),
            Worker("export", self.sharing.exporter.keep_current, timer, settle_s=0.3, rest_s=1.0),
        )
        self.workers: dict[str, Worker] = {worker.name: worker for worker in ordered}
        self._snapshots = Worker("snapshot", self._snapshot_when_idle, lambda _: 600)
        self._upkeep = Worker("upkeep", self._tend_when_idle, lambda _: 3600)
        self.org = Member(
            self.worktrees, self.ledger, self.sharing.source, self.workers["knowledge"]
        )
        self._scrubbing = Worker("scrubbing", self._scrub, lambda _: 3600)
        self._all_workers = (*ordered, self._snapshots, self._upkeep, self.org.worker)
        self._knowledge_changed = self.ledger.state.knowledge.changed
        self.ledger.on_append.append(self._after_append)
        # The first walk of the folders sets off the other sources.
        for name in ("folders", "git", "index"):
            self.workers[name].request()

    def start(self) -> None:
        if self.ledger.may_have_leftovers:
            discard_caches(self)
            self._scrubbing.request()
            self._scrubbing.start()
        for late in (self._snapshots, self.workers["links"], self.workers["lessons"]):
            late.run_within(_SNAPSHOT_DELAY_S)
        for worker in (*self._all_workers, self.embedder.worker):
            worker.start()

    def interrupt(self) -> None:
        """Have all work end at its next batch."""
        for worker in (*self._all_workers, self._scrubbing):
            worker.stop()
        self.embedder.interrupt()

    def close(self) -> None:
        self.interrupt()
        self.org.close()
        for worker in (*self._all_workers, self.embedder.worker, self._scrubbing):
            worker.join(_STOP_PATIENCE_S)
        self.folders.close()
        self.code.library.close()
        with contextlib.suppress(LoregraphError):
            self.code.save()
        if self.workers["export"].pending:
            with contextlib.suppress(OSError, LoregraphError):
                self.sharing.exporter.keep_current()
        if self.ledger.unsaved_events:
            with contextlib.suppress(OSError):
                self.ledger.save_snapshot()
        self.indexer.close()
        self.ledger.close()

    def settle(self, project: Project) -> None:
        """Let a query see what happened before it, unless that is long work."""
        self._collect_hints(project)
        deadline = time.monotonic() + _QUERY_PATIENCE_S
        for name, worker in self.workers.items():
            # In a first index even short work queues behind the long.
            is_first_index = not self.code.workspaces and self.progress()
            if name != "export" and not (is_first_index and name in _DERIVED):
                worker.wait_briefly(deadline)

    def settle_knowledge(self, project: Project) -> None:
        """Let a write see what was pulled before it, so that its stamp beats that."""
        self._collect_hints(project)
        deadline = time.monotonic() + _WRITE_PATIENCE_S
        self.workers["folders"].wait_briefly(deadline)
        if not self.ledger.state.position:
            self.workers["git"].wait_briefly(deadline)
        if self.folders.polling_because:
            self.workers["knowledge"].request()
        self.workers["knowledge"].wait_briefly(deadline, also_long_work=True)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """No worker runs inside this, and no knowledge changes."""
        with contextlib.ExitStack() as held:
            for worker in self._all_workers:
                held.enter_context(worker.running)
            held.enter_context(self.sharing.source.lock)
            yield

    def failures(self) -> list[str]:
        """The sources that cannot keep up, and why."""
        workers = (*self._all_workers, self.embedder.worker, self._scrubbing)
        found = [f"{w.name}: {error.message}" for w in workers if (error := w.error)]
        return [self.ledger.as_stored(text) for text in (*found, self.ledger.damage) if text]

    def catch_up(self) -> None:
        """Compare all of the world with the log, however long that takes."""
        if self.ledger.may_have_leftovers:
            self._scrubbing.run_to_end()
        for stage in _STAGES:
            tickets = {name: self.workers[name].demand() for name in stage}
            for name, ticket in tickets.items():
                self.workers[name].wait_to_end(ticket)

    def freshness(self, project: Project) -> Freshness:
        edits = self.edits.paths.get(project.checkout)
        if self.workers["git"].progress is not None:
            return "stale"
        if not self.git.has_scanned(project):
            return "unknown"
        if self.git.may_be_behind(project):
            return "stale"
        if edits is None:
            return "unknown"
        return "dirty" if edits else "fresh"

    def pending(self) -> dict[str, int]:
        work = {name: worker.pending for name, worker in self.workers.items()}
        work["embeddings"] = self.embedder.pending
        return {name: left for name, left in work.items() if left}

    def progress(self) -> dict[str, Progress]:
        return {name: made for name, worker in self.workers.items() if (made := worker.progress)}

    def problems(self, checkout: str = "") -> list[Problem]:
        common, log = str(self.worktrees.common_dir), str(self.store.log)
        with self.ledger.lock:
            found = [Problem(common, text) for text in history_caveats(self.ledger.state)]
            found += [Problem(log, text) for text in unread_events(self.ledger.state)]
        found += [Problem(common, text) for text in self.failures()]
        if (why := self.folders.polling_because) and self.settings.watch != "poll":
            advice = "Raise the fs.inotify limits with sysctl, then restart the daemon."
            found.append(Problem(common, f"Polling for changes: {why}. {advice}"))
        found += [*self._settings_problems, *self.git.problems, *self.transcripts.problems]
        found += [Problem(str(personal_settings_path()), text) for text in self.org.problems()]
        found += [*self.team.problems, *self.sharing.problems()]
        with self.ledger.lock:
            found += [*self.foreign.problems(checkout), *self.code.problems(checkout)]
        mask = self.ledger.as_stored
        return [
            Problem(mask(problem.path), mask(problem.message), problem.notice) for problem in found
        ]

    def _collect_hints(self, project: Project) -> None:
        # Only commits change a served mirror, and the look at HEAD finds those.
        if not self.org.is_served:
            self.folders.flush()
        if self.git.may_be_behind(project) and not self.workers["git"].progress:
            for name in ("git", "knowledge", "edits"):
                self.workers[name].request()

    def _scan_git(self, worker: Worker) -> None:
        self.git.scan(worker)
        if self.transcripts.note_branches():
            self.workers["transcripts"].request()
        state = self.ledger.state
        heads = {name: (c.present, c.head) for name, c in state.checkouts.items()}
        # A shallow clone's past can grow under the same heads.
        seen = (heads, state.history.content.total if state.history.partial else None)
        if seen != self._heads:
            self._heads = seen
            for name in ("code", "findings"):
                self.workers[name].request()

    def _scan_edits(self, worker: Worker) -> None:
        former = self.edits.paths
        self.edits.scan(worker)
        if former != self.edits.paths or any(former.values()):
            self.workers["code"].request()

    def _scan_code(self, worker: Worker) -> None:
        # History goes first, and asks for this when it is done.
        if self._heads is not None:
            self.foreign.scan()
            self.code.scan(worker)
            self.embedder.notice()
            self._baselines.scan(self.worktrees.all())
            self._upkeep.run_within(_UPKEEP_DELAY_S)

    def _scrub(self, _: Worker) -> None:
        """It waits for other workers, so it is none of those that a pause holds."""
        if self.ledger.may_have_leftovers:
            rewrite_files(self)
            self.ledger.may_have_leftovers = False

    def _withdraw(self, _: Worker) -> None:
        if self.sharing.withdrawal.scan():
            # Imported here, as nothing else in the background needs the analysis.
            from loregraph.daemon.workflows.documents import rewrite_insights

            rewrite_insights(self)

    def _index(self, worker: Worker) -> None:
        self.indexer.follow(worker)
        self.embedder.notice()

    def _after_sources(self, scan: Callable[[Worker], None]) -> Callable[[Worker], None]:
        """What is derived waits for a first index, whose answers would be held up by it."""

        def patiently(worker: Worker) -> None:
            is_busy = any(self.workers[name].progress for name in ("git", "transcripts", "code"))
            if is_busy and not worker.thorough:
                worker.run_within(1.0)
            else:
                scan(worker)

        return patiently

    def _read_code_again(self) -> None:
        self.code.forget()
        self.foreign.forget()
        for name in ("code", "index"):
            self.workers[name].request()

    def _scan_knowledge(self, worker: Worker) -> None:
        changed = self.ledger.state.knowledge.changed
        self.sharing.source.scan(worker)
        self.org.worker.request()
        if self.ledger.state.knowledge.about and self.ledger.state.knowledge.changed != changed:
            self.workers["code"].request()
        # Its file may have been deleted, or replaced by one that is now read.
        self.workers["export"].run_within(0.3)

    def _rescan_interval_s(self, cost_s: float) -> float:
        if self.folders.polling_because:
            return max(_POLL_S, cost_s * _POLL_COST_RATIO)
        chosen = self.settings.rescan_seconds
        return min(max(chosen, cost_s * _RESCAN_COST_RATIO), 5 * chosen)

    def _after_append(self) -> None:
        self.workers["index"].request()
        state = self.ledger.state
        seen = (state.history.content.total, state.sessions.content.total)
        if seen != self._sources_seen:
            self._sources_seen = seen
            for name in ("links", "lessons", "findings"):
                self.workers[name].request()
        if (changed := self.ledger.state.knowledge.changed) != self._knowledge_changed:
            self._knowledge_changed = changed
            self.workers["export"].request()
        if self.ledger.unsaved_events >= _SNAPSHOT_EVENTS:
            self._snapshots.run_within(_SNAPSHOT_DELAY_S)

    def _tend_when_idle(self, worker: Worker) -> None:
        if self.progress():
            worker.run_within(_SNAPSHOT_DELAY_S)
        else:
            self.code.tend(worker)
            # Or a query would pay for the first look at all that an index has made.
            gc.collect(1)

    def _snapshot_when_idle(self, worker: Worker) -> None:
        self.sharing.source.await_writer()
        if self.progress():
            worker.run_within(_SNAPSHOT_DELAY_S)
        elif self.ledger.unsaved_events:
            self.ledger.save_snapshot()
