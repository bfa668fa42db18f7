"""Packages, and the main modules of a project that is mostly one package."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from loregraph.daemon.analysers.structure.descriptions import (
    cited,
    described,
    foremost,
    listed,
    purpose,
    purpose_of,
)
from loregraph.daemon.analysers.structure.outline import Named, Outline, folder_of, leaders
from loregraph.events.types.code_facts import FUNCTION_KINDS, TYPE_KINDS
from loregraph.events.types.findings import Finding, RelationTo
from loregraph.events.types.values import Evidence
from loregraph.projections.code.file_history import Touch
from loregraph.projections.code.roles import module_name
from loregraph.projections.queries.code.hits import folder_front

_FEWEST_LINES = 150
_FEWEST_SYMBOLS = 3
_FEWEST_FILES_TO_SPLIT = 8
_FEWEST_IN_FAMILY = 3
_MOST_NAMED = 4
_FEWEST_HOT_COMMITS = 20
_HOT_SHARE = 0.4

Touches = Mapping[str, Sequence[Touch]]
"""The commits that changed each file."""


class Part(msgspec.Struct, frozen=True):
    place: str
    paths: list[str]

    @property
    def is_module(self) -> bool:
        return self.paths == [self.place]

    @property
    def name(self) -> str:
        return f"{self.place or 'Top-level'} {'module' if self.is_module else 'package'}"

    def of(self, path: str) -> str:
        """Another file, as seen from here: a module's neighbours are files, the rest packages."""
        is_beside = self.is_module and folder_of(path) == folder_of(self.place)
        return path if is_beside else folder_of(path) or path


def main_parts(outline: Outline, most: int, taken: set[Named]) -> list[Part]:
    """The weightiest first. A module that is little but one of the `taken` types is left out."""
    parts = [Part(folder, paths) for folder, paths in outline.packages.items()]
    for package in list(parts):
        if _is_most(outline, package) and len(package.paths) >= _FEWEST_FILES_TO_SPLIT:
            told = {
                path
                for path, name in taken
                for symbol in [outline.symbols[path, name]]
                if 4 * (symbol.last_line - symbol.first_line) > outline.lines([path])
            }
            parts += [Part(path, [path]) for path in package.paths if path not in told]

    def weight(part: Part) -> float:
        users = len(outline.users(part.paths, str))
        return math.log(outline.lines(part.paths)) * math.log(8 + users) / (1 + part.is_module)

    alike = _lookalikes(outline, parts)
    telling = (part for part in parts if part.place not in alike and _is_telling(outline, part))
    return sorted(telling, key=lambda part: (-weight(part), part.place))[:most]


def component(outline: Outline, part: Part, names: Mapping[str, str], touches: Touches) -> Finding:
    """`names` are those of the components, by place."""
    needs, users = outline.needs(part.paths, part.of), outline.users(part.paths, part.of)
    key = _key_symbols(outline, part)
    source, said = _purpose(outline, part)
    subject = f"`{part.place}`" if part.place else "The top-level package"
    main = f"chiefly defines {listed(sorted(name for _, name in key))}"
    observations = [f"{subject}: {said}", f"It {main}."] if said else [f"{subject} {main}."]
    for path, name in key:
        where = "" if part.is_module else posixpath.basename(path)
        observations += filter(None, [described(outline.symbols[path, name], where)])
    observations += _connections(outline, part, needs, users)
    observations += _hotspot(part, touches)
    links = [RelationTo("depends_on", names[n]) for n in leaders(needs, _MOST_NAMED) if n in names]
    share = max(len(users) / max(len(outline.packages), len(names), 4), _is_most(outline, part))
    return Finding(
        id=f"code_graph:component:{part.place or '.'}",
        name=part.name,
        type="Component",
        observations=tuple(observations),
        evidence=(
            *([Evidence(path=source)] if said else []),
            *(cited(path, outline.symbols[path, name]) for path, name in key),
        ),
        confidence=outline.sureness(part.paths),
        time_ms=last_change_ms(touches, part.paths),
        about=(part.place,) if part.place else tuple(sorted({path for path, _ in key})),
        tags=("structure",),
        significance=4 + (not part.is_module) + (share >= 0.25) + (share >= 0.5),
        relations=(*links, *part_of(part.place, names)),
    )


def last_change_ms(touches: Touches, paths: Iterable[str]) -> int:
    return max((touch.time_ms for path in paths for touch in touches[path]), default=0)


def part_of(place: str, names: Mapping[str, str]) -> list[RelationTo]:
    """The nearest component above it."""
    while place := folder_of(place):
        if place in names:
            return [RelationTo("part_of", names[place])]
    return []


