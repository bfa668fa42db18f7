"""The parts that carry knowledge through git, put together."""

import time
from collections.abc import Sequence

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.knowledge.exporter import Exporter
from loregraph.daemon.sources.knowledge.own_changes import own_changes, unshared
from loregraph.daemon.sources.knowledge.recorder import Recorder
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.daemon.sources.knowledge.withdrawal import Withdrawal
from loregraph.daemon.sources.knowledge.written import OwnFiles
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events.replies import Problem, Unshared
from loregraph.events.support.paths import Project

_WRITE_PATIENCE_S = 10.0


class Sharing:
    def __init__(
        self,
        ledger: Ledger,
        scheduler: Scheduler,
        folders: Folders,
        git: GitSource,
        written: OwnFiles,
        source: KnowledgeSource,
        recorder: Recorder,
        withdrawal: Withdrawal,
        exporter: Exporter,
    ) -> None:
        self._ledger, self._scheduler, self._folders, self._git = ledger, scheduler, folders, git
        self._own: tuple[object, dict[str, Sequence[str]]] = (None, {})
        self.written, self.source, self.recorder = written, source, recorder
        self.withdrawal, self.exporter = withdrawal, exporter
        self.checkpoint_problems: list[Problem] = []

    def settle(self, project: Project) -> None:
        """Let a write see what was pulled before it, so that its stamp beats that."""
        self._scheduler.look(project)
        deadline = time.monotonic() + _WRITE_PATIENCE_S
        self._folders.worker.wait_briefly(deadline)
        if not self._ledger.position:
            self._git.worker.wait_briefly(deadline)
        if self._scheduler.is_polling:
            self.source.worker.request()
        self.source.worker.wait_briefly(deadline, also_long_work=True)

    def unshared(self) -> list[Unshared]:
        if not self.source.has_scanned:
            return []
        reach = self.source.reach
        with self._ledger.reading():
            knowledge = self._ledger.state.knowledge
            version = (knowledge.changed, knowledge.moved_event_id, len(knowledge.batches))
            if self._own[0] != version:
                self._own = (version, own_changes(knowledge))
            return unshared(knowledge, self._own[1], reach.on_disk, reach.committed)
