"""Follows Understand Anything's graph, where a checkout has one."""

import hashlib

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.git.source import GitSource
from loregraph.events.replies import Problem, Rejected
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, explain
from loregraph.events.support.files import read_limited, signature
from loregraph.events.support.paths import UA_FOLDERS, Project
from loregraph.events.types.observed import ForeignGraphRead
from loregraph.projections.code.ua_graph import UaGraph

GRAPH_NAME = "knowledge-graph.json"
IMPORTED = "/import"
"""The source of a graph that `import` brought. No checkout can have this name."""


def graph_path(project: Project) -> str:
    paths = [f"{folder}/{GRAPH_NAME}" for folder in UA_FOLDERS]
    return next((path for path in paths if (project.root / path).exists()), paths[0])


def hash_of(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()[:32]


class UaGraphSource(Source):
    name = "ua_graph"
    follows = (GitSource,)
    watches = {"data": (GRAPH_NAME,)}

    def __init__(
        self, worktrees: Worktrees, ledger: Ledger, git: GitSource, indexer: Indexer
    ) -> None:
        indexer.on_discard.append(self._forget)
        self._worktrees, self._ledger, self._git = worktrees, ledger, git
        self._signatures: dict[str, object] = {}
        self._problems: dict[str, list[Problem]] = {}
        self._loaded = UaGraph()

    def problems(self, checkout: str) -> list[Problem]:
        return self._problems.get(checkout, [])

    def _forget(self) -> None:
        self._loaded = UaGraph()

    def inputs(self) -> object:
        """A checkout may bring its graph along."""
        return self._git.heads

    def scan(self) -> None:
        for project in self._worktrees.all():
            name, path = self._ledger.as_stored(project.checkout), graph_path(project)
            mark = (path, signature(project.root / path))
            if self._signatures.get(name) != mark:
                faults = self._follow(project, name, path if mark[1] else None)
                self._signatures[name] = mark
                self._problems[name] = [Problem(path, fault) for fault in faults]

    def _follow(self, project: Project, name: str, path: str | None) -> list[str]:
        """Returns what is wrong with the graph."""
        root = project.root
        try:
            raw = read_limited(root / path, limits.IMPORT_BYTES, within=root) if path else None
            return [f"{r.name} was rejected: {r.reason}." for r in self.take(name, raw)[2][:20]]
        except (LoregraphError, OSError) as error:
            if getattr(error, "code", "") == "storage":
                raise
            return [f"Skipped. {explain(error)}"]

    def take(self, source: str, raw: bytes | None) -> tuple[bool, int, list[Rejected]]:
        """Log a graph, or that it is gone. Returns whether it was new, its size and its faults."""
        _, previous, known = self._ledger.state.code.ua_graphs.get(source, (0, None, None))
        if raw is None:
            self._ledger.append([ForeignGraphRead(source, None, None, previous)] if known else [])
            return False, 0, []
        # Imported here because pydantic takes longer to load than a restart does.
        from loregraph.daemon.formats.understand_anything import read_graph

        graph, rejected = read_graph(raw)
        digest = hash_of(raw)
        if digest != known:
            self._ledger.append([ForeignGraphRead(source, digest, graph, previous)])
        return digest != known, len(graph["nodes"]) + len(graph["edges"]), rejected

    def graph(self, checkout: str, at: int | None) -> UaGraph:
        """The checkout's own, or else an imported one."""
        sources = self._ledger.state.code.ua_graphs
        found = (sources[name] for name in (checkout, IMPORTED) if name in sources)
        position = next((p for p, _, blob in found if blob and (at is None or p <= at)), 0)
        if position != (loaded := self._loaded).position:
            event = self._ledger.log.event_at(position) if position else None
            graph = event.graph if isinstance(event, ForeignGraphRead) else None
            self._loaded = loaded = UaGraph(graph, position)
        return loaded
