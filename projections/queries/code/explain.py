"""What a file, folder or symbol is, how it is connected, and what happened to it."""

import collections
from collections.abc import Mapping
from typing import Any

import msgspec

from loregraph.events.code_replies import Explained, Node, Owner, Unread
from loregraph.events.replies import Hit
from loregraph.events.support.sequences import grouped_by
from loregraph.projections.code.content import is_within
from loregraph.projections.code.file_history import Touch
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.namesake_tests import namesake_tests
from loregraph.projections.code.overrides import constructions, counterparts
from loregraph.projections.queries.code import hits
from loregraph.projections.queries.code.own_history import OwnHistory
from loregraph.projections.queries.code.targets import Target, find_target, other_meanings
from loregraph.projections.queries.knowledge.hits import hits_about
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.queries.results import at_lines
from loregraph.projections.text.shortening import plain_doc, shorten
from loregraph.projections.view import View

_OWNER_HALF_LIFE_DAYS = 730
_MOST_OWNERS = 3


def explain(
    view: View,
    text: str,
    limit: int,
    hidden_users: Mapping[str, str],
    own: OwnHistory | None = None,
) -> Explained:
    """A symbol has no history but its `own`, which only git can tell."""
    target = find_target(view, text)
    paths, symbol = target.files(view.code), target.symbol
    lists: dict[str, Any] = {"children": _children(view, target, paths)}
    left_out = 0
    for name, found in _connections(view, target).items():
        lists[name] = [hit for hit in found if view.in_scope(hit.path or "")]
        left_out += len(found) - len(lists[name])
    known = {hit.path for hit in lists["callers"]} | (set() if symbol else {target.path})
    lists["unread"] = [Unread(path, why) for path, why in hidden_users.items() if path not in known]
    places = {f"{target.path}:{n}" for n in (symbol.qualname, symbol.name)} if symbol else {*paths}
    lists["knowledge"] = current_first(view, hits_about(view, places))
    touches = own.touches(view) if own else _touches(view, [] if symbol else paths)
    totals = {name: len(found) for name, found in lists.items()} | {"history": len(touches)}
    node, notes = _node(view, target, paths), other_meanings(target) + view.scope_note(left_out)
    notes += own.notes if own else []
    if node.stale:
        notes.append("The summary is Understand Anything's, from before the file last changed.")
    return Explained(
        node=node,
        history=[hits.commit_hit(view, touch.sha) for touch in touches[:limit]],
        owners=_owners(view, touches),
        totals=totals,
        unfinished=own is not None and own.ending == "unfinished",
        truncated=max(totals.values()) > limit,
        notes=notes,
        **{name: found[:limit] for name, found in lists.items()},
    )


def _connections(view: View, target: Target) -> dict[str, list[Hit]]:
    code, path, symbol = view.code, target.path, target.symbol
    into, out = target.edges(code, incoming=True), target.edges(code, incoming=False)

    def imports(edges: list[Edge], incoming: bool) -> list[Edge]:
        """A symbol has those of its file's that lead where its own edges do."""
        ends = {edge.far_end(incoming)[0] for edge in edges}
        of_file = _of(Target(path).edges(code, incoming) if symbol else edges, "imports")
        return [edge for edge in of_file if edge.far_end(incoming)[0] in ends]

    # A call to an interface's or a base's method may end up here.
    made = constructions(code, path, symbol) if symbol else []
    callers = _of(into, "calls") + made or _of(into, "uses") + [
        msgspec.structs.replace(edge, confidence="guessed")
        for other_path, other, _ in (counterparts(code, path, symbol) if symbol else ())
        for edge in _of(code.edges_to(other_path, [other.qualname]), "calls")
    ]
    return {
        "callers": hits.edge_hits(view, callers, incoming=True),
        "callees": hits.edge_hits(view, _of(out, "calls"), incoming=False),
        "imports": hits.edge_hits(view, imports(out, incoming=False), incoming=False),
        "imported_by": hits.edge_hits(view, imports(into, incoming=True), incoming=True),
        "bases": hits.edge_hits(view, _of(out, "inherits"), incoming=False),
        "subclasses": hits.edge_hits(view, _of(into, "inherits"), incoming=True),
        "tests": _tests(view, path, into),
        "changes_with": [] if target.is_folder else _changes_with(view, path),
    }


