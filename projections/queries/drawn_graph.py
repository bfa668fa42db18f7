"""The graph as it is drawn: groups that show a few of their members until they are expanded."""

import heapq
import itertools
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, TypeVar

from loregraph.events.requests.base import several
from loregraph.events.requests.viewer import GetGraph
from loregraph.events.support import limits
from loregraph.events.support.dates import iso, iso_or_none
from loregraph.events.viewer_replies import Graph, GraphEdge, GraphNode
from loregraph.projections.code.layers import layers_of
from loregraph.projections.queries.chats.hits import session_hit
from loregraph.projections.queries.knowledge.overviews import EntityOverview, overviews
from loregraph.projections.view import AsOf, View

T = TypeVar("T")

_KEY_ENTITIES, _KEY_ENTITIES_OF_A_TYPE = 10, 2
_FIRST_SOURCE_FILES = 400
_FIRST_MEMBERS = 14
_MOST_LAYERS = 24
_MOST_OF_A_GROUP = 2000
_MOST_CHANGES_REVEALED = 300
_MOST_COMMITS = 300
_MOST_FILES_OF_A_COMMIT = 40
_FEW_LAYERS = 8
_OTHER_FILES, _OTHER_LAYERS = "Other files", "Smaller layers"
_KNOWLEDGE = "group:knowledge"


def draw_graph(view: View, asked: GetGraph, then: AsOf | None) -> Graph:
    """The files that differ from `then` are shown, and say how."""
    return _Drawing(view, asked).graph(then)


