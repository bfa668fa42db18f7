"""Only `import`: a file's edits become this clone's own, with the stamps that they came with."""

from collections import defaultdict
from pathlib import Path

import msgspec

from loregraph.daemon.core.jobs import Job
from loregraph.daemon.formats.cckms import read_stored
from loregraph.daemon.formats.knowledge_file import read_knowledge
from loregraph.daemon.formats.understand_anything import is_graph
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.ua_graph import import_ua_graph
from loregraph.daemon.services.embedding.right_of_way import right_of_way
from loregraph.daemon.sources.code.ua_graph import GRAPH_NAME, UaGraphSource
from loregraph.daemon.sources.knowledge.cckms_store import files_in
from loregraph.daemon.sources.knowledge.own_changes import EDITS_A_FILE
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.requests.files import Import
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited
from loregraph.events.support.paths import CCKMS_FOLDER, CCKMS_PARTS, is_cckms_file, stays_inside
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.registers import DOCUMENT_KEY
from loregraph.projections.knowledge.arrival import Identities, hidden_observations, winning
from loregraph.projections.knowledge.merged_entities import shared_now


@handles
def import_files(
    request: Import, call: Call, job: Job, sharing: Sharing, ua_graph: UaGraphSource
) -> replies.Imported:
    imported = replies.Imported(0, 0, 0, [], [], [], 0)
    by_entity: dict[str, list[EntityEdited]] = defaultdict(list)
    damage: list[str] = []

    def read(path: Path, inner: str | None) -> None:
        shown = call.shown(path)
        try:
            raw = read_limited(path, limits.IMPORT_BYTES)
            if inner is None and is_graph(raw):
                import_ua_graph(call, ua_graph, raw, imported)
                return
            file = read_knowledge(raw) if inner is None else read_stored(raw, inner)
        except LoregraphError as error:
            raise LoregraphError(error.code, f"{shown} was not imported. {error}") from error
        for edit in file.edits:
            by_entity[edit.key].append(edit)
        imported.rejected += [msgspec.structs.replace(r, path=shown) for r in file.rejected]
        damage.extend(f"{shown}: {fault}" for fault in file.faults)

    for path, inner in _files(call.locate(request.path)):
        read(path, inner)
    sharing.settle(call.project)
    with sharing.source.lock, right_of_way():
        _Replay(call, sharing, imported).run(by_entity, job)
    imported.position = call.ledger.state.position
    if damage:
        whole = imported.applied + imported.superseded + imported.known
        outcome = f"The {whole} whole records were imported" if whole else "Nothing was imported"
        raise LoregraphError(
            "unreadable", f"{'; '.join(damage[:5])}. {outcome}; the file is untouched."
        )
    return imported


def _files(path: Path) -> list[tuple[Path, str | None]]:
    """Each with its path in a CCKMS store, where only that tells what it is."""
    if not path.is_dir():
        name, folder = path.name, path.resolve().parent
        if name.endswith("_analysis.json"):
            return [(path, f"sessions/{name}")]
        if name in ("failure_patterns.json", "solution_patterns.json"):
            return [(path, f"patterns/{name}")]
        is_stored = folder.parent.name == "knowledge" and is_cckms_file(f"{folder.name}/{name}")
        return [(path, f"{folder.name}/{name}" if is_stored else None)]
    # A cloned folder's link must not bring one of the user's own files into a change file.
    real = path.resolve()
    if (path / GRAPH_NAME).exists() and stays_inside(real, path / GRAPH_NAME):
        return [(path / GRAPH_NAME, None)]
    if stored := _stored_files(real):
        return stored
    listed = sorted([*path.glob("[!.]*.json"), *path.glob("changes/[!.]*.json")])
    if not (found := [file for file in listed if stays_inside(real, file)]):
        but = ", other than by links that lead out of it" if listed else ""
        raise LoregraphError("not_found", f"There is no .json file in {path}{but}.")
    return [pair for file in found for pair in _files(file)]


def _stored_files(folder: Path) -> list[tuple[Path, str | None]]:
    """Those of a CCKMS store, given the store, one of its parts, or a folder above it."""
    prefix = f"{folder.name}/" if folder.name in CCKMS_PARTS else ""
    stores = [folder.parent] if prefix else [folder / CCKMS_FOLDER, folder / "knowledge", folder]
    for store in stores:
        paths = [inner for inner in files_in(store) if inner.startswith(prefix)]
        # Any project may have a `templates` folder.
        if any(inner.endswith(".json") and not inner.startswith("templates/") for inner in paths):
            return [(store / p, p) for p in paths if stays_inside(folder, store / p)]
    return []


class _Replay:
    """The source's lock keeps knowledge still, so reading it needs no other.

    It goes an entity at a time, so each is merged once and little is held besides the state.
    """

    def __init__(self, call: Call, sharing: Sharing, imported: replies.Imported) -> None:
        self._call, self._recorder, self._imported = call, sharing.recorder, imported
        self._news: list[EntityEdited] = []

    def run(self, by_entity: dict[str, list[EntityEdited]], job: Job) -> None:
        """Empties `by_entity`."""
        keys = list(by_entity)
        for done, key in enumerate(keys):
            edits = by_entity.pop(key)
            if len(self._news) + len(edits) > EDITS_A_FILE:
                job.report(done, len(keys), "import")
                self._record()
            news = self._unheld(edits)
            self._news += news
            self._imported.known += (len(edits) - len(news)) * (key != DOCUMENT_KEY)
        self._record()

    def _unheld(self, edits: list[EntityEdited]) -> list[EntityEdited]:
        state = self._call.ledger.state
        held = Identities(state.knowledge.merged(shared_now))
        return [
            masked
            for edit in edits
            if held.take(edit)
            for masked in [self._recorder.without_erased(edit) if state.last_erasure else edit]
            if masked.writes == edit.writes or held.take(masked)
        ]

    def _record(self) -> None:
        news, self._news = self._news, []
        knowledge, imported = self._call.ledger.state.knowledge, self._imported
        keys, before = dict.fromkeys(edit.key for edit in news), knowledge.merged(shared_now)
        was_hidden = {
            key: hidden_observations(before.entity(key)) for key in keys if before.rows(key)
        }
        imported.files += self._recorder.record(self._call.project, news) if news else []
        after = knowledge.merged(shared_now)
        records = [edit for edit in news if edit.key != DOCUMENT_KEY]
        applied = sum(any(winning(after.entity(edit.key), edit)) for edit in records)
        imported.applied += applied
        imported.superseded += len(records) - applied
        imported.hidden += [
            replies.HiddenObservation(after.entity(key).name, text)
            for key in keys
            for text in hidden_observations(after.entity(key))
            if text not in was_hidden.get(key, ())
        ]
