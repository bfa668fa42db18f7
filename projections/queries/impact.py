"""What a change touches: other files, tests, docs, layers, and how risky that is."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from loregraph.events.code_replies import Impact
from loregraph.events.replies import Evidence, Hit
from loregraph.events.wording import first_few
from loregraph.projections.code.blast import Blast, Changes, Reached
from loregraph.projections.code.content import Content
from loregraph.projections.code.linking.linker import Edge
from loregraph.projections.code.roles import is_runnable_test
from loregraph.projections.fixes import is_fix
from loregraph.projections.queries.code_hits import entities_about, file_hit
from loregraph.projections.queries.hits import entity_hit
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.terms import exact_name
from loregraph.projections.view import View

Risk = Literal["none", "low", "medium", "high"]

# An ordinary word, such as `run`, is in the docs whether or not they speak of that function.
_DISTINCTIVE = re.compile(r"[A-Za-z]\w*(?:[a-z0-9]_[a-z]|[a-z][A-Z])\w*")
_MOST_NAMES = 20
_MENTION = 0.12
_HALF_YEAR_MS = 182 * 86_400_000


def impact(
    view: View, index: SearchIndex, changes: Changes, former: dict[str, Content], limit: int
) -> Impact:
    """`former` has the earlier content of each file that is deleted or loses a symbol."""
    code = view.code
    blast = Blast(code, view.past, changes)
    broken = code.broken_edges(former) if former else []
    blast.add_broken(broken)
    for symbols in changes.values():
        for name in (symbols or ())[:_MOST_NAMES]:
            _add_mentions(view, index, blast, name.rpartition(".")[2])
    reached = blast.ranked()
    inside = [(path, found) for path, found in reached if view.in_scope(path)]
    results = [_hit(path, found) for path, found in inside]
    tests = [_changed_hit(view, p, changes[p]) for p in changes if _is_test(view, p)]
    tests += [hit for hit in results if _is_test(view, hit.path or "")]
    users = [path for path, found in reached if found.edge and code.role(path) == "source"]
    lists = {
        "changed": [_changed_hit(view, path, symbols) for path, symbols in changes.items()],
        "results": results,
        "users": [
            hit
            for hit in results
            if code.role(hit.path or "") not in ("tests", "docs")
            and (hit.confidence or "mentions " in hit.snippet)
        ],
        "tests": tests,
        "docs": [hit for hit in results if code.role(hit.path or "") == "docs"],
        "knowledge": [
            entity_hit(view, view.knowledge.entity(k)) for k in entities_about(view, set(changes))
        ],
    }
    risk, reasons = _risk(
        view,
        changes,
        broken,
        users,
        sum(bool(found.edge) for _, found in reached),
        has_tests=bool(tests),
    )
    return Impact(
        changed=lists["changed"][: max(limit, 100)],
        results=results[:limit],
        users=lists["users"][:limit],
        tests=tests[:limit],
        docs=lists["docs"][:limit],
        knowledge=lists["knowledge"][:limit],
        layers=list(dict.fromkeys(filter(None, map(view.layer, (*changes, *users)))))[:limit],
        risk=risk,
        risk_reasons=reasons,
        totals={name: len(hits) for name, hits in lists.items()},
        truncated=len(results) > limit,
        notes=view.scope_note(len(reached) - len(inside)),
    )


def _add_mentions(view: View, index: SearchIndex, blast: Blast, name: str) -> None:
    """Docs, templates and settings have no edges."""
    matches = index.match(exact_name(name), ["doc"], 500) if _DISTINCTIVE.fullmatch(name) else []
    counts = Counter(path for match in matches for path, _ in view.code.sections.get(match.key, ()))
    for path, count in counts.items():
        blast.add(path, _MENTION * min(count, 3), f"mentions {name}")


def _is_test(view: View, path: str) -> bool:
    return view.code.is_code(path) and view.code.role(path) == "tests" and is_runnable_test(path)


def _hit(path: str, found: Reached) -> Hit:
    hit = file_hit(path, found.why, found.chance)
    if edge := found.edge:
        hit.confidence, hit.lines = edge.confidence, (edge.line, edge.line)
        hit.evidence = [Evidence(path=path, lines=hit.lines)]
    return hit


def _changed_hit(view: View, path: str, symbols: Sequence[str] | None) -> Hit:
    names = [name or "its top level" for name in symbols or ()]
    if path not in view.code.files:
        return file_hit(path, view.code.skipped.get(path, "deleted"))
    return file_hit(path, first_few(names, 5))


def _risk(
    view: View,
    changes: Changes,
    broken: list[Edge],
    users: list[str],
    all_users: int,
    *,
    has_tests: bool,
) -> tuple[Risk, list[str]]:
    """Each reason is worth points: two make it medium, and four high."""
    code, past, commits = view.code, view.past, view.state.history.commits
    sources = [path for path in changes if code.role(path) == "source"]
    if not (sources or broken):
        return (
            ("low", ["No source file changes."]) if changes else ("none", ["Nothing has changed."])
        )
    complexity, hardest = max(
        (
            (symbol.complexity, symbol.qualname)
            for path in sources
            for symbol in (code.files[path].symbols if path in code.files else ())
            if (names := changes[path]) is None or symbol.qualname in names
        ),
        default=(0, ""),
    )
    fixes = {
        touch.sha
        for path in sources
        for touch in past.of(path)[-200:]
        if past.now_ms - touch.time_ms < _HALF_YEAR_MS and not touch.is_sweep
        if is_fix(commits[touch.sha].subject)
    }
    removed = list(dict.fromkeys(edge.target or edge.target_path for edge in broken))
    signs = [
        (
            min(len(users).bit_length() - 1, 3) if users else 0,
            f"{len(users)} other source files use it.",
        ),
        (
            2 * (all_users - len(users) >= 8),
            f"{all_users - len(users)} tests and examples use it directly, as outside code may.",
        ),
        (4 * bool(broken), f"It removes {', '.join(removed[:3])}, which other files still use."),
        (2 * (not has_tests), "No test is known to reach it."),
        (int(complexity > 15), f"{hardest} has a complexity of {complexity}."),
        (int(len(fixes) >= 3), f"It needed {len(fixes)} fixes in the last six months of commits."),
        (int(len(sources) >= 10), f"It spans {len(sources)} source files."),
    ]
    points = sum(worth for worth, _ in signs)
    reasons = [text for worth, text in signs if worth] or [
        "Little depends on it, and it has tests."
    ]
    return ("high" if points >= 4 else "medium" if points >= 2 else "low"), reasons
