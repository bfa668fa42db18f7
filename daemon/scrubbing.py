"""After bodies of the log were masked, takes what they held out of the files that we wrote."""

from dataclasses import dataclass

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.working_tree import is_tracked
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge import checkpoint
from loregraph.daemon.sources.knowledge.files import OnDisk
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows.insights.documents import Documents
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.paths import CHANGES_FOLDER, CHECKPOINT, Store
from loregraph.events.support.sequences import grouped_by


@dataclass
class Scrubber(Source):
    """`erase` calls it. It scans only to finish what a start found to be left over."""

    name = "scrubbing"
    pace = Pace(every_s=3600)
    scans_at_start = True
    # It waits for other sources.
    is_pausable = False

    store: Store
    worktrees: Worktrees
    ledger: Ledger
    indexer: Indexer
    embedder: Embedder
    sharing: Sharing
    documents: Documents

    def __post_init__(self) -> None:
        if self.ledger.may_have_leftovers:
            self.discard_caches()

    def scan(self) -> None:
        if self.ledger.may_have_leftovers:
            self.rewrite_files()

    def discard_caches(self) -> None:
        self.indexer.discard()
        self.embedder.discard()
        (self.store.path / "graph.graphml").unlink(missing_ok=True)

    def rewrite_files(self) -> list[str]:
        """Returns notes. No source may be paused meanwhile."""
        last_erasure = self.ledger.state.last_erasure
        self.sharing.exporter.forget_rendering()
        for log in self.store.path.glob(f"{self.store.daemon_log.name}*"):
            text = decode_text(read_limited(log, limits.IMPORT_BYTES))
            if (masked := self.ledger.as_stored(text)) != text:
                log.write_text(masked)
        self._rewrite_change_files()
        self._rewrite_checkpoints()
        notes = self.documents.rewrite()
        self.ledger.scrubbed = last_erasure
        return notes

    def masked_change_files(self) -> list[OnDisk]:
        """Our own that others have not had. Left as they are, they would publish the text."""
        ledger, found = self.ledger, []
        for file in self.sharing.source.reach.on_disk:
            with ledger.reading():
                knowledge = ledger.state.knowledge
                batch = knowledge.batches.get(file.path.removeprefix(f"{CHANGES_FOLDER}/"))
                edits = batch.edits if batch and batch.own else ()
                positions = [knowledge.edits[edit_id].position for edit_id in edits]
            if any(not record.salt for record in ledger.log.at(positions).values()):
                found.append(file)
        return found

    def _rewrite_change_files(self) -> None:
        source = self.sharing.source
        source.worker.run_to_end()
        files = [f for f in self.masked_change_files() if not is_tracked(f.project, f.path)]
        for project, own in grouped_by(files, lambda file: file.project).items():
            for file in own:
                file.location.unlink(missing_ok=True)
            source.worker.run_to_end()
            with source.lock:
                self.sharing.recorder.restore_lost(project)

    def _rewrite_checkpoints(self) -> None:
        """One names a chat's file."""
        for project in self.worktrees.all():
            found = checkpoint.read_checkpoint(project)
            session = found.session and self.ledger.as_stored(found.session)
            if session != found.session and not is_tracked(project, CHECKPOINT):
                named = {
                    key: session for key, said in found.fields.items() if said == found.session
                }
                masked = checkpoint.Checkpoint(True, found.fields | named)
                checkpoint.write_checkpoint(project, masked, None, self.sharing.own_exports)
