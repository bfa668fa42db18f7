"""The state as one asker sees it, now or at a moment past.

Queries ask a view what counts, and never the state. Rows carry their ranges of time and position,
so looking back is a filter and not a replay.
"""

import functools
from collections.abc import Collection, Container, Mapping
from typing import Any

import msgspec

from loregraph.events.support.parsing import as_number
from loregraph.events.support.wording import counted
from loregraph.projections.chats.rows import Place, Transcript
from loregraph.projections.code.file_history import FileHistory
from loregraph.projections.code.layers import layer_of
from loregraph.projections.code.ua_graph import UaGraph
from loregraph.projections.code.view import CodeView
from loregraph.projections.git.checkouts import Checkout
from loregraph.projections.git.history import Commit
from loregraph.projections.knowledge.merged_entities import MergedEntities, shared_but
from loregraph.projections.knowledge.rows import EditRow
from loregraph.projections.state import State
from loregraph.projections.support.periods import counted_at, stood_at
from loregraph.projections.text.paths import PathResolver


class AsOf(msgspec.Struct, frozen=True):
    """The project as it was, by when things occurred."""

    time_ms: int
    commit: str | None
    files: Mapping[str, str]
    """That commit's tree."""
    is_commit_time: bool = False
    """git keeps whole seconds, so within the last one only the tree can tell what came first."""


