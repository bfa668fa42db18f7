"""A guide to a project, from what its code uses and what its people change."""

import collections
import math
import posixpath
from collections.abc import Iterable

from loregraph.events.code_replies import Folder, Layer, Onboarding, TourStep
from loregraph.events.replies import Hit
from loregraph.events.support.dates import DAY_MS
from loregraph.events.support.parsing import as_number
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.wording import counted
from loregraph.projections.code.content import VALUE_KINDS
from loregraph.projections.code.layers import layers_of
from loregraph.projections.code.roles import is_runnable_test, module_name
from loregraph.projections.queries.code import hits
from loregraph.projections.queries.commands import Declared, of_each_purpose, working_commands
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.text.shortening import first_sentence, shorten
from loregraph.projections.view import View

_HOTSPOT_HALF_LIFE_DAYS = 365
_YEAR_MS = 365 * DAY_MS
_MOST_ENTITIES_RANKED = 2000
_ENTRY_ENDINGS = ("go", "rs", "c", "cc", "cpp", "py", "java", "cs", "ts", "js")
_HELPERS = {"util", "utils", "typing", "types", "compat", "errors", "exceptions", "constants"}
_Step = tuple[str, str, list[str]]


def onboard(view: View, limit: int, declared: Iterable[Declared] = ()) -> Onboarding:
    code = view.code
    paths = sorted(filter(view.in_scope, code.files))
    sources = [path for path in paths if code.role(path) == "source"]
    sources = sources or list(filter(code.is_code, paths))
    ranked = _by_importance(view, sources)
    layers = _their_layers(view, ranked) or _our_layers(view, ranked)
    tour = _their_tour(view, set(paths)) or _our_tour(view, paths, ranked, limit)
    folders = _file_map(view, paths)
    commands = working_commands(view, declared)
    return Onboarding(
        overview=_overview(view, paths, sources),
        layers=layers[:limit],
        concepts=_concepts(view, ranked[:limit]),
        tour=[TourStep(order, *step) for order, step in enumerate(tour, start=1)],
        file_map=folders[:limit],
        hotspots=_hotspots(view, sources)[:limit],
        knowledge=_key_knowledge(view, limit),
        commands=of_each_purpose(commands, limit),
        truncated=max(len(layers), len(folders), len(ranked), len(commands)) > limit,
        notes=view.scope_note(len(code.files) - len(paths)),
    )


def _by_importance(view: View, sources: list[str]) -> list[str]:
    """A file matters if it is used, often changed and has some substance; all three, not one."""
    use = layers_of(view.code).use

    def importance(path: str) -> float:
        content = view.code.files[path]
        score = math.pow(math.log(2 + use.get(path, 0)), 1.5)
        score *= math.log(2 + view.file_history.commit_count(path))
        score *= math.log(2 + content.lines / 20)
        is_helper = not _HELPERS.isdisjoint({module_name(path), *path.split("/")})
        return score * (0.5 if is_helper else 1) * (1 if content.symbols else 0.2)

    return sorted(sources, key=lambda path: (-importance(path), path))


def _overview(view: View, paths: list[str], sources: list[str]) -> str:
    lines: collections.Counter[str] = collections.Counter()
    for path in sources:
        if facts := view.code.files[path].facts:
            lines[facts.language] += view.code.files[path].lines
    is_theirs = not view.scope and any(path in view.code.files for path, _ in view.ua_graph.nodes)
    said = (is_theirs and view.ua_graph.description) or hits.folder_summary(view, view.scope)
    languages = ", ".join(f"{name} ({count:,} lines)" for name, count in lines.most_common(3))
    tests = counted(sum(map(view.code.is_test, paths)), "test file")
    people = {view.state.history.person(touch.author) for touch in view.file_history.touches}
    size = f"It has {counted(len(sources), 'source file')} in {languages}, and {tests}."
    parts = [
        said,
        size if sources else "It has no source files in a language that loregraph parses.",
        f"{len(people):,} people have changed it." if len(people) > 1 else "",
    ]
    return " ".join(filter(None, parts))


def _our_layers(view: View, ranked: list[str]) -> list[Layer]:
    layer_of = layers_of(view.code).of
    members = grouped_by(ranked, lambda path: layer_of.get(path, "Other"))
    return [_layer(view, name, _about(view, name, paths), paths) for name, paths in members.items()]


def _their_layers(view: View, ranked: list[str]) -> list[Layer]:
    layers = []
    for layer in view.ua_graph.records("layers"):
        inside = set(view.ua_graph.paths(layer))
        if paths := [path for path in ranked if path in inside]:
            layers.append(_layer(view, layer["name"], layer.get("description") or "", paths))
    return layers


def _layer(view: View, name: str, description: str, paths: list[str]) -> Layer:
    inside, needs = set(paths), collections.Counter[str]()
    for source, target in layers_of(view.code).dependencies:
        if source in inside and (other := view.layer(target)) and other != name:
            needs[other] += 1
    return Layer(name, description, len(paths), paths[:3], [n for n, _ in needs.most_common(2)])


