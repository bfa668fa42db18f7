"""Records this clone's own edits, in the log and as change files.

A file is written under a scratch name, then logged, then renamed. So a full disk records nothing,
and after a kill the next daemon finds the file that the log speaks of.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from loregraph.daemon.batches import batched
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.default_branch import changes_under
from loregraph.daemon.git.ignore_rules import set_rules
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.working_tree import stashed
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.knowledge.files import OnDisk, mark_of
from loregraph.daemon.sources.knowledge.own_changes import (
    EDITS_A_FILE,
    export_path,
    new_file_name,
    own_changes,
    writable,
)
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.events.log.drafts import Draft, draft
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import CHANGES_FOLDER, Project
from loregraph.events.types import registers
from loregraph.events.types.authored import ChangesKept, EntityEdited, Write
from loregraph.events.types.base import Event
from loregraph.events.types.observed import ChangesMoved, ChangesRead
from loregraph.events.types.runs import FindingsKept
from loregraph.projections.knowledge.change_file import render_changes
from loregraph.projections.queries.knowledge.derivation import Held

_FEW_EDITS = 10


class Recorder:
    """Call it with the source's lock held."""

    def __init__(self, ledger: Ledger, source: KnowledgeSource, team: TeamSettings) -> None:
        self._ledger, self._source, self._team = ledger, source, team

    def record(
        self,
        project: Project,
        edits: Sequence[EntityEdited],
        request: str | None = None,
        also: Sequence[Event | Draft] = (),
    ) -> list[str]:
        """Returns the paths of the change files. `also` joins the edits' transaction."""
        private = [draft(edit) for edit in edits if edit.private]
        shared = [edit for edit in edits if not edit.private]
        if shared:
            set_rules(project, export_path(self._team))
        else:
            kept = ChangesKept(None, tuple(drafted.id for drafted in private), request)
            self._ledger.append([*also, *private, *[kept] * bool(private)])
        batches = batched(shared, EDITS_A_FILE)
        return [self._file(project, batch, [*also, *private], request) for batch in batches]

    def holding(self, held: Held, kept: FindingsKept) -> list[Event | Draft]:
        """The edits of the findings that changed, and `kept` with them."""
        found = self._ledger.state.knowledge.found
        drafts = {
            self._ledger.as_stored(name): [draft(self.without_erased(edit)) for edit in edits]
            for name, edits in held.items()
        }
        ids = {name: tuple(drafted.id for drafted in each) for name, each in drafts.items()}
        changed = {name: each for name, each in ids.items() if each != found.get(name, ())}
        edits = [drafted for name in changed for drafted in drafts[name]]
        return [*edits, msgspec.structs.replace(kept, held=changed)]

    def without_erased(self, edit: EntityEdited) -> EntityEdited:
        """The edit with erased text masked. Keys and hashes are new, or they would tell it."""
        masked = self._ledger.edit_as_stored(edit)
        return msgspec.structs.replace(masked, writes=registers.in_order(map(_anew, masked.writes)))

    def restore_lost(self, project: Project) -> list[str]:
        """Write again, under new names, the changes whose files no checkout or branch has."""
        knowledge = self._ledger.state.knowledge
        own = own_changes(knowledge)
        reach = self._source.reach
        lost = own.keys() - reach.committed - {file.path for file in reach.on_disk}
        if lost:
            lost -= stashed(project)
            refs = ("--branches", "--remotes", "--diff-filter=A")
            added = changes_under(Git(project.root), CHANGES_FOLDER, b"", *refs)
            lost -= {path for path, _ in added}
        written = []
        for path in sorted(lost):
            rows = (knowledge.edits[edit_id] for edit_id in own[path])
            written += self.record(project, [self.without_erased(r.edit) for r in rows if r.counts])
            left = (path.removeprefix(f"{CHANGES_FOLDER}/"),)
            self._ledger.append([ChangesMoved(left=left, previous=knowledge.moved_event_id)])
        return written

    def _file(
        self,
        project: Project,
        edits: Sequence[EntityEdited],
        unfiled: list[Event | Draft],
        request: str | None,
    ) -> str:
        name = new_file_name()
        path = f"{CHANGES_FOLDER}/{name}"
        location = writable(project, path)
        drafts, content = [draft(edit) for edit in edits], render_changes(edits)
        ids = tuple(dict.fromkeys(drafted.id for drafted in drafts))
        blob = self._source.places.blob_of(project, content)
        previous = self._ledger.state.knowledge.moved_event_id
        # The file is logged as seen with its edits, so that no event trails the reply.
        holders: list[Event | Draft] = [
            ChangesKept(name, ids, request),
            ChangesRead(blob, path, ids),
            ChangesMoved(reached=(blob,), previous=previous),
        ]
        # Held first, an edit counts from its own position; held last, many are merged at once.
        ordered = [*holders, *drafts] if len(drafts) <= _FEW_EDITS else [*drafts, *holders]

        def log(_: Path) -> None:
            self._ledger.append([*ordered, *unfiled])

        try:
            write_atomically(location, content, durable=True, before_replacing=log)
        except OSError as error:
            cause = f"{path} could not be written: {error.strerror}."
            if name in self._ledger.state.knowledge.batches:
                said = f"is recorded, but {cause} `loregraph export` writes it again."
            else:
                cure = "Check the disk's free space and the folder's permissions."
                said = f"is not recorded, as {cause} {cure}"
            raise LoregraphError("io", f"The change {said}") from error
        reach = self._source.reach
        on_disk = [*reach.on_disk, OnDisk(project, path, blob, mark_of(location) or ())]
        self._source.reach = msgspec.structs.replace(reach, on_disk=on_disk)
        return path


def _anew(item: Write) -> Write:
    if item.hash == registers.hash_value(item.value):
        return item
    key = registers.slot_key(item.field, item.value) or item.key
    return registers.write(item.field, item.value, key=key, order=item.order)
