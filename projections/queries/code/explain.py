"""What a file, folder or symbol is, how it is connected, and what happened to it."""

import collections
from typing import Any

import msgspec

from loregraph.events.code_replies import Explained, Node, Owner
from loregraph.events.replies import Evidence, Hit
from loregraph.projections.code.file_history import Touch
from loregraph.projections.code.linking.linker import Edge
from loregraph.projections.code.overrides import kin
from loregraph.projections.code.roles import is_runnable_test
from loregraph.projections.queries.code import hits as code_hits
from loregraph.projections.queries.code.hits import edge_hits, file_hit, summary_of, symbol_hit
from loregraph.projections.queries.code.reach import namesake_tests
from loregraph.projections.queries.code.targets import Target, find_target, other_meanings
from loregraph.projections.queries.search.hits import entity_hit
from loregraph.projections.text.excerpts import shorten
from loregraph.projections.view import View

_OWNER_HALF_LIFE_DAYS = 730
_MOST_OWNERS = 3


def explain(view: View, text: str, limit: int) -> Explained:
    target = find_target(view, text)
    code, path, symbol = view.code, target.path, target.symbol
    paths = code.tree.under(path) if target.is_folder else [path]
    names = [symbol.qualname] if symbol else None
    inside = set(paths)

    def leaves(edge: Edge) -> bool:
        if symbol is None:
            return not (edge.source_path in inside and edge.target_path in inside)
        ends = (edge.source, edge.target)
        is_inner = all(f"{end}.".startswith(f"{symbol.qualname}.") for end in ends)
        return edge.source_path != edge.target_path or not is_inner or ends[0] == ends[1]

    into = [edge for file in paths for edge in code.edges_to(file, names) if leaves(edge)]
    out = [edge for file in paths for edge in code.edges_from(file, names) if leaves(edge)]
    imports_in = [
        e
        for file in paths
        for e in code.edges_to(file)
        if e.kind == "imports" and e.source_path not in inside
    ]
    imports_out = [
        e
        for file in paths
        for e in code.edges_from(file)
        if e.kind == "imports" and e.target_path not in inside
    ]
    if symbol:
        imports_in = [e for e in imports_in if e.source_path in {edge.source_path for edge in into}]
        imports_out = [
            e for e in imports_out if e.target_path in {edge.target_path for edge in out}
        ]
    by_number = {touch.number: touch for file in paths for touch in view.past.of(file)}
    touches = [by_number[number] for number in sorted(by_number, reverse=True)]
    places = {f"{path}:{name}" for name in (symbol.qualname, symbol.name)} if symbol else inside
    # A call to an interface's or a base's method may end up here.
    through = [
        msgspec.structs.replace(edge, confidence="guessed")
        for other_path, other, _ in (kin(code, path, symbol) if symbol else ())
        if not _of(into, "calls")
        for edge in _of(code.edges_to(other_path, [other.qualname]), "calls")
    ]
    lists: dict[str, list[Hit]] = {
        "children": _children(view, target, paths),
        "callers": edge_hits(
            view, _of(into, "calls") or _of(into, "uses") + through, incoming=True
        ),
        "callees": edge_hits(view, _of(out, "calls"), incoming=False),
        "imports": edge_hits(view, imports_out, incoming=False),
        "imported_by": edge_hits(view, imports_in, incoming=True),
        "bases": edge_hits(view, _of(out, "inherits"), incoming=False),
        "subclasses": edge_hits(view, _of(into, "inherits"), incoming=True),
        "tests": _tests(view, path, into),
        "changes_with": [] if target.is_folder else _changes_with(view, path),
    }
    scoped = {
        name: [hit for hit in hits if view.in_scope(hit.path or "") or name == "children"]
        for name, hits in lists.items()
    }
    notes = other_meanings(target) + view.scope_note(
        sum(map(len, lists.values())) - sum(map(len, scoped.values()))
    )
    scoped["knowledge"] = [
        entity_hit(view, view.knowledge.entity(key))
        for key in code_hits.entities_about(view, places)
    ]
    totals = {**{name: len(hits) for name, hits in scoped.items()}, "history": len(touches)}
    cut: dict[str, Any] = {name: hits[:limit] for name, hits in scoped.items()}
    node = _node(view, target, paths)
    if node.stale:
        notes.append("The summary is Understand Anything's, from before the file last changed.")
    return Explained(
        node=node,
        history=[code_hits.commit_hit(view, touch.sha) for touch in touches[:limit]],
        owners=_owners(view, touches),
        totals=totals,
        truncated=any(total > limit for total in totals.values()),
        notes=notes,
        **cut,
    )


def _of(edges: list[Edge], kind: str) -> list[Edge]:
    return [edge for edge in edges if edge.kind == kind]


