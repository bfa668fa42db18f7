"""Takes back what analysis found once its ground has gone, without waiting for a run.

What came from a chat leaves with that chat. What came from a version of a chat or of an ontology
that no checkout has committed any longer becomes private.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from loregraph.daemon.knowledge.recorder import Recorder
from loregraph.daemon.knowledge.source import KnowledgeSource
from loregraph.daemon.ledger import Ledger
from loregraph.daemon.sources.git.blobs import files_at
from loregraph.daemon.sources.git.runner import Git
from loregraph.daemon.sources.git.worktrees import Worktrees
from loregraph.events import registers
from loregraph.events.authored import EntityEdited
from loregraph.events.paths import ONTOLOGY_FOLDER
from loregraph.events.runs import FindingsKept
from loregraph.projections.knowledge.derivation import (
    FROM_CHAT,
    Held,
    chat_prefix,
    held_edits,
    overruling_exports,
)
from loregraph.projections.state import State


class Withdrawal:
    def __init__(
        self, worktrees: Worktrees, ledger: Ledger, source: KnowledgeSource, recorder: Recorder
    ) -> None:
        self._worktrees, self._ledger = worktrees, ledger
        self._source, self._recorder = source, recorder

    def scan(self) -> bool:
        """True if anything was taken back."""
        if not self._ledger.state.knowledge.found:
            return False
        with self._source.lock:
            uncommitted = self._uncommitted_paths()
            with self._ledger.lock:
                state = self._ledger.state
                private = _made_private(state, uncommitted) if uncommitted else {}
                held: Held = private | {finding: [] for finding in _without_chat(state)}
                if not held:
                    return False
                held = overruling_exports(state.knowledge, held)
            # The same findings may come and go again, which the position tells apart.
            kept = FindingsKept(f"after-{state.position}", {}, outdates=bool(private))
            self._ledger.append(self._recorder.holding(held, kept))
        return True

    def _uncommitted_paths(self) -> set[str]:
        """The chats and ontologies of the last run's HEAD that no checkout's HEAD has so."""
        with self._ledger.lock:
            state = self._ledger.state
            analysed, checkouts = state.runs.head, [c for c in state.checkouts.values() if c.head]
            history = state.history
            if analysed is None or any(history.is_soon_after(c.head, analysed) for c in checkouts):
                return set()
            left = history.ancestors(analysed)
            left.difference_update(*(history.ancestors(checkout.head) for checkout in checkouts))
            paths = {c.path for sha in left for c in history.commits[sha].changes}
            now = {
                path: {checkout.files.get(path) for checkout in checkouts}
                for path in paths
                if "/.specstory/" in f"/{path}" or path.startswith(f"{ONTOLOGY_FOLDER}/")
            }
        then = files_at(Git(self._worktrees.asking(None).root), [analysed], now)
        return {
            path
            for path, blobs in now.items()
            if (file := then.get((analysed, path))) is None or file.blob not in blobs
        }


def _without_chat(state: State) -> list[str]:
    sessions = {chat_prefix(session.id) for session in state.sessions.all()}
    return [
        finding
        for finding in state.knowledge.found
        if finding.startswith(FROM_CHAT) and f"{finding.rpartition(':')[0]}:" not in sessions
    ]


def _made_private(state: State, paths: set[str]) -> Held:
    """Also those that name one of them in a relation."""
    knowledge = state.knowledge
    found = {finding: held_edits(knowledge, finding) for finding in knowledge.found}
    shared = [edit for edits in found.values() for edit in edits if not edit.private]
    keys = {edit.key for edit in shared if _rests_on(edit, paths)}
    return {
        finding: [replace(edit, private=True) for edit in edits]
        for finding, edits in found.items()
        if any(not edit.private and keys & {edit.key, *_targets(edit)} for edit in edits)
    }


def _rests_on(edit: EntityEdited, paths: set[str]) -> bool:
    said = [item for item in edit.writes if item.value]
    if any(item.field == registers.EVIDENCE and item.value.get("path") in paths for item in said):
        return True
    classes = (w.value["is"] for w in said if w.slot == (registers.EXTRA, registers.ONTOLOGY))
    has_own_class = any(registers.UPPER_ONTOLOGY not in found.values() for found in classes)
    return has_own_class and any(path.startswith(ONTOLOGY_FOLDER) for path in paths)


def _targets(edit: EntityEdited) -> Iterable[str]:
    return (registers.relation_target(w.key) for w in edit.writes if w.field == registers.RELATION)
