"""Layers: folders, with a large flat one split into Leiden communities of its call graph."""

import collections
import math
import posixpath
import random
import threading

import msgspec

from loregraph.projections.code.roles import module_name
from loregraph.projections.code.view import CodeView

_MOST_LAYER_SHARE = 0.3
_FEWEST_FILES = 3
_SPLIT_ABOVE_FILES = 12
_FILES_FOR_EACH_NEWCOMER = 100
_ROLE_NAMES = {
    "tests": "Tests",
    "docs": "Documentation",
    "examples": "Examples",
    "tooling": "Tooling",
}
# igraph has one random generator for the whole process.
_seeding = threading.Lock()


class Layers(msgspec.Struct, frozen=True):
    of: dict[str, str]
    """Each file's."""
    dependencies: dict[tuple[str, str], float]
    """Between source files."""
    use: dict[str, float]
    """How much each source file is used by other code."""


def layers_of(code: CodeView) -> Layers:
    return code.cached("layers", lambda: _find_layers(code))


def layer_of(code: CodeView, path: str) -> str | None:
    """In a large project a few changed files redraw no layer; new ones join their neighbours."""
    if (role := code.role(path)) != "source":
        return _ROLE_NAMES.get(role) if path in code.files else None
    if code.drift * _FILES_FOR_EACH_NEWCOMER <= len(code.files):
        known = code.layer_names
        if path in known:
            return known[path]
        beside = (p for p in sorted(code.tree.beside(path)) if code.role(p) == "source")
        if name := next(filter(None, map(known.get, beside)), None):
            return name
    return layers_of(code).of.get(path)


def _find_layers(code: CodeView) -> Layers:
    sources = sorted(path for path in code.files if code.role(path) == "source")
    counts = collections.Counter(
        (edge.source_path, path)
        for path in sources
        for edge in code.edges_to(path)
        if edge.source_path != path and edge.confidence == "resolved"
    )
    use: dict[str, float] = dict.fromkeys(sources, 0.0)
    dependencies = {}
    for (source, target), count in counts.items():
        use[target] += math.sqrt(count) * (1 if source in use else 0.3)
        if source in use:
            dependencies[source, target] = math.sqrt(count)
    of: dict[str, str] = {}
    most = max(_SPLIT_ABOVE_FILES, _MOST_LAYER_SHARE * len(sources))
    for folder, paths in _by_folder("", sources, most):
        is_flat = 2 * sum(posixpath.dirname(path) == folder for path in paths) > len(paths)
        is_split = is_flat and len(paths) > _SPLIT_ABOVE_FILES
        parts = _communities(paths, dependencies) if is_split else [paths]
        for part in parts:
            ranked = sorted(part, key=lambda path: (-use[path], path))
            leaders = list(dict.fromkeys(map(module_name, ranked)))[:3]
            name = folder or "Top level"
            of |= dict.fromkeys(part, f"{name}: {', '.join(leaders)}" if parts[1:] else name)
    of |= {path: role for path in code.files if (role := _ROLE_NAMES.get(code.role(path)))}
    code.layer_names, code.drift = of, 0
    return Layers(of, dependencies, use)


def _by_folder(folder: str, paths: list[str], most: float) -> list[tuple[str, list[str]]]:
    """Go down while a folder is too large to be one layer, or only leads to another."""
    below: dict[str, list[str]] = collections.defaultdict(list)
    for path in paths:
        step, slash, _ = path.removeprefix(f"{folder}/" if folder else "").partition("/")
        below[posixpath.join(folder, step) if slash else folder].append(path)
    own = below.pop(folder, [])
    if folder and len(paths) <= most and (own or len(below) > 1):
        return [(folder, paths)]
    groups = []
    for child, inside in below.items():
        if folder and len(inside) < _FEWEST_FILES and len(inside) < len(paths):
            own += inside
        else:
            groups += _by_folder(child, inside, most)
    return [(folder, own), *groups] if own else groups


def _communities(paths: list[str], dependencies: dict[tuple[str, str], float]) -> list[list[str]]:
    import igraph

    number = {path: index for index, path in enumerate(paths)}
    inner = sorted(pair for pair in dependencies if pair[0] in number and pair[1] in number)
    if not inner:
        return [paths]
    graph = igraph.Graph(n=len(paths), edges=[(number[a], number[b]) for a, b in inner])
    weights = [dependencies[pair] for pair in inner]
    with _seeding:
        igraph.set_random_number_generator(random.Random(0))
        found = graph.community_leiden("modularity", weights=weights, n_iterations=5)
    parts = [[paths[index] for index in community] for community in found]
    large = [part for part in parts if len(part) >= _FEWEST_FILES]
    rest = [path for part in parts if len(part) < _FEWEST_FILES for path in part]
    return [*large, rest] if rest else large
