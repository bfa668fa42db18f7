"""Takes back what analysis found once its ground has gone, without waiting for a run.

What came from a chat leaves with that chat, or when its lesson is dismissed or corrected.
What came from a version of a chat or of an ontology that no checkout has committed any longer
becomes private.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.blobs import files_at
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.knowledge.recorder import Recorder
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.events.support.paths import ONTOLOGY_FOLDER, is_in_specstory
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.runs import FindingsKept
from loregraph.projections.git.checkouts import Checkout
from loregraph.projections.queries.knowledge.derivation import (
    held_edits,
    overruling_exports,
    without_chat,
    without_lesson,
)
from loregraph.projections.state import State


@dataclass
class Withdrawal:
    worktrees: Worktrees
    ledger: Ledger
    source: KnowledgeSource
    recorder: Recorder

    def scan(self, checkout: str | None = None) -> bool:
        """True if anything was taken back. Name the checkout before a run in it."""
        if not self.ledger.state.knowledge.found:
            return False
        with self.source.lock:
            uncommitted = self._unreached(checkout)[1]
            with self.ledger.reading():
                state = self.ledger.state
                resting = _resting_on(state, set(), uncommitted)
                held = {
                    name: [replace(e, private=True) for e in held_edits(state.knowledge, name)]
                    for name in resting
                }
                held |= {finding: [] for finding in (*without_chat(state), *without_lesson(state))}
                if not held:
                    return False
                held = overruling_exports(state.knowledge, held)
            # The same findings may come and go again, which the position tells apart.
            kept = FindingsKept(f"after-{state.position}", {}, outdates=bool(resting))
            self.ledger.append(self.recorder.holding(held, kept))
        return True

    def hidden_from(self, checkout: str) -> set[str]:
        """The edits of shared findings whose ground this checkout's HEAD does not reach."""
        commits, paths = self._unreached(checkout)
        with self.ledger.reading():
            state = self.ledger.state
            findings = _resting_on(state, commits, paths)
            return {edit for finding in findings for edit in state.knowledge.found[finding]}

    def _unreached(self, only: str | None) -> tuple[set[str], set[str]]:
        """The last run's commits that no checkout has, and its chats and ontologies that differ."""
        with self.ledger.reading():
            state = self.ledger.state
            history, checkouts = state.history, _checkouts(state, only)
            if (analysed := head_left_behind(state, only)) is None:
                return set(), set()
            left = history.ancestors(analysed)
            left.difference_update(*(history.ancestors(checkout.head) for checkout in checkouts))
            paths = {c.path for sha in left for c in history.commits[sha].changes}
            now = {
                path: {checkout.files.get(path) for checkout in checkouts}
                for path in paths
                if is_in_specstory(path) or path.startswith(f"{ONTOLOGY_FOLDER}/")
            }
        then = files_at(Git(self.worktrees.main().root), [analysed], now)
        return left, {
            path
            for path, blobs in now.items()
            if (file := then.get((analysed, path))) is None or file.id not in blobs
        }


def head_left_behind(state: State, checkout: str | None) -> str | None:
    """The last analysed commit, unless a quick look shows that the checkout, or any, has it."""
    analysed, heads = state.runs.head, (found.head for found in _checkouts(state, checkout))
    is_reached = analysed and any(state.history.is_soon_after(head, analysed) for head in heads)
    return None if is_reached else analysed


def _checkouts(state: State, only: str | None) -> list[Checkout]:
    return [found for name, found in state.checkouts.items() if found.head and only in (None, name)]


def _resting_on(state: State, commits: set[str], paths: set[str]) -> list[str]:
    """The shared findings that do, and those that name one of them in a relation."""
    if not (commits or paths):
        return []
    knowledge = state.knowledge
    found = {finding: held_edits(knowledge, finding) for finding in knowledge.found}
    shared = {name: edits for name, edits in found.items() if not all(e.private for e in edits)}
    resting = {
        name for name, edits in shared.items() if any(_rests_on(e, commits, paths) for e in edits)
    }
    keys = {edit.key for name in resting for edit in shared[name]}
    keys -= {edit.key for name in shared.keys() - resting for edit in shared[name]}
    return [
        name
        for name, edits in shared.items()
        if name in resting or any(keys.intersection(_targets(edit)) for edit in edits)
    ]


def _rests_on(edit: EntityEdited, commits: set[str], paths: set[str]) -> bool:
    said = [item for item in edit.writes if item.value]
    cited = [item.value for item in said if item.field == registers.EVIDENCE]
    if any(item.get("path") in paths or item.get("commit") in commits for item in cited):
        return True
    classes = (w.value["is"] for w in said if w.slot == (registers.EXTRA, registers.ONTOLOGY))
    has_own_class = any(registers.UPPER_ONTOLOGY not in found.values() for found in classes)
    return has_own_class and any(path.startswith(ONTOLOGY_FOLDER) for path in paths)


def _targets(edit: EntityEdited) -> Iterable[str]:
    return (registers.relation_target(w.key) for w in edit.writes if w.field == registers.RELATION)