def _node(view: View, target: Target, paths: list[str]) -> Node:
    path, symbol = target.path, target.symbol
    content = view.code.files.get(path)
    facts = content.facts if content else None
    theirs = view.their_node(path, symbol.qualname if symbol else "")
    if symbol and content:
        base, kind = symbol_hit(view, path, symbol), symbol.kind
        summary = theirs.get("summary") or code_hits.plain_doc(symbol.doc)
        within = (s for s in content.symbols if f"{s.qualname}.".startswith(f"{symbol.qualname}."))
        complexity = symbol.complexity or max(inner.complexity for inner in within)
    else:
        base, kind = file_hit(path), "folder" if target.is_folder else "file"
        summary = (
            code_hits.folder_summary(view, path) if target.is_folder else summary_of(view, path)
        )
        complexity = max(view.code.files[file].complexity for file in paths) if paths else 0
        base.lines = (1, max(content.lines, 1)) if content else None
    layers = collections.Counter(filter(None, map(view.layer, paths)))
    return Node(
        base.id,
        base.kind,
        base.title,
        base.snippet or shorten(summary),
        0,
        [Evidence(path=path, lines=base.lines)],
        path,
        base.lines,
        stale=bool(theirs.get("summary")) and _changed_since(view, path, view.foreign.analysed_ms),
        type=kind,
        summary=summary,
        signature=symbol.signature if symbol else "",
        language=facts.language if facts else None,
        complexity=complexity,
        layer=layers.most_common(1)[0][0] if layers else None,
        tags=theirs.get("tags") or [],
        partly_parsed=bool(facts and facts.partly_parsed),
    )


def _changed_since(view: View, path: str, time_ms: int | None) -> bool:
    return time_ms is not None and any(touch.time_ms > time_ms for touch in view.past.of(path))


def _children(view: View, target: Target, paths: list[str]) -> list[Hit]:
    if target.is_folder:
        ranked = sorted(
            paths, key=lambda path: -len(view.past.of(path)) * (1 + view.code.is_code(path))
        )
        return [file_hit(path, view.code.files[path].summary) for path in ranked]
    content = view.code.files[target.path]
    if content.facts is None:
        return [code_hits.passage_hit(target.path, s, "") for s in content.sections if s.title]
    if target.symbol is None:
        symbols = code_hits.leading_symbols(view, target.path)
    else:
        parent = content.symbols.index(target.symbol)
        symbols = [symbol for symbol in content.symbols if symbol.parent == parent]
    return [symbol_hit(view, target.path, symbol) for symbol in symbols]


def _tests(view: View, path: str, into: list[Edge]) -> list[Hit]:
    uses = collections.Counter(
        edge.source_path
        for edge in into
        if view.code.role(edge.source_path) == "tests" and is_runnable_test(edge.source_path)
    )
    named = namesake_tests(view.code, path)
    return [
        file_hit(
            test,
            f"uses it in {uses[test]} places"
            if uses[test] > 1
            else "uses it"
            if uses[test]
            else "is named after it",
        )
        for test in sorted({*named, *uses}, key=lambda test: (test not in named, -uses[test], test))
    ]


def _changes_with(view: View, path: str) -> list[Hit]:
    commits = sum(not touch.is_sweep for touch in view.past.of(path))
    counts = {
        other: n for other, n in view.past.companions(path).items() if other in view.code.files
    }
    return [
        file_hit(
            other,
            f"in {counts[other]} of its {commits} commits" if commits > 1 else "in its only commit",
            counts[other] / commits,
        )
        for other in sorted(counts, key=lambda other: (-counts[other], other))
        if counts[other] > 1 or commits < 5
    ]


def _owners(view: View, touches: list[Touch]) -> list[Owner]:
    by_author: dict[str, list[Touch]] = collections.defaultdict(list)
    for touch in touches:
        by_author[touch.author].append(touch)
    weights: dict[str, float] = collections.defaultdict(float)
    commits: collections.Counter[str] = collections.Counter()
    latest: dict[str, str] = {}
    past = view.past
    for author, theirs in by_author.items():
        identity = view.state.history.person(author)
        # One name with several addresses is one person, under the latest.
        person = latest.setdefault(identity.partition(" <")[0], identity)
        if "[bot]" not in person:
            weights[person] += sum(
                past.weight(t, _OWNER_HALF_LIFE_DAYS) * (0.2 if t.is_sweep else 1) for t in theirs
            )
            commits[person] += len(theirs)
    total = sum(weights.values()) or 1
    leaders = sorted(weights, key=lambda person: (-weights[person], person))[:_MOST_OWNERS]
    return [Owner(person, commits[person], round(weights[person] / total, 2)) for person in leaders]
