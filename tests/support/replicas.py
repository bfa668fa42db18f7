"""A clone's knowledge with no git and no daemon: the real authoring, files, importer and fold."""

import itertools

from loregraph.daemon.formats.knowledge_file import read_knowledge
from loregraph.events.log.chain import Record
from loregraph.events.log.drafts import draft
from loregraph.events.types.authored import ChangesKept
from loregraph.projections.knowledge.authoring import Author
from loregraph.projections.knowledge.change_file import render_changes
from loregraph.projections.knowledge.export import render_export
from loregraph.projections.queries.knowledge.entities import show
from loregraph.projections.state import State
from loregraph.projections.view import View


class Replica:
    def __init__(self, origin="0"):
        self.origin = origin
        self.state = State()
        self._seen = set()
        self._names = map(str, itertools.count())

    def take(self, edits):
        drafts = [draft(edit) for edit in edits]
        shared = tuple(drafted.id for drafted in drafts if drafted.visibility == "shared")
        for drafted in [*drafts, draft(ChangesKept(next(self._names), shared))]:
            if drafted.id not in self._seen:
                self._seen.add(drafted.id)
                header = (self.state.position + 1, drafted.id, drafted.type, 1, 0, 0, "")
                self.state.fold(Record(*header, drafted.body, b"", b"", b""), drafted.event())

    def do(self, now_ms, command, *arguments):
        """Returns the shared edits, and their change file."""
        author = Author(self.state.knowledge, f"user {self.origin}", self.origin, now_ms)
        edits = getattr(author, command)(*arguments)
        self.take(edits)
        shared = [edit for edit in edits if not edit.private]
        return shared, render_changes(shared)

    def receive(self, content):
        intake = read_knowledge(content)
        assert not intake.faults and not intake.rejected
        self.take(intake.edits)

    def export(self):
        return render_export(self.state.knowledge, "coding")

    def has(self, name):
        return bool(self.state.knowledge.merged().entity(name.lower()).alive)

    def show(self, name):
        return show(View(self.state), name).entity
