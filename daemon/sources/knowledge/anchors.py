"""Works out the anchors that older knowledge lacks, from the commit that its author saw."""

from loregraph.daemon.analysers.code.reader import key_for
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.blobs import look_up
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.code.workspace import Workspace
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.projections.queries.knowledge.anchors import BLOB_CHARS, follow, split, words_hash
from loregraph.projections.queries.knowledge.staleness import Tie, commits_since, ties_of
from loregraph.projections.view import View


class AnchorSource(Source):
    name = "anchors"
    follows = (CodeSource, KnowledgeSource)
    pace = Pace(settle_s=0)

    def __init__(
        self, worktrees: Worktrees, ledger: Ledger, code: CodeSource, source: KnowledgeSource
    ) -> None:
        self._worktrees, self._ledger, self._code, self._source = worktrees, ledger, code, source
        self._ties: dict[str, tuple[int, list[Tie]]] = {}
        self._scanned: dict[str, object] = {}

    def inputs(self) -> object:
        has_places = bool(self._ledger.state.knowledge.about)
        return has_places and (self._code.worker.scans, self._source.arrivals)

    def scan(self) -> None:
        for project in self._worktrees.all():
            name = self._ledger.as_stored(project.checkout)
            if (space := self._code.workspaces.get(name)) is None:
                continue
            mark = (
                space.file_history,
                space.file_history.head,
                self._ledger.state.knowledge.changed,
            )
            if self._scanned.get(name) != mark:
                if wanted := self._wanted(name, space):
                    self._work_out(Git(project.root), space, wanted)
                self._scanned[name] = mark

    def _wanted(self, checkout: str, space: Workspace) -> dict[tuple[str, str], tuple[str, str]]:
        """By commit and place, the path and the symbol."""
        wanted = {}
        with self._ledger.reading():
            view = View(self._ledger.state, checkout)
            view.code, view.known_file_history = space.view, space.file_history
            knowledge = view.state.knowledge
            for key in set().union(*knowledge.about.values()):
                changed = knowledge.entities[key].changed
                if key not in self._ties or self._ties[key][0] != changed:
                    self._ties[key] = (changed, ties_of(view.knowledge.entity(key)))
                for tie in (tie for tie in self._ties[key][1] if not tie.anchor):
                    path, _ = split(view, follow(view, tie.place, None))
                    base, later = commits_since(view, tie, path)
                    if base and later and (base.sha, tie.place) not in space.file_history.anchors:
                        wanted[base.sha, tie.place] = split(view, tie.place)
        return {spot: parts for spot, parts in wanted.items() if parts[0].isprintable()}

    def _work_out(
        self, git: Git, space: Workspace, wanted: dict[tuple[str, str], tuple[str, str]]
    ) -> None:
        names = {spot: f"{spot[0]}:{path}" for spot, (path, _) in wanted.items()}
        stored = look_up(git, list(names.values()))
        blobs = {spot: stored[name].id for spot, name in names.items() if name in stored}
        keys = {spot: key_for(wanted[spot][0], b) for spot, b in blobs.items() if wanted[spot][1]}
        contents = self._code.library.contents(git, keys.values())
        anchors: dict[tuple[str, str], dict[str, str]] = {spot: {} for spot in wanted}
        for spot, blob in blobs.items():
            if spot not in keys:
                anchors[spot] = {"blob": blob[:BLOB_CHARS]}
            elif (old := contents.get(keys[spot])) and (words := words_hash(old, wanted[spot][1])):
                anchors[spot] = {"hash": words}
        with self._ledger.changing():
            space.file_history.anchors.update(anchors)
