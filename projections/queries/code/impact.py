"""What a change touches: other files, tests, docs, layers, and how risky that is."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import Any

from loregraph.events.code_replies import Impact, Risk, Unread
from loregraph.events.replies import Hit, SymbolSpan
from loregraph.events.support.dates import DAY_MS
from loregraph.events.support.wording import counted, first_few
from loregraph.projections.code.content import Content, Versions
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.roles import is_distinctive, role_of
from loregraph.projections.learned.subjects import is_fix
from loregraph.projections.queries.code.dependents import Changes, Reached, ReachedFiles
from loregraph.projections.queries.code.hits import file_hit, places_of_use
from loregraph.projections.queries.code.unread import why_change_is_unread
from loregraph.projections.queries.knowledge.hits import hits_about
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.queries.results import at_lines
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.terms import exact_name
from loregraph.projections.view import View

_MOST_NAMES = 20
_FEWEST_LISTED = 100
_MENTION = 0.12
_HALF_YEAR_MS = 182 * DAY_MS


def impact(
    view: View,
    index: SearchIndex,
    changes: Changes,
    versions: Versions,
    hidden_users: Mapping[str, str],
    limit: int,
    told: Container[str] = (),
) -> Impact:
    """`hidden_users` are files that were not parsed and name what changes, each with why.

    `told` are the ids of the knowledge that is listed elsewhere.
    """
    code = view.code
    former = {path: old.facts for path, (old, new) in versions.items() if old and _loses(old, new)}
    reach = ReachedFiles(code, view.file_history, changes)
    broken = code.links.broken_edges(former) if former else []
    reach.add_broken(broken)
    for symbols in changes.values():
        for name in (symbols or ())[:_MOST_NAMES]:
            _add_mentions(view, index, reach, name.rpartition(".")[2])
    reached = reach.ranked()
    inside = [(path, found) for path, found in reached if view.in_scope(path)]
    results = [_hit(path, found) for path, found in inside]
    changed = [_changed_hit(path, symbols, versions[path][1]) for path, symbols in changes.items()]
    users = [path for path, found in reached if found.edge and code.role(path) == "source"]
    # A guess is no test of the change, and no limit cuts a caller off for a mere companion.
    known = [hit for hit in results if reach.files[hit.title].reasons]
    known.sort(key=lambda hit: not reach.files[hit.title].is_caller)
    others = [hit for hit in known if code.role(hit.title) not in ("tests", "docs")]
    about = current_first(view, hits_about(view, set(changes)))
    lists: dict[str, list[Any]] = {
        "changed": changed,
        "results": results,
        "users": [hit for hit in others if hit.confidence or reach.files[hit.title].is_mention],
        "tests": [hit for hit in changed + known if code.is_test(hit.title)],
        "docs": [hit for hit in known if code.role(hit.title) == "docs"],
        "knowledge": [hit for hit in about if hit.id not in told],
        "layers": list(dict.fromkeys(filter(None, map(view.layer, (*changes, *users))))),
    }
    doubts = {p: why for p in changes if (why := why_change_is_unread(p, *versions[p]))}
    linked = {path for path, found in reached if found.edge}
    doubts |= {path: why for path, why in sorted(hidden_users.items()) if path not in linked}
    unread = lists["unread"] = [Unread(path, why) for path, why in doubts.items()]
    roles = {
        path: role_of(path, is_code=True)
        for path, pair in versions.items()
        if any(content and content.is_code for content in pair)
    }
    has_tests = bool(lists["tests"])
    risk, reasons = _risk(view, changes, roles, broken, unread, users, len(linked), has_tests)
    limits = dict.fromkeys(("changed", "unread"), max(limit, _FEWEST_LISTED))
    cut: dict[str, Any] = {name: found[: limits.get(name, limit)] for name, found in lists.items()}
    return Impact(
        **cut,
        risk=risk,
        risk_reasons=reasons,
        totals={name: len(hits) for name, hits in lists.items()},
        truncated=len(results) > limit,
        notes=view.scope_note(len(reached) - len(inside)),
    )


def _add_mentions(view: View, index: SearchIndex, reach: ReachedFiles, name: str) -> None:
    """Docs, templates and settings have no edges."""
    matches = index.match(exact_name(name), ["doc"], 500) if is_distinctive(name) else []
    counts = Counter(path for match in matches for path, _ in view.code.sections.get(match.key, ()))
    for path, count in counts.items():
        reach.add(path, _MENTION * min(count, 3), f"mentions {name}")
        if path in reach.files:
            reach.files[path].is_mention = True


def _hit(path: str, found: Reached) -> Hit:
    hit = file_hit(path, found.why, found.chance)
    hit.symbols = places_of_use(found.uses)
    if edge := found.edge:
        hit.confidence = edge.confidence
        at_lines(hit, edge.line, edge.line)
    return hit


def _loses(old: Content, new: Content | None) -> bool:
    """Whether the file, or a symbol of it, is gone. Of one that is not read, nobody knows."""
    if old is new or not old.facts or (new and new.skipped):
        return False
    kept = {symbol.qualname for symbol in new.symbols} if new else set()
    return new is None or any(symbol.qualname not in kept for symbol in old.symbols)


def _changed_hit(path: str, symbols: Sequence[str] | None, content: Content | None) -> Hit:
    names = [name or "its top level" for name in symbols or ()]
    hit = file_hit(path, (content.skipped or first_few(names, 5)) if content else "deleted")
    changing = set(symbols or ())
    hit.symbols = [
        SymbolSpan(symbol.qualname, (symbol.first_line, symbol.last_line))
        for symbol in (content.symbols if content else ())
        if symbol.qualname in changing
    ]
    placed = {symbol.name for symbol in hit.symbols}
    hit.about = [f"{path}:{name}" if name else path for name in symbols or () if name not in placed]
    return hit


def _risk(
    view: View,
    changes: Changes,
    roles: Mapping[str, str],
    broken: list[Edge],
    unread: list[Unread],
    users: list[str],
    all_users: int,
    has_tests: bool,
) -> tuple[Risk, list[str]]:
    """Each reason is worth points: two make it medium, and four high. `roles` is of code only."""
    code, past, commits = view.code, view.file_history, view.state.history.commits
    sources = [path for path, role in roles.items() if role == "source"]
    if not changes:
        return "none", ["Nothing has changed."]
    if not (sources or broken or users or unread):
        kinds = " and ".join(sorted(set(roles.values())))
        return "low", [f"Only the code of {kinds} changes." if kinds else "No source file changes."]
    complexity, hardest = max(
        (
            (symbol.complexity, symbol.qualname)
            for path in sources
            for symbol in code.symbols(path)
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
    others = all_users - len(users)
    signs = [
        (sum(len(users) >= n for n in (2, 4, 8)), f"{len(users)} other source files use it."),
        (2 * (others >= 8), f"{others} tests and examples use it directly, as outside code may."),
        (4 * bool(broken), f"It removes {first_few(removed, 3)}, which other files still use."),
        (2 * (bool(sources or broken) and not has_tests), "No test is known to reach it."),
        (int(complexity > 15), f"{hardest} has a complexity of {complexity}."),
        (int(len(fixes) >= 3), f"It needed {len(fixes)} fixes in the last six months of commits."),
        (int(len(sources) >= 10), f"It spans {len(sources)} source files."),
    ]
    points = sum(worth for worth, _ in signs)
    reasons = [text for worth, text in signs if worth]
    # Not knowing is no sign of danger, so it adds no points. It only rules out "low".
    if unread:
        names = first_few([item.path for item in unread])
        files = names if len(unread) == 1 else f"{counted(len(unread), 'file')} ({names})"
        reasons.insert(0, f"It may be higher: {files} could not be understood.")
    risk: Risk = "high" if points >= 4 else "medium" if points >= 2 or unread else "low"
    return risk, reasons or [f"Little depends on it{', and it has tests' * has_tests}."]