def _lookalikes(outline: Outline, parts: list[Part]) -> set[str]:
    """Sibling packages that state no purpose and define the same type: that type tells of them."""
    silent = {p.place for p in parts if not p.is_module and not _purpose(outline, p)[1]}
    families: dict[tuple[str, str], set[str]] = {}
    for path, name in outline.types:
        if (place := folder_of(path)) in silent:
            families.setdefault((folder_of(place), name), set()).add(place)
    return {place for each in families.values() if len(each) >= _FEWEST_IN_FAMILY for place in each}


def _is_most(outline: Outline, part: Part) -> bool:
    return 2 * outline.lines(part.paths) > outline.total_lines


def _is_telling(outline: Outline, part: Part) -> bool:
    if outline.lines(part.paths) < _FEWEST_LINES or not (key := _key_symbols(outline, part)):
        return False
    symbols = sum(len(outline.code.files[path].symbols) for path in part.paths)
    is_connected = bool(outline.users(part.paths, str) or outline.needs(part.paths, str))
    is_documented = any(purpose_of(outline.symbols[named]) for named in key)
    has_purpose = bool(_purpose(outline, part)[1])
    if not (is_documented or has_purpose or outline.users(part.paths, str)):
        return False
    return symbols >= _FEWEST_SYMBOLS and is_connected + is_documented + has_purpose >= (
        2 if part.is_module or not is_connected else 1
    )


def _key_symbols(outline: Outline, part: Part) -> list[Named]:
    """The exported ones, then the large and much used, with most weight on use from outside."""
    inside, outside_weight = set(part.paths), 0 if _is_most(outline, part) else 4
    weights: dict[Named, float] = {}
    for path in part.paths:
        for symbol in outline.code.files[path].symbols:
            is_plain = symbol.qualname == symbol.name and not symbol.name.startswith("_")
            if is_plain and symbol.kind in TYPE_KINDS | FUNCTION_KINDS:
                named = (path, symbol.name)
                size = symbol.last_line - symbol.first_line + 2 + 10 * len(outline.methods(named))
                users = set(outline.used_by.get(named, ()))
                weights[named] = math.sqrt(size) * (
                    1
                    + len(users)
                    + outside_weight * (len(users - inside) + outline.exported[named])
                )

    def is_offered(named: Named) -> bool:
        return named in outline.exported or (named[0].endswith(".go") and named[1][0].isupper())

    ranked = sorted(weights, key=lambda named: (not is_offered(named), -weights[named], named))
    by_name: dict[str, Named] = {}
    for named in ranked:
        by_name.setdefault(named[1], named)
    return sorted(list(by_name.values())[:_MOST_NAMED])


def _purpose(outline: Outline, part: Part) -> tuple[str, str]:
    """The file that says what it is for, and its words."""
    files = outline.code.files
    if part.is_module:
        fronts = part.paths
    else:
        name = posixpath.basename(part.place)
        fronts = [path for path in part.paths if files[path].summary.startswith("Package ")]
        fronts += filter(None, [folder_front(outline.code, part.place)])
        fronts += [path for path in part.paths if module_name(path) == name]
    return next(((p, said) for p in fronts if (said := purpose(files[p].summary))), ("", ""))


def _connections(
    outline: Outline, part: Part, needs: Counter[str], users: Counter[str]
) -> Iterator[str]:
    if needs:
        yield f"It depends on {foremost(needs, _MOST_NAMED)}."
    if users:
        alone = "" if needs else ", and depends on nothing else in the project"
        yield f"It is used by {foremost(users, _MOST_NAMED)}{alone}."
    # An import may be for type checking alone, so only calls show a real cycle.
    called = {
        part.of(e.target_path) for p in part.paths for e in outline.out_of[p] if e.kind == "calls"
    }
    mutual = Counter(
        other
        for path in part.paths
        for edge in outline.into[path]
        if edge.kind == "calls" and edge.source_path not in part.paths
        if (other := part.of(edge.source_path)) in called
    )
    if mutual:
        yield f"It is in a dependency cycle: calls go both ways with {foremost(mutual, 3)}."


def _hotspot(part: Part, touches: Touches) -> Iterator[str]:
    counts = Counter({path: sum(not t.is_sweep for t in touches[path]) for path in part.paths})
    [busiest] = leaders(counts, 1)
    is_hot = counts[busiest] >= max(_FEWEST_HOT_COMMITS, _HOT_SHARE * counts.total())
    if is_hot and len(part.paths) > 3:
        yield f"`{busiest}` is its hotspot: no other of its files has changed as often."
