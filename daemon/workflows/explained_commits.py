"""The recent commits that argue their case best, whether or not analysis was sure of them."""

from dataclasses import dataclass

from loregraph.daemon.analysers.commits.messages import CommitMessage
from loregraph.daemon.core.ledger import Ledger
from loregraph.events.types.observed import CommitSeen
from loregraph.projections.learned.classifier import classifier

_MOST_READ = 1500
_MOST_KEPT = 40
_FEWEST_BODY_CHARS = 200
_LEAST_REASON = 0.5


@dataclass
class ExplainedCommits:
    """A model that reads them judges better than the classifiers, so it is shown more."""

    ledger: Ledger

    def __post_init__(self) -> None:
        self._scores: dict[str, float] = {}

    def among(self, history: frozenset[str]) -> dict[str, str]:
        """Their messages, by commit."""
        with self.ledger.reading():
            commits = self.ledger.state.history.commits
            recent = sorted(history, key=lambda sha: (-commits[sha].time_ms, sha))[:_MOST_READ]
            positions = {sha: commits[sha].position for sha in recent}
        new = [position for sha, position in positions.items() if sha not in self._scores]
        self._scores |= {one.sha: _score(one) for one in self.ledger.events_at(new, CommitSeen)}
        best = sorted(filter(self._scores.get, recent), key=lambda sha: -self._scores[sha])
        events = self.ledger.events_at([positions[sha] for sha in best[:_MOST_KEPT]], CommitSeen)
        return {event.sha: event.message for event in events}


def _score(commit: CommitSeen) -> float:
    """0 if it changes no source, or gives neither a cause nor a reason."""
    told = CommitMessage(commit.message, commit.changes)
    body = told.sentences[1:] if commit.message[_FEWEST_BODY_CHARS:] else []
    if sum(len(sentence.text) for sentence in body) < _FEWEST_BODY_CHARS:
        return 0
    if not told.changed.source:
        return 0
    why = max(max(roles["reason"], roles["cause"]) for roles in told.roles)
    keep = classifier("commit_choices").chances(told.features)["keep"]
    lesson = classifier("commit_lessons").chances(told.features)["lesson"]
    return why + max(keep, lesson) if why >= _LEAST_REASON else 0