def _about(view: View, name: str, paths: list[str]) -> str:
    if ":" not in name and (said := hits.folder_summary(view, name)):
        return first_sentence(said)
    leaders = [s.name for path in paths[:4] for s in hits.leading_symbols(view, path)[:1]]
    return f"Its main symbols include {', '.join(leaders)}." if leaders else ""


def _concepts(view: View, ranked: list[str]) -> list[Hit]:
    concepts: dict[str, Hit] = {}
    for path in ranked:
        leading = hits.leading_symbols(view, path)[:3]
        types = [s for s in leading if s.kind not in ("function", *VALUE_KINDS)]
        for symbol in (types or leading)[:1]:
            said = view.ua_node(path, symbol.qualname).get("summary") or symbol.doc
            hit = hits.symbol_hit(view, path, symbol, first_sentence(said) or None)
            concepts.setdefault(symbol.name, hit)
    return list(concepts.values())


def _their_tour(view: View, present: set[str]) -> list[_Step]:
    steps = []
    for step in sorted(view.ua_graph.records("tour"), key=lambda s: as_number(s.get("order")) or 0):
        if paths := [path for path in view.ua_graph.paths(step) if path in present]:
            steps.append((step["title"], step.get("description") or "", paths))
    return steps


def _our_tour(view: View, paths: list[str], ranked: list[str], limit: int) -> list[_Step]:
    code, steps = view.code, []
    if readme := [p for p in paths if posixpath.dirname(p) == view.scope and "readme" in p.lower()]:
        steps.append(("What it is for", "The project's own introduction.", readme[:1]))
    # Files of one name, such as a base class and its subclass, are read together.
    by_name = grouped_by((path for path in ranked if not _is_entry(path)), module_name)
    stops = list(by_name.items())[:limit]
    if entry := next(filter(_is_entry, ranked), None):
        stops.insert(0, ("Where it starts", [entry]))
    for title, files in stops:
        steps.append((title, shorten(hits.summary_of(view, files[0]), 200), files[:2]))

    def reach(path: str) -> int:
        return len({e.end for e in code.edges_from(path) if code.role(e.target_path) == "source"})

    examples = [p for p in paths if code.role(p) == "examples" and not is_runnable_test(p)]
    for title, why, users in (
        ("See it used", "The examples that use most of it.", examples),
        ("See it tested", "The tests that exercise most of it.", [*filter(code.is_test, paths)]),
    ):
        if best := list(filter(reach, sorted(users, key=reach, reverse=True)[:2])):
            steps.append((title, why, best))
    return steps


def _is_entry(path: str) -> bool:
    stem, _, ending = posixpath.basename(path).partition(".")
    return stem in ("main", "Main", "Program") and ending in _ENTRY_ENDINGS


def _file_map(view: View, paths: list[str]) -> list[Folder]:
    base = f"{view.scope}/" if view.scope else ""
    below = (path for path in paths if "/" in path.removeprefix(base))
    tops = grouped_by(below, lambda path: path.removeprefix(base).partition("/")[0])
    folders = []
    for inside in tops.values():
        folder = posixpath.commonpath([posixpath.dirname(path) for path in inside])
        roles = collections.Counter(map(view.code.role, inside))
        role = "source" if 4 * roles["source"] >= len(inside) else roles.most_common(1)[0][0]
        summary = first_sentence(hits.folder_summary(view, folder), 120)
        folders.append(Folder(folder, len(inside), role, summary))
    return sorted(folders, key=lambda folder: (folder.role != "source", -folder.files, folder.path))


def _hotspots(view: View, sources: list[str]) -> list[Hit]:
    """Where change and complexity meet."""
    past, activity = view.file_history, view.file_history.activity(_HOTSPOT_HALF_LIFE_DAYS)
    changed = (path for path in sources if path in activity)
    heat = {p: activity[p] * math.log(2 + view.code.files[p].complexity) for p in changed}
    found = []
    for path in sorted(heat, key=lambda path: (-heat[path], path))[:100]:
        recent = sum(past.now_ms - touch.time_ms < _YEAR_MS for touch in past.of(path))
        commits, complexity = len(past.of(path)), view.code.files[path].complexity
        why = f"{recent} of its {commits} commits in the last year; complexity up to {complexity}"
        found.append(hits.file_hit(path, why, heat[path]))
    return found


def _key_knowledge(view: View, limit: int) -> list[Hit]:
    entities = view.knowledge.living(list(view.state.knowledge.entities)[:_MOST_ENTITIES_RANKED])
    entities.sort(key=lambda entity: (entity.is_derived, -(entity.significance or 5), entity.key))
    return current_first(view, (entity_hit(view, entity) for entity in entities), min(limit, 5))
