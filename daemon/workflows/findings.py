"""Takes back what analysis found once its ground has gone, without waiting for a run."""

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.knowledge.sharing import Sharing


class Findings(Source):
    name = "findings"
    follows = (GitSource, TranscriptSource)
    pace = Pace(settle_s=0.1, rest_s=0.5)

    def __init__(
        self, worktrees: Worktrees, ledger: Ledger, git: GitSource, sharing: Sharing
    ) -> None:
        self._worktrees, self._ledger, self._git, self._sharing = worktrees, ledger, git, sharing

    def inputs(self) -> object:
        return self._ledger.state.sources_version, self._git.heads

    def scan(self) -> None:
        if self._sharing.withdrawal.scan():
            # Imported here, as nothing else in the background needs the analysis.
            from loregraph.daemon.workflows.insights.documents import Documents

            Documents(self._worktrees, self._ledger, self._sharing).rewrite()
