"""Takes back what analysis found once its ground has gone, without waiting for a run."""

from dataclasses import dataclass

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.knowledge.withdrawal import Withdrawal
from loregraph.daemon.workflows.insights.documents import Documents


@dataclass
class StaleFindings(Source):
    name = "findings"
    follows = (GitSource, TranscriptSource)
    pace = Pace(settle_s=0.1, rest_s=0.5)

    ledger: Ledger
    git: GitSource
    withdrawal: Withdrawal
    documents: Documents

    def inputs(self) -> object:
        state = self.ledger.state
        taken_over = len(state.lessons.retired), len(state.knowledge.adopters)
        return state.sources_version, self.git.heads, taken_over

    def scan(self) -> None:
        if self.withdrawal.scan():
            self.documents.rewrite()
