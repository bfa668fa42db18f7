"""Knowledge's way through git: what a write waits for, publishing, and what is not shared yet."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.knowledge.exporter import Exporter
from loregraph.daemon.sources.knowledge.own_changes import own_changes, unshared
from loregraph.daemon.sources.knowledge.own_exports import OwnExports
from loregraph.daemon.sources.knowledge.recorder import Recorder
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.daemon.sources.knowledge.withdrawal import Withdrawal
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.replies import Exported, Problem, Unshared
from loregraph.events.support.paths import Project

_WRITE_PATIENCE_S = 10.0


@dataclass
class Sharing:
    ledger: Ledger
    scheduler: Scheduler
    folders: Folders
    git: GitSource
    own_exports: OwnExports
    source: KnowledgeSource
    recorder: Recorder
    withdrawal: Withdrawal
    exporter: Exporter

    def __post_init__(self) -> None:
        self._own: tuple[object, dict[str, Sequence[str]]] = (None, {})
        self.checkpoint_problems: list[Problem] = []

    def settle(self, project: Project) -> None:
        """Let a write see what was pulled before it, so that its stamp beats that."""
        self.scheduler.look(project)
        deadline = time.monotonic() + _WRITE_PATIENCE_S
        self.folders.worker.wait_briefly(deadline)
        if not self.ledger.position:
            self.git.worker.wait_briefly(deadline)
        if self.scheduler.is_polling:
            self.source.worker.request()
        self.source.worker.wait_briefly(deadline, also_long_work=True)

    def publish(self, project: Project, *, repair: bool) -> Exported:
        """Write the whole export, then the change files that are missing."""
        with self.source.lock:
            why_not = self.exporter.write_now(project, repair=repair)
        # What only the overwritten version held becomes a change of our own in this scan.
        self.source.worker.run_to_end()
        with self.source.lock:
            restored = self.recorder.restore_lost(project)
        if why_not:
            return Exported(restored, [why_not])
        return Exported([self.exporter.path, *restored])

    def unshared(self) -> list[Unshared]:
        if not self.source.has_scanned:
            return []
        reach = self.source.reach
        with self.ledger.reading():
            knowledge = self.ledger.state.knowledge
            version = (knowledge.changed, knowledge.moved_event_id, len(knowledge.batches))
            if self._own[0] != version:
                self._own = (version, own_changes(knowledge))
            return unshared(knowledge, self._own[1], reach.on_disk, reach.committed)
