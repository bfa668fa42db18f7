"""Our code graph in Understand Anything's format, with all that its own graph said."""

from collections.abc import Iterator
from typing import Any

import msgspec

from loregraph.events.code_replies import Onboarding
from loregraph.events.support.times import iso
from loregraph.projections.code.foreign import MADE_BY, records, spot_of
from loregraph.projections.code.layers import layers_of
from loregraph.projections.queries.code.hits import first_sentence, summary_of
from loregraph.projections.queries.code.reach import namesake_tests
from loregraph.projections.view import View

_OURS = {MADE_BY: "loregraph"}
_FUNCTIONS = ("function", "method")
_EDGES = {
    "imports": ("imports", 0.7),
    "calls": ("calls", 0.8),
    "inherits": ("inherits", 0.9),
    "uses": ("depends_on", 0.5),
}


def render_ua(view: View, guide: Onboarding, name: str) -> tuple[bytes, bytes]:
    """`knowledge-graph.json` and `meta.json`."""
    code, theirs = view.code, view.foreign.document
    ids: dict[tuple[str, str], str] = {}
    nodes = {node["id"]: node for node in _nodes(view, ids)}
    for node in records(theirs, "nodes"):
        spot = spot_of(node)
        is_deleted = spot and spot[0] not in code.files and view.past.of(spot[0])
        if not is_deleted:
            nodes.setdefault(node["id"], node)
    edges = {
        (e["source"], e["target"], e["type"]): e
        for e in (*_edges(view, ids), *records(theirs, "edges"))
    }
    members: dict[str, list[str]] = {}
    for path, layer in sorted(layers_of(code).of.items()):
        members.setdefault(layer, []).append(ids[path, ""])
    described = {layer.name: layer.description for layer in guide.layers}
    layers = records(theirs, "layers") or [
        {
            "id": f"layer:{n}",
            "name": layer,
            "description": described.get(layer, layer),
            "nodeIds": inside,
            **_OURS,
        }
        for n, (layer, inside) in enumerate(members.items(), start=1)
    ]
    tour = records(theirs, "tour") or [
        {
            "order": step.order,
            "title": step.title,
            "description": step.description,
            "nodeIds": [ids[p, ""] for p in step.paths if (p, "") in ids],
            **_OURS,
        }
        for step in guide.tour
    ]
    when, commit = iso(view.past.now_ms), code.head or ""
    languages = {c.facts.language for p, c in code.files.items() if c.facts and code.is_code(p)}
    project: dict[str, Any] = {
        "name": name,
        "languages": sorted(languages),
        "frameworks": [],
        "description": guide.overview,
        **_OURS,
    }
    if view.foreign.description:
        # Its summaries are as old as it says.
        project = dict(theirs["project"])
        when, commit = project.get("analyzedAt", when), project.get("gitCommitHash", commit)
    graph = {
        "version": "1.0.0",
        **theirs,
        "project": {**project, "analyzedAt": when, "gitCommitHash": commit},
        "nodes": list(nodes.values()),
        "edges": [edge for ends, edge in edges.items() if ends[0] in nodes and ends[1] in nodes],
        "layers": [_with_known_nodes(layer, nodes) for layer in layers],
        "tour": [_with_known_nodes(step, nodes) for step in tour],
    }
    meta = {
        "lastAnalyzedAt": when,
        "gitCommitHash": commit,
        "version": "1.0.0",
        "analyzedFiles": len(code.files),
    }
    return _pretty(graph), _pretty(meta)


def _nodes(view: View, ids: dict[tuple[str, str], str]) -> Iterator[dict[str, Any]]:
    taken = set()
    for path, content in sorted(view.code.files.items()):
        kind = (
            "file"
            if view.code.is_code(path)
            else "document"
            if view.code.role(path) == "docs"
            else "config"
        )
        ours: dict[str, Any] = {
            "id": f"{kind}:{path}",
            "type": kind,
            "name": path.rpartition("/")[2],
            "summary": summary_of(view, path) or path,
        }
        found = [("", ours, content.complexity)]
        for symbol in content.symbols:
            if symbol.kind not in ("constant", "variable"):
                kind = "function" if symbol.kind in _FUNCTIONS else "class"
                ours = {
                    "id": f"{kind}:{path}:{symbol.qualname}",
                    "type": kind,
                    "name": symbol.qualname,
                }
                ours |= {"summary": first_sentence(symbol.doc) or symbol.signature or symbol.name}
                found.append(
                    (
                        symbol.qualname,
                        {**ours, "lineRange": [symbol.first_line, symbol.last_line]},
                        symbol.complexity,
                    )
                )
        for qualname, node, complexity in found:
            level = "simple" if complexity <= 5 else "moderate" if complexity <= 15 else "complex"
            node = {**node, "filePath": path, "tags": [view.code.role(path)], "complexity": level}
            theirs = view.their_node(path, qualname)
            if theirs and theirs["id"] not in taken:
                node = {**node, **theirs, **{k: node[k] for k in ("lineRange",) if k in node}}
            else:
                node |= _OURS
            taken.add(node["id"])
            ids[path, qualname] = node["id"]
            yield node


def _edges(view: View, ids: dict[tuple[str, str], str]) -> Iterator[dict[str, Any]]:
    def edge(
        source: tuple[str, str], target: tuple[str, str], kind: str, weight: float
    ) -> Iterator[dict[str, Any]]:
        if source in ids and target in ids and source != target:
            yield {
                "source": ids[source],
                "target": ids[target],
                "type": kind,
                "direction": "forward",
                "weight": weight,
                **_OURS,
            }

    for path, content in sorted(view.code.files.items()):
        for symbol in content.symbols:
            parent = content.symbols[symbol.parent].qualname if symbol.parent >= 0 else ""
            yield from edge((path, parent), (path, symbol.qualname), "contains", 1.0)
        for link in view.code.links.edges_from(path) if content.facts else ():
            kind, weight = _EDGES[link.kind]
            weight = weight if link.confidence == "resolved" else 0.3
            yield from edge((path, link.source), (link.target_path, link.target), kind, weight)
        for test in namesake_tests(view.code, path):
            yield from edge((path, ""), (test, ""), "tested_by", 0.5)


def _with_known_nodes(record: dict[str, Any], nodes: dict[str, Any]) -> dict[str, Any]:
    return {**record, "nodeIds": [found for found in record.get("nodeIds") or () if found in nodes]}


def _pretty(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