class View:
    def __init__(
        self, state: State, checkout: str = "", at: int | None = None, as_of: AsOf | None = None
    ) -> None:
        """`at` is a position: exactly what the log held then."""
        self.state, self.checkout, self.at, self.as_of = state, checkout, at, as_of
        self.scope = ""
        """The asker's folder. Answers about code keep to it."""
        self.code = CodeView()
        self.ua_graph = UaGraph()
        self.strangers_chats: Mapping[str, Collection[str]] = {}
        """The blobs that only a stranger's branch has, by the chat's path."""
        self.known_file_history: FileHistory | None = None

    @property
    def is_now(self) -> bool:
        return self.at is None and self.as_of is None

    @property
    def checked_out(self) -> Checkout:
        return self.state.checkout(self.checkout)

    @property
    def resolver(self) -> PathResolver:
        """For the paths that chats mention. It knows every file that the checkout has or had."""
        return PathResolver(self.checked_out.periods)

    @functools.cached_property
    def file_history(self) -> FileHistory:
        return self.known_file_history or FileHistory().advanced_to(
            self.state.history, self.code.head
        )

    def in_scope(self, path: str) -> bool:
        return not self.scope or path.startswith(f"{self.scope}/")

    def scope_note(self, left_out: int) -> list[str]:
        items = counted(left_out, "item")
        text = f"Code is kept to {self.scope}/, which leaves out {items} elsewhere."
        return [text] if left_out else []

    def ua_node(self, path: str, qualname: str = "") -> dict[str, Any]:
        """Understand Anything's node. It names a method without its class, which may be unclear."""
        nodes, name = self.ua_graph.nodes, qualname.rpartition(".")[2]
        if node := nodes.get((path, qualname)):
            return node
        if not (node := nodes.get((path, name))):
            return {}
        alike = [symbol for symbol in self.code.files[path].symbols if symbol.name == name]
        line = (
            as_number(span[0]) if isinstance(span := node.get("lineRange"), list) and span else None
        )
        if len(alike) > 1:
            alike = [s for s in alike if line is not None and s.first_line <= line <= s.last_line]
        return node if [symbol.qualname for symbol in alike] == [qualname] else {}

    def layer(self, path: str) -> str | None:
        return self.ua_graph.layer_of.get(path) or layer_of(self.code, path)

    def unindexed(self) -> dict[str, str]:
        """The files that `code` leaves out, each with the reason as far as it is known."""
        others = self.as_of.files.keys() - self.code.files.keys() if self.as_of else ()
        return dict.fromkeys(others, "it is not indexed") | self.code.skipped

    def shows_file(self, path: str) -> bool:
        """As `has_file`, with the edits that are not committed."""
        if not self.code.keys:
            return self.in_scope(path) and self.has_file(path)
        is_unindexed = path in self.code.skipped if self.is_now else self.has_file(path)
        return self.in_scope(path) and (path in self.code.files or is_unindexed)

    @functools.cached_property
    def knowledge(self) -> MergedEntities:
        return self.state.knowledge.merged(self._counts)

    def knew(self, edit_id: str, row: EditRow) -> bool:
        """Whether an edit had been made, whether or not it counted."""
        if self.as_of is None:
            return self.at is None or row.position <= self.at
        if self.as_of.is_commit_time and 0 <= row.ms - self.as_of.time_ms < 1000:
            return edit_id in self._edits_in_tree
        return row.ms <= self.as_of.time_ms

    def commit(self, sha: str) -> Commit | None:
        if (commit := self.state.history.commits.get(sha)) is None:
            return None
        counts = sha in self._ancestors if self.as_of else counted_at(commit.periods, self.at)
        return commit if counts else None

    def has_file(self, path: str) -> bool:
        if self.as_of:
            return path in self.as_of.files
        return counted_at(self.checked_out.periods.get(path, ()), self.at)

    def transcript(self, key: str) -> Transcript | None:
        transcript = self.state.sessions.transcripts.get(key)
        if transcript is None or not counted_at(transcript.periods, self.at):
            return None
        return transcript if self._had_occurred(transcript.started_ms) else None

    def chat_of(self, place: Place) -> Transcript:
        return self.state.sessions.transcripts[place.transcript]

    def chat_preference(self, key: str) -> tuple[bool, int, str]:
        """Of a chat's copies, cite that in the asker's checkout, and then the fullest."""
        transcript = self.state.sessions.transcripts[key]
        return (transcript.checkout != self.checkout, -len(transcript.turns), key)

    def is_private(self, transcript: Transcript) -> bool:
        """No commit that is checked out has its file."""
        return not any(transcript.path in c.files for c in self.state.checkouts.values())

    def is_strangers(self, transcript: Transcript) -> bool:
        """It came with a branch that is neither ours nor the default one."""
        if transcript.is_in_git:
            return transcript.is_of_other_remote
        blobs = self.strangers_chats.get(transcript.path, ())
        here = self.state.checkout(transcript.checkout).files.get(transcript.path)
        return bool(blobs) and (transcript.by_branch or here is None or here in blobs)

    def places(self, turn_id: str) -> list[Place]:
        """Where to cite a turn: in the asker's checkout, in the fullest transcript.

        The same words at the same time were said once, in whichever chats they were copied to.
        With no time, each chat said them for itself.
        """
        if (turn := self.state.sessions.turns.get(turn_id)) is None:
            return []
        best: dict[str, Place] = {}
        places = filter(self.has_place, turn.places)
        for place in sorted(places, key=lambda p: (self.chat_preference(p.transcript), p.index)):
            best.setdefault("" if turn.is_timed else self.chat_of(place).session_id, place)
        return list(best.values())

    def _counts(self, edit_id: str, row: EditRow) -> bool:
        return counted_at(row.periods, self.at) and self.knew(edit_id, row)

    def has_place(self, place: Place) -> bool:
        if self.at is not None:
            return stood_at(place.since, place.until, self.at)
        started_ms = self.state.sessions.transcripts[place.transcript].started_ms
        return place.until is None and self._had_occurred(place.time_ms or started_ms)

    def _had_occurred(self, time_ms: int | None) -> bool:
        """What has no time cannot be shown to be that old."""
        return self.as_of is None or (time_ms is not None and time_ms <= self.as_of.time_ms)

    @functools.cached_property
    def _ancestors(self) -> set[str]:
        return self.state.history.ancestors(self.as_of.commit if self.as_of else None)

    @functools.cached_property
    def _edits_in_tree(self) -> set[str]:
        batches = self.state.knowledge.batches
        blobs = self.as_of.files.values() if self.as_of else ()
        return {edit_id for blob in blobs if blob in batches for edit_id in batches[blob].edits}


class SharedView(View):
    """Only what teammates have too, so that nothing private adds to an answer or takes from it."""

    def __init__(
        self, whole: View, hidden_edits: Container[str], chats: Mapping[str, Container[str]]
    ) -> None:
        """`chats` are the turns that HEAD has, by their transcript's key."""
        at = whole.state.position if whole.at is None else whole.at
        super().__init__(whole.state, whole.checkout, at, whole.as_of)
        self.code, self.strangers_chats = whole.code, whole.strangers_chats
        self.scope, self.known_file_history = whole.scope, whole.known_file_history
        self._hidden_edits, self._chats = hidden_edits, chats

    @functools.cached_property
    def knowledge(self) -> MergedEntities:
        return self.state.knowledge.merged(shared_but(self._hidden_edits))

    def has_place(self, place: Place) -> bool:
        if place.transcript not in self._chats or place.until is not None:
            return False
        return self.chat_of(place).turns[place.index] in self._chats[place.transcript]
