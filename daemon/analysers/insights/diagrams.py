"""Small PlantUML diagrams of the code that a finding is about."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import msgspec

from loregraph.daemon.analysers.structure.outline import Named, Outline, folder_of, leaders
from loregraph.events.types.code_facts import TYPE_KINDS

_MOST_NEIGHBOURS = 4
_MOST_FILES = 6
_MOST_SUBTYPES = 10
_MOST_METHODS = 6
_LABEL_CHARS = 60
# Creole's marks are doubled signs, or a sign at the start of a line.
_UNSAFE = re.compile(r"[^\w ./-]|^[\W_]|(?<=([_./-]))\1|[ _./-]$")
_HEADER = (
    "@startuml",
    "!pragma layout smetana",
    "skinparam shadowing false",
    "skinparam componentStyle rectangle",
)
_FOCUS = " #FFE9A8"


class Diagram(msgspec.Struct, frozen=True):
    caption: str
    lines: list[str]

    @property
    def source(self) -> str:
        return "\n".join([*_HEADER, *self.lines, "@enduml"])


def label(text: str) -> str:
    """In quotes, with whatever PlantUML could act on given by its code point."""
    shown = "".join(c if c.isprintable() else " " for c in text)
    shown = shown if len(shown) <= _LABEL_CHARS else f"…{shown[1 - _LABEL_CHARS :]}"
    return '"' + _UNSAFE.sub(lambda found: f"<U+{ord(found[0]):04X}>", shown or " ") + '"'


def diagrams_of(outline: Outline, about: Sequence[str]) -> list[Diagram]:
    splits = [outline.split(place) for place in about]
    symbols = [(path, name) for path, name in splits if (path, name) in outline.symbols]
    files = list(dict.fromkeys(path for path, _ in splits if path in outline.into))
    drawn = []
    if symbols:
        drawn += [_hierarchy(outline, symbols[0]), _calls(outline, symbols[0])]
    if folders := [place for place in about if place in outline.packages]:
        paths = outline.packages[folders[0]]
        drawn.append(_neighbours(outline, folders[0], paths, lambda p: folder_of(p) or p))
        busiest = Counter({path: len(outline.users([path], str)) for path in paths})
        drawn.append(_between(outline, leaders(busiest, _MOST_FILES), "Its main files"))
    elif between := _between(outline, files[:_MOST_FILES], "The files that it is about"):
        drawn.append(between)
    elif files and not any(drawn):
        drawn.append(_neighbours(outline, files[0], files[:1], str))
    return [diagram for diagram in drawn if diagram][:2]


def _neighbours(
    outline: Outline, place: str, paths: list[str], part: Callable[[str], str]
) -> Diagram | None:
    users = leaders(outline.users(paths, part), _MOST_NEIGHBOURS)
    needs = leaders(outline.needs(paths, part), _MOST_NEIGHBOURS)
    arrows = [(user, place) for user in users] + [(place, need) for need in needs]
    return _boxes("What chiefly uses it, and what it depends on", "component", arrows, place)


def _between(outline: Outline, paths: list[str], what: str) -> Diagram | None:
    uses = Counter(
        (path, edge.target_path)
        for path in paths
        for edge in outline.out_of[path]
        if edge.target_path in paths and edge.target_path != path
    )
    strongest = sorted(uses, key=lambda pair: (-uses[pair], pair))[: len(paths) + 2]
    return _boxes(f"{what}, and their strongest dependencies", "component", strongest, None)


def _calls(outline: Outline, named: Named) -> Diagram | None:
    path, name = named
    is_type = outline.symbols[named].kind in TYPE_KINDS

    def is_own(end: Named) -> bool:
        return end[0] == path and f"{end[1]}.".startswith(f"{name}.")

    def shown(end: Named) -> str:
        whole = end[1].partition(".")[0] if is_type else end[1]
        return outline.label((end[0], whole.partition("#")[0])) if whole else end[0]

    callers, callees = Counter[str](), Counter[str]()
    for edge in {*outline.into[path], *outline.out_of[path]}:
        if edge.kind == "calls" and is_own(edge.end) and not is_own(edge.start):
            callers[shown(edge.start)] += 1
        elif edge.kind == "calls" and is_own(edge.start) and not is_own(edge.end):
            callees[shown(edge.end)] += 1
    focus = shown(named)
    arrows = [(caller, focus) for caller in leaders(callers, _MOST_NEIGHBOURS)]
    arrows += [(focus, callee) for callee in leaders(callees, _MOST_NEIGHBOURS)]
    return _boxes("What chiefly calls it, and what it calls", "rectangle", arrows, focus)


def _hierarchy(outline: Outline, named: Named) -> Diagram | None:
    bases, subtypes = outline.bases.get(named, []), outline.subtypes.get(named, [])
    if not (bases or subtypes):
        return None
    shown = list(dict.fromkeys([named, *bases[:_MOST_NEIGHBOURS], *subtypes[:_MOST_SUBTYPES]]))
    lines = ["hide empty members", *["left to right direction"] * (len(subtypes) > 4)]
    for number, each in enumerate(shown):
        kind = "interface" if outline.is_contract(each) else "class"
        lines.append(f"{kind} {label(outline.label(each))} as n{number}{'' if number else _FOCUS}")
    methods = leaders(outline.overridden(named), _MOST_METHODS)
    lines += [f"n0 : {label(method)[1:-1]}()" for method in methods]
    arrow = "<|.." if outline.is_contract(named) else "<|--"
    for number, each in enumerate(shown[1:], start=1):
        lines.append(f"n{number} <|-- n0" if each in bases else f"n0 {arrow} n{number}")
    is_cut = len(subtypes) > _MOST_SUBTYPES
    return Diagram("Its hierarchy" + ", with some of its subtypes" * is_cut, lines)


def _boxes(
    caption: str, shape: str, arrows: Iterable[tuple[str, str]], focus: str | None
) -> Diagram | None:
    if not (pairs := sorted({(a, b) for a, b in arrows if a != b})):
        return None
    names = sorted({name for pair in pairs for name in pair})
    common = folder_of(posixpath.commonprefix(names))
    lines = [f"caption {label(f'in {common}')[1:-1]}"] if common else []
    for number, name in enumerate(names):
        short = name.removeprefix(f"{common}/")
        lines.append(f"{shape} {label(short)} as n{number}{_FOCUS if name == focus else ''}")
    for a, b in pairs:
        if (b, a) not in pairs or a < b:
            lines.append(f"n{names.index(a)} {'<' * ((b, a) in pairs)}--> n{names.index(b)}")
    return Diagram(caption, lines)
