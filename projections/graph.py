"""The knowledge graph in igraph, and its GraphML export.

An added edge costs igraph about as much as a rebuild, so the graph is built from the folded
dicts in one batch when something needs it.
"""

import posixpath
from pathlib import Path
from typing import TYPE_CHECKING

from loregraph.events.support.dates import iso_or_none
from loregraph.events.types import registers
from loregraph.projections.chats.rows import Session
from loregraph.projections.git.history import CommitHistory
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.state import State
from loregraph.projections.text.paths import PathResolver

if TYPE_CHECKING:
    import igraph

_NODE_FIELDS = ("name", "kind", "label", "time", "path", "lines")
_CHANGE_EDGES = {"A": "added", "D": "deleted"}
_NOT_XML = dict.fromkeys({*range(32), 0x7F, 0xFFFE, 0xFFFF} - set(b"\t\n\r"), "\ufffd")


class _Builder:
    def __init__(self) -> None:
        self.nodes: dict[str, tuple[str, ...]] = {}
        self.edges: dict[tuple[str, str, str], float] = {}

    def node(
        self,
        kind: str,
        key: str,
        label: str,
        time_ms: int | None = None,
        path: str = "",
        lines: str = "",
    ) -> str:
        name = f"{kind}:{key}"
        if name not in self.nodes:
            self.nodes[name] = (name, kind, label, iso_or_none(time_ms) or "", path, lines)
        return name

    def file(self, path: str) -> str:
        return self.node("file", path, path, path=path)

    def edge(self, source: str, kind: str, target: str, confidence: float = 1.0) -> None:
        self.edges[source, kind, target] = confidence

    def build(self) -> "igraph.Graph":
        import igraph

        names = sorted(self.nodes)
        number = {name: index for index, name in enumerate(names)}
        edges = sorted(edge for edge in self.edges if edge[0] in number and edge[2] in number)
        return igraph.Graph(
            n=len(names),
            edges=[(number[source], number[target]) for source, _, target in edges],
            directed=True,
            vertex_attrs={
                field: [self.nodes[name][column] for name in names]
                for column, field in enumerate(_NODE_FIELDS)
            },
            edge_attrs={
                "type": [kind for _, kind, _ in edges],
                "confidence": [self.edges[edge] for edge in edges],
            },
        )


def build_graph(state: State) -> "igraph.Graph":
    builder = _Builder()
    for checkout in state.checkouts.values():
        for path in checkout.files:
            builder.file(path)
    _add_history(builder, state.history)
    resolver = PathResolver({node[4] for node in builder.nodes.values() if node[1] == "file"})
    for session in sorted(state.sessions.all(), key=lambda session: session.id):
        _add_session(builder, state, session, resolver)
    _add_knowledge(builder, state.knowledge)
    return builder.build()


def graphml(graph: "igraph.Graph") -> bytes:
    import tempfile

    graph = graph.copy()
    for field in _NODE_FIELDS:
        # XML cannot hold most control characters, even escaped.
        graph.vs[field] = [value.translate(_NOT_XML) for value in graph.vs[field]]
    graph.es["type"] = [kind.translate(_NOT_XML) for kind in graph.es["type"]]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "graph.graphml")
        graph.write_graphml(str(scratch))
        return scratch.read_bytes()


def _add_history(builder: _Builder, history: CommitHistory) -> None:
    for sha, commit in history.commits.items():
        if not commit.counts:
            continue
        node = builder.node("commit", sha, commit.subject, commit.time_ms)
        person = history.person(commit.author)
        builder.edge(builder.node("person", person, person), "authored", node)
        for parent in commit.parents:
            builder.edge(node, "follows", f"commit:{parent}")
        for quoted in commit.reverts:
            for reverted in history.starting_with(quoted):
                builder.edge(node, "reverts", f"commit:{reverted}")
        for change in commit.changes:
            file = builder.file(change.path)
            builder.edge(node, _CHANGE_EDGES.get(change.status, "modified"), file)
            if change.old_path is not None:
                builder.edge(builder.file(change.old_path), "renamed_to", file)


def _add_knowledge(builder: _Builder, knowledge: Knowledge) -> None:
    merged = knowledge.merged()
    for entity in merged.living(knowledge.entities):
        node = builder.node("entity", entity.key, entity.name, entity.newest_ms)
        for place in entity.about:
            builder.edge(node, "about", builder.file(place.partition(":")[0]))
        for relation in merged.outgoing(entity.key):
            kind = registers.relation_type(relation.write.value)
            builder.edge(node, kind, f"entity:{relation.target}")


def _add_session(builder: _Builder, state: State, session: Session, resolver: PathResolver) -> None:
    sessions = state.sessions
    fullest = sessions.transcripts[session.transcripts[0]]
    label = fullest.title or posixpath.basename(fullest.path)
    node = builder.node("session", session.id, label, fullest.started_ms, fullest.path)
    for number, (transcript, index) in enumerate(sessions.turns_of(session), start=1):
        turn, place = sessions.turns[transcript.turns[index]], sessions.place_of(transcript, index)
        lines = f"{place.first_line}-{place.last_line}"
        key = f"{session.id}:{number}"
        turn_node = builder.node("turn", key, turn.role, place.time_ms, transcript.path, lines)
        builder.edge(node, "contains", turn_node)
        for sha, confidence in state.links.commits_of(transcript.turns[index]):
            builder.edge(turn_node, "led_to", f"commit:{sha}", confidence)
        for kind, mentions in (("read", turn.read), ("wrote", turn.written)):
            for mention in mentions:
                if path := resolver.resolve(mention, transcript.path):
                    builder.edge(turn_node, kind, builder.file(path))