class _Drawing:
    def __init__(self, view: View, asked: GetGraph) -> None:
        self._view, self._everything = view, asked.everything
        self._expanded, self._revealed = set(several(asked.expand)), set(several(asked.reveal))
        for node in list(self._revealed):
            if node.startswith("symbol:"):
                self._expanded.add(f"file:{node.removeprefix('symbol:').rpartition(':')[0]}")
        self._revealed |= self._expanded
        self._nodes: dict[str, GraphNode] = {}
        self._is_cut = False
        self._layer_of: dict[str, str] = {}

    def graph(self, then: AsOf | None) -> Graph:
        changes = dict(self._changes(then)) if then else {}
        self._revealed.update(itertools.islice(changes, _MOST_CHANGES_REVEALED))
        known = sorted(
            overviews(self._view),
            key=lambda o: (-(o.significance or 5), o.source != "manual", -o.updated_ms, o.key),
        )
        for one in (one for one in known if one.id in self._expanded):
            self._revealed.update(self._ends(one))
        self._add_files()
        self._add_knowledge(known)
        edges = [*self._add_commits(), *self._dependencies(), *self._ties(known)]
        edges += self._add_chats()
        edges += self._add_symbols()
        for node_id in changes.keys() & self._nodes.keys():
            self._nodes[node_id].change = changes[node_id]
        shown = [e for e in dict.fromkeys(edges) if {e.source, e.target} <= self._nodes.keys()]
        return Graph(nodes=list(self._nodes.values()), edges=shown, truncated=self._is_cut)

    def _changes(self, then: AsOf) -> Iterator[tuple[str, Literal["added", "changed"]]]:
        former = {
            self._view.file_history.latest_name(path): blob for path, blob in then.files.items()
        }
        for path, key in sorted(self._view.code.keys.items()):
            blob = then.files.get(path) or former.get(path)
            if blob is None or not key.startswith(blob):
                yield f"file:{path}", "added" if blob is None else "changed"

    def _add(self, node: GraphNode) -> None:
        if len(self._nodes) < limits.GRAPH_NODES:
            self._nodes[node.id] = node
        else:
            self._is_cut = True

    def _fill(self, group: GraphNode, members: dict[str, T], first: int) -> list[tuple[str, T]]:
        """Adds the group, and returns the members that it shows, each with its node's id."""
        most = limits.GRAPH_NODES if self._everything else _MOST_OF_A_GROUP
        count = most if self._is_open(group.id) else first
        shown = [m for n, m in enumerate(members.items()) if n < count or m[0] in self._revealed]
        group.size, group.hidden = len(members), len(members) - len(shown)
        if members:
            self._add(group)
        return shown if group.id in self._nodes else []

    def _add_files(self) -> None:
        view, layers = self._view, layers_of(self._view.code)
        members: dict[str, list[str]] = defaultdict(list)
        for path in sorted(view.code.files, key=lambda path: (-layers.use.get(path, 0), path)):
            members[view.layer(path) or _OTHER_FILES].append(path)
        for name in sorted(members, key=lambda name: -len(members[name]))[_MOST_LAYERS:]:
            members[_OTHER_LAYERS] += members.pop(name)
        sources = sum(view.code.role(path) == "source" for path in view.code.files)
        for name, paths in sorted(members.items()):
            role = Counter(map(view.code.role, paths)).most_common(1)[0][0]
            share = _FIRST_SOURCE_FILES * len(paths) // max(sources, 1) if role == "source" else 0
            layer = GraphNode(f"layer:{name}", "layer", name, type=role, layer=name)
            self._layer_of |= dict.fromkeys(paths, name)
            if role == "source":
                self._layer_of = dict.fromkeys(map(posixpath.dirname, paths), name) | self._layer_of
            files = {f"file:{path}": path for path in paths}
            for node_id, path in self._fill(layer, files, max(share, _FIRST_MEMBERS)):
                content = view.code.files[path]
                node = GraphNode(node_id, "file", posixpath.basename(path), layer.id, path=path)
                node.size = max((section.last_line for section in content.sections), default=1)
                node.hidden = sum(not symbol.local for symbol in content.symbols)
                node.type, node.layer = view.code.role(path), name
                self._add(node)

    def _add_symbols(self) -> Iterator[GraphEdge]:
        code = self._view.code
        for file in [node for node in self._nodes.values() if node.kind == "file" and node.hidden]:
            if not self._is_open(file.id) or file.path is None:
                continue
            file.hidden = 0
            for symbol in (s for s in code.files[file.path].symbols if not s.local):
                node_id = f"symbol:{file.path}:{symbol.qualname}"
                node = GraphNode(node_id, "symbol", symbol.qualname, file.id, type=symbol.kind)
                node.size = symbol.last_line - symbol.first_line + 1
                node.layer, node.path = file.layer, file.path
                self._add(node)
            if file.id in self._expanded and code.is_code(file.path):
                for edge in (*code.edges_from(file.path), *code.edges_to(file.path)):
                    source = self._code_id(edge.source_path, edge.source)
                    target = self._code_id(edge.target_path, edge.target)
                    if edge.confidence == "resolved" and source != target:
                        yield GraphEdge(source, target, edge.kind)

    def _is_open(self, node_id: str) -> bool:
        return self._everything or node_id in self._expanded

    def _code_id(self, path: str, qualname: str) -> str:
        file = f"file:{path}"
        return f"symbol:{path}:{qualname}" if qualname and self._is_open(file) else file

    def _add_knowledge(self, known: list[EntityOverview]) -> None:
        """The key entities stand by themselves, beside what they are about."""
        seen = Counter[str]()
        varied: list[tuple[int, int, str]] = []
        for one in known:
            seen[one.type] += 1
            varied.append(((seen[one.type] - 1) // _KEY_ENTITIES_OF_A_TYPE, len(varied), one.key))
        keys = {key for *_, key in sorted(varied)[:_KEY_ENTITIES]}
        group = GraphNode(_KNOWLEDGE, "group", "Knowledge", type="entity")
        alone = [(one.id, one) for one in known if one.key in keys]
        rest = {one.id: one for one in known if one.key not in keys}
        for node_id, one in alone + self._fill(group, rest, 2 * _FIRST_MEMBERS):
            layers = (self._layer_of.get(place.partition(":")[0]) for place in one.about)
            node = GraphNode(node_id, "entity", one.name, None if one.key in keys else group.id)
            node.type, node.layer = one.type, next(filter(None, layers), None)
            node.significance, node.time = one.significance, iso_or_none(one.updated_ms or None)
            node.private = not self._view.knowledge.shared.entity(one.key).alive
            self._add(node)

    def _add_commits(self) -> Iterator[GraphEdge]:
        asked = (node.removeprefix("commit:") for node in sorted(self._revealed))
        newest = itertools.islice(self._newest_commits(), _MOST_COMMITS)
        known = self._view.state.history.commits
        commits = {f"commit:{s}": known[s] for s in (*newest, *filter(self._view.commit, asked))}
        group = GraphNode("group:commits", "group", "Recent commits", type="commit")
        for node_id, commit in self._fill(group, commits, _FIRST_MEMBERS):
            size, time = len(changes := commit.changes), iso(commit.time_ms)
            self._add(GraphNode(node_id, "commit", commit.subject, group.id, size, time=time))
            for change in changes[:_MOST_FILES_OF_A_COMMIT]:
                yield GraphEdge(node_id, f"file:{change.path}", "changed")

    def _newest_commits(self) -> Iterator[str]:
        """But for merges."""
        commits, head = self._view.state.history.commits, self._view.code.head
        seen, waiting = {head}, [(0, head)] if head and head in commits else []
        while waiting:
            if len(commits[sha := heapq.heappop(waiting)[1]].parents) < 2:
                yield sha
            for parent in set(commits[sha].parents) - seen:
                seen.add(parent)
                if parent in commits:
                    heapq.heappush(waiting, (-commits[parent].time_ms, parent))

    def _add_chats(self) -> Iterator[GraphEdge]:
        view = self._view
        found = (view.transcript(session.transcripts[0]) for session in view.state.sessions.all())
        chats = sorted(filter(None, found), key=lambda chat: (-(chat.started_ms or 0), chat.path))
        group = GraphNode("group:chats", "group", "Chats", type="session")
        members = {f"session:{chat.session_id}": chat for chat in chats}
        for node_id, chat in self._fill(group, members, _FIRST_MEMBERS):
            hit = session_hit(view, chat)
            node = GraphNode(node_id, "session", hit.title, group.id, len(chat.turns))
            node.path, node.time, node.private = hit.path, hit.time, hit.private
            self._add(node)
            for link in view.state.links.of_session(chat.session_id) if view.is_now else ():
                yield GraphEdge(node.id, f"commit:{link.sha}", "led to")
                yield from (GraphEdge(node.id, f"file:{path}", "edited") for path in link.paths)

    def _dependencies(self) -> Iterator[GraphEdge]:
        """Between layers only the strongest, as all of them would be a hairball."""
        between: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for (source, target), weight in layers_of(self._view.code).dependencies.items():
            yield GraphEdge(f"file:{source}", f"file:{target}", "uses", round(weight, 1))
            if (ours := self._layer_of[source]) != (theirs := self._layer_of[target]):
                between[ours][theirs] += weight
        most = 2 if len(between) <= _FEW_LAYERS else 1
        for ours, used in sorted(between.items()):
            for theirs in heapq.nlargest(most, sorted(used), key=used.__getitem__):
                weight = round(used[theirs], 1)
                yield GraphEdge(f"layer:{ours}", f"layer:{theirs}", "depends on", weight)

    def _ties(self, known: list[EntityOverview]) -> Iterator[GraphEdge]:
        for one in known:
            if (node := self._nodes.get(one.id)) is None:
                continue
            if node.id not in self._expanded:
                node.hidden = len(set(self._ends(one)) - self._nodes.keys())
            if node.layer and node.parent is None:
                yield GraphEdge(node.id, f"layer:{node.layer}", "about")
            for path in self._paths(one):
                yield GraphEdge(node.id, f"file:{path}", "about")
            for kind, target in one.relations:
                yield GraphEdge(node.id, f"entity:{target}", kind)

    def _ends(self, one: EntityOverview) -> list[str]:
        files = (f"file:{path}" for path in self._paths(one))
        return [*files, *(f"entity:{target}" for _, target in one.relations)]

    def _paths(self, one: EntityOverview) -> list[str]:
        paths = (
            self._view.file_history.latest_name(place.partition(":")[0]) for place in one.about
        )
        return [path for path in paths if path in self._view.code.files]
