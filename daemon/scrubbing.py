"""After bodies of the log were masked, takes what they held out of the files that we wrote."""

from typing import TYPE_CHECKING

from loregraph.daemon.git.ignore_rules import is_tracked
from loregraph.daemon.sources.knowledge import checkpoint
from loregraph.daemon.sources.knowledge.places import OnDisk
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.paths import CHANGES_FOLDER, CHECKPOINT

if TYPE_CHECKING:
    from loregraph.daemon.engine import Engine


def discard_caches(engine: "Engine") -> None:
    engine.indexer.discard()
    engine.embedder.discard()
    (engine.store.path / "graph.graphml").unlink(missing_ok=True)


def rewrite_files(engine: "Engine") -> list[str]:
    """Returns notes. No worker may be held up meanwhile."""
    # Imported here because a start that has nothing to scrub does not need the analysis.
    from loregraph.daemon.workflows.documents import rewrite_insights

    engine.sharing.exporter.forget_rendering()
    for log in engine.store.path.glob(f"{engine.store.daemon_log.name}*"):
        text = decode_text(read_limited(log, limits.IMPORT_BYTES))
        if (masked := engine.ledger.as_stored(text)) != text:
            log.write_text(masked)
    _rewrite_change_files(engine)
    _rewrite_checkpoints(engine)
    return rewrite_insights(engine)


def masked_change_files(engine: "Engine") -> list[OnDisk]:
    """Our own that others have not had. Left as they are, they would publish the text."""
    ledger, found = engine.ledger, []
    for file in engine.sharing.source.reach.on_disk:
        with ledger.lock:
            knowledge = ledger.state.knowledge
            batch = knowledge.batches.get(file.path.removeprefix(f"{CHANGES_FOLDER}/"))
            edits = batch.edits if batch and batch.own else ()
            positions = [knowledge.edits[edit_id].position for edit_id in edits]
        if any(not record.salt for record in ledger.log.at(positions).values()):
            found.append(file)
    return found


def _rewrite_change_files(engine: "Engine") -> None:
    engine.workers["knowledge"].run_to_end()
    files = [
        file for file in masked_change_files(engine) if not is_tracked(file.project, file.path)
    ]
    for project in dict.fromkeys(file.project for file in files):
        for file in files:
            if file.project == project:
                file.location.unlink(missing_ok=True)
        engine.workers["knowledge"].run_to_end()
        with engine.sharing.source.lock:
            engine.sharing.recorder.restore_lost(project)


def _rewrite_checkpoints(engine: "Engine") -> None:
    """One names a chat's file."""
    for project in engine.worktrees.all():
        found = checkpoint.read_checkpoint(project)
        session = found.session and engine.ledger.as_stored(found.session)
        if session != found.session and not is_tracked(project, CHECKPOINT):
            named = {name: session for name, said in found.fields.items() if said == found.session}
            masked = checkpoint.Checkpoint(True, found.fields | named)
            checkpoint.write_checkpoint(project, masked, None, engine.sharing.written)