def _of(edges: list[Edge], kind: str) -> list[Edge]:
    return [edge for edge in edges if edge.kind == kind]


def _node(view: View, target: Target, paths: list[str]) -> Node:
    code, path, symbol = view.code, target.path, target.symbol
    facts = None if target.is_folder else code.files[path].facts
    theirs = view.ua_node(path, symbol.qualname if symbol else "")
    complexity = max((code.files[file].complexity for file in paths), default=0)
    if symbol:
        hit, kind = hits.symbol_hit(view, path, symbol), symbol.kind
        summary = theirs.get("summary") or plain_doc(symbol.doc)
        within = (s for s in code.symbols(path) if is_within(s.qualname, symbol.qualname))
        complexity = symbol.complexity or max(inner.complexity for inner in within)
    elif target.is_folder:
        hit, kind, summary = hits.file_hit(path), "folder", hits.folder_summary(view, path)
    else:
        hit, kind, summary = hits.file_hit(path), "file", hits.summary_of(view, path)
        at_lines(hit, 1, max(code.files[path].lines, 1))
    hit.snippet = hit.snippet or shorten(summary)
    if theirs.get("summary") and (analysed_ms := view.ua_graph.analysed_ms) is not None:
        hit.stale = any(touch.time_ms > analysed_ms for touch in view.file_history.of(path))
    layers = collections.Counter(filter(None, map(view.layer, paths)))
    return Node(
        **msgspec.structs.asdict(hit),
        type=kind,
        summary=summary,
        signature=symbol.signature if symbol else "",
        language=facts.language if facts else None,
        complexity=complexity,
        layer=layers.most_common(1)[0][0] if layers else None,
        tags=theirs.get("tags") or [],
        partly_parsed=bool(facts and facts.partly_parsed),
    )


def _children(view: View, target: Target, paths: list[str]) -> list[Hit]:
    code = view.code
    if target.is_folder:
        ranked = sorted(
            paths, key=lambda path: -len(view.file_history.of(path)) * (1 + code.is_code(path))
        )
        return [hits.file_hit(path, code.files[path].summary) for path in ranked]
    content = code.files[target.path]
    if content.facts is None:
        return [hits.passage_hit(target.path, s, "") for s in content.sections if s.title]
    if target.symbol is None:
        symbols = hits.leading_symbols(view, target.path)
    else:
        parent = content.symbols.index(target.symbol)
        symbols = [symbol for symbol in content.symbols if symbol.parent == parent]
    return [hits.symbol_hit(view, target.path, symbol) for symbol in symbols]


def _tests(view: View, path: str, into: list[Edge]) -> list[Hit]:
    edges = grouped_by(
        [e for e in into if view.code.is_test(e.source_path)], lambda e: e.source_path
    )
    uses = collections.Counter({test: len(own) for test, own in edges.items()})
    named = namesake_tests(view.code, path)
    reasons = dict.fromkeys(named, "is named after it")
    reasons |= {test: f"uses it in {n} places" if n > 1 else "uses it" for test, n in uses.items()}
    ranked = sorted(reasons, key=lambda test: (test not in named, -uses[test], test))
    found = [hits.file_hit(test, reasons[test]) for test in ranked]
    for hit in found:
        hit.symbols = hits.places_of_use(edges.get(hit.title, ()))
    return found


def _changes_with(view: View, path: str) -> list[Hit]:
    commits, found = view.file_history.commit_count(path), []
    for other, count in sorted(
        view.file_history.companions(path).items(), key=lambda p: (-p[1], p[0])
    ):
        if other in view.code.files and (count > 1 or commits < 5):
            reason = f"in {count} of its {commits} commits" if commits > 1 else "in its only commit"
            found.append(hits.file_hit(other, reason, count / commits))
    return found


def _touches(view: View, paths: list[str]) -> list[Touch]:
    by_number = {touch.number: touch for file in paths for touch in view.file_history.of(file)}
    return [by_number[number] for number in sorted(by_number, reverse=True)]


def _owners(view: View, touches: list[Touch]) -> list[Owner]:
    weights: dict[str, float] = collections.defaultdict(float)
    commits: collections.Counter[str] = collections.Counter()
    latest: dict[str, str] = {}
    past = view.file_history
    for author, theirs in grouped_by(touches, lambda touch: touch.author).items():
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
