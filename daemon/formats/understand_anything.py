"""Reads and writes Understand Anything's `knowledge-graph.json`. Every field is kept."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import pydantic

from loregraph.daemon.formats.damaged_json import parse_json, read_json
from loregraph.daemon.formats.fields import check
from loregraph.events.code_replies import Onboarding
from loregraph.events.replies import Rejected
from loregraph.events.support.dates import iso
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text
from loregraph.projections.code.content import VALUE_KINDS
from loregraph.projections.code.layers import layers_of
from loregraph.projections.code.namesake_tests import namesake_tests
from loregraph.projections.code.ua_graph import MADE_BY, spot_of
from loregraph.projections.queries.code.hits import summary_of
from loregraph.projections.text.shortening import first_sentence
from loregraph.projections.view import View

_OURS = {MADE_BY: "loregraph"}
_VERSION = "1.0.0"
_EDGES = {
    "imports": ("imports", 0.7),
    "calls": ("calls", 0.8),
    "inherits": ("inherits", 0.9),
    "uses": ("depends_on", 0.5),
}
_Record = dict[str, Any]
_Ids = dict[tuple[str, str], str]
"""Each node's id, by its path and qualname."""


class _Node(pydantic.BaseModel, strict=True):
    id: str
    type: str
    name: str = ""
    filePath: str | None = None
    summary: str | None = None
    tags: list[str] | None = None


class _Edge(pydantic.BaseModel, strict=True):
    source: str
    target: str
    type: str


class _Group(pydantic.BaseModel, strict=True):
    description: str | None = None
    nodeIds: list[str] | None = None


class _Layer(_Group):
    name: str


class _Step(_Group):
    title: str
    order: float | None = pydantic.Field(None, strict=False)


_MODELS: dict[str, type[pydantic.BaseModel]] = {
    "nodes": _Node,
    "edges": _Edge,
    "layers": _Layer,
    "tour": _Step,
}


def is_graph(raw: bytes) -> bool:
    """Cheap enough to ask of a large export."""
    if b'"entityType"' in raw or '"nodes"' not in (text := decode_text(raw)):
        return False
    documents = parse_json(text).documents
    return any(isinstance(d, dict) and "nodes" in d and "entities" not in d for d in documents)


def read_graph(raw: bytes) -> tuple[_Record, list[Rejected]]:
    try:
        document = read_json(raw).whole()
    except ValueError as error:
        raise LoregraphError("unreadable", f"It cannot be read: {error}.") from None
    if not isinstance(document, dict) or not isinstance(document.get("nodes"), list):
        raise LoregraphError("unreadable", "It has no list of `nodes`.")
    rejected = []
    for name, model in _MODELS.items():
        given, document[name] = document.get(name), []
        for number, record in enumerate(given if isinstance(given, list) else (), start=1):
            try:
                check(model, record)
                document[name].append(record)
            except ValueError as error:
                label = isinstance(record, dict) and (record.get("id") or record.get("title"))
                rejected.append(Rejected(str(label or f"{name} {number}")[:300], str(error)))
    if not isinstance(document.get("project"), dict):
        document["project"] = {}
    return document, rejected


def render_ua(view: View, guide: Onboarding, name: str) -> tuple[bytes, bytes]:
    """`knowledge-graph.json` and `meta.json`: our graph, with all that its own said."""
    code, theirs = view.code, view.ua_graph
    ids: _Ids = {}
    nodes = {node["id"]: node for node in _nodes(view, ids)}
    for node in theirs.records("nodes"):
        spot = spot_of(node)
        is_deleted = spot and spot[0] not in code.files and view.file_history.of(spot[0])
        if not is_deleted:
            nodes.setdefault(node["id"], node)
    listed = (*_edges(view, ids), *theirs.records("edges"))
    edges = {(edge["source"], edge["target"], edge["type"]): edge for edge in listed}

    def groups(kind: str, ours: Iterable[_Record]) -> list[_Record]:
        return [
            group | {"nodeIds": [each for each in group.get("nodeIds") or () if each in nodes]}
            for group in theirs.records(kind) or (group | _OURS for group in ours)
        ]

    project = _project(view, guide, name)
    graph = {"version": _VERSION, **theirs.document} | {
        "project": project,
        "nodes": list(nodes.values()),
        "edges": [edge for ends, edge in edges.items() if ends[0] in nodes and ends[1] in nodes],
        "layers": groups("layers", _layers(view, guide, ids)),
        "tour": groups("tour", _tour(guide, ids)),
    }
    meta = {"lastAnalyzedAt": project["analyzedAt"], "gitCommitHash": project["gitCommitHash"]}
    return _pretty(graph), _pretty(meta | {"version": _VERSION, "analyzedFiles": len(code.files)})


