"""The parts that carry knowledge through git, put together."""

from collections.abc import Sequence

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.knowledge.exporter import Exporter
from loregraph.daemon.sources.knowledge.own import own_changes, unshared
from loregraph.daemon.sources.knowledge.recorder import Recorder
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.daemon.sources.knowledge.withdrawal import Withdrawal
from loregraph.daemon.sources.knowledge.written import Written
from loregraph.events.replies import Problem, Unshared
from loregraph.events.support.paths import Store


class Sharing:
    def __init__(
        self, store: Store, worktrees: Worktrees, ledger: Ledger, team: TeamSettings
    ) -> None:
        self._ledger = ledger
        self._own: tuple[object, dict[str, Sequence[str]]] = (None, {})
        self.written = Written(store)
        self.source = KnowledgeSource(worktrees, ledger, team, self.written)
        self.recorder = Recorder(ledger, self.source)
        self.withdrawal = Withdrawal(worktrees, ledger, self.source, self.recorder)
        self.exporter = Exporter(
            worktrees, ledger, self.source, team, self.written, self.withdrawal.hidden_from
        )
        self.checkpoint_problems: list[Problem] = []

    def problems(self) -> list[Problem]:
        return [*self.source.reach.problems, *self.exporter.problems, *self.checkpoint_problems]

    def unshared(self) -> list[Unshared]:
        if not self.source.has_scanned:
            return []
        reach = self.source.reach
        with self._ledger.lock:
            knowledge = self._ledger.state.knowledge
            if self._own[0] != (
                version := (knowledge.changed, knowledge.moved_event_id, len(knowledge.batches))
            ):
                self._own = (version, own_changes(knowledge))
            return unshared(knowledge, self._own[1], reach.on_disk, reach.committed)