def _project(view: View, guide: Onboarding, name: str) -> _Record:
    code = view.code
    made = {"analyzedAt": iso(view.file_history.now_ms), "gitCommitHash": code.head or ""}
    if view.ua_graph.description:
        # Its summaries are as old as it says.
        theirs: _Record = view.ua_graph.document["project"]
        return theirs | {key: theirs.get(key, value) for key, value in made.items()}
    languages = sorted({c.facts.language for c in code.files.values() if c.facts and c.is_code})
    project = {"name": name, "languages": languages, "frameworks": []}
    return {**project, "description": guide.overview, **_OURS, **made}


def _layers(view: View, guide: Onboarding, ids: _Ids) -> Iterator[_Record]:
    members: dict[str, list[str]] = {}
    for path, layer in sorted(layers_of(view.code).of.items()):
        members.setdefault(layer, []).append(ids[path, ""])
    described = {layer.name: layer.description for layer in guide.layers}
    for number, (name, inside) in enumerate(members.items(), start=1):
        said = described.get(name, name)
        yield {"id": f"layer:{number}", "name": name, "description": said, "nodeIds": inside}


def _tour(guide: Onboarding, ids: _Ids) -> Iterator[_Record]:
    for step in guide.tour:
        told = {"order": step.order, "title": step.title, "description": step.description}
        yield told | {"nodeIds": [ids[path, ""] for path in step.paths if (path, "") in ids]}


def _nodes(view: View, ids: _Ids) -> Iterator[_Record]:
    """Ours, under what its own graph says of each. Fills `ids`."""
    taken = set()
    for path in sorted(view.code.files):
        for qualname, complexity, node in _nodes_of(view, path):
            level = "simple" if complexity <= 5 else "moderate" if complexity <= 15 else "complex"
            node |= {"filePath": path, "tags": [view.code.role(path)], "complexity": level}
            if (theirs := view.ua_node(path, qualname)) and theirs["id"] not in taken:
                node |= theirs | ({"lineRange": node["lineRange"]} if qualname else {})
            else:
                node |= _OURS
            taken.add(node["id"])
            ids[path, qualname] = node["id"]
            yield node


def _nodes_of(view: View, path: str) -> Iterator[tuple[str, int, _Record]]:
    content, role = view.code.files[path], view.code.role(path)
    kind = "file" if content.is_code else "document" if role == "docs" else "config"
    node: _Record = {"id": f"{kind}:{path}", "type": kind, "name": path.rpartition("/")[2]}
    yield "", content.complexity, node | {"summary": summary_of(view, path) or path}
    for symbol in content.symbols:
        if symbol.kind not in VALUE_KINDS:
            kind = "function" if symbol.kind in ("function", "method") else "class"
            node = {"id": f"{kind}:{path}:{symbol.qualname}", "type": kind, "name": symbol.qualname}
            node["summary"] = first_sentence(symbol.doc) or symbol.signature or symbol.name
            node["lineRange"] = [symbol.first_line, symbol.last_line]
            yield symbol.qualname, symbol.complexity, node


def _edges(view: View, ids: _Ids) -> Iterator[_Record]:
    found = []
    for path, content in sorted(view.code.files.items()):
        for symbol in content.symbols:
            parent = content.symbols[symbol.parent].qualname if symbol.parent >= 0 else ""
            found.append(((path, parent), (path, symbol.qualname), "contains", 1.0))
        for edge in view.code.edges_from(path):
            kind, weight = _EDGES[edge.kind]
            weight = weight if edge.confidence == "resolved" else 0.3
            found.append((edge.start, edge.end, kind, weight))
        found += [((path, ""), (t, ""), "tested_by", 0.5) for t in namesake_tests(view.code, path)]
    for start, end, kind, weight in found:
        if start in ids and end in ids and start != end:
            ends = {"source": ids[start], "target": ids[end]}
            yield {**ends, "type": kind, "direction": "forward", "weight": weight, **_OURS}


def _pretty(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
