"""A small PlantUML diagram of the code that a finding is about."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from loregraph.daemon.analysers.structure.outline import folder_of, outline_of
from loregraph.projections.code.view import CodeView

_MOST_FILES = 6
_FEWEST_ARROWS = 3
_LABEL_CHARS = 60
# Creole's marks are doubled signs, or a sign at the start of a line.
_UNSAFE = re.compile(r"[^\w ./-]|^[\W_]|(?<=([_./-]))\1|[ _./-]$")
_HEADER = (
    "@startuml",
    "!pragma layout smetana",
    "skinparam shadowing false",
    "skinparam componentStyle rectangle",
)


def label(text: str) -> str:
    """In quotes, with whatever PlantUML could act on given by its code point."""
    shown = "".join(c if c.isprintable() else " " for c in text)
    shown = shown if len(shown) <= _LABEL_CHARS else f"…{shown[1 - _LABEL_CHARS :]}"
    return '"' + _UNSAFE.sub(lambda found: f"<U+{ord(found[0]):04X}>", shown or " ") + '"'


def diagram_of(code: CodeView, about: Sequence[str]) -> str | None:
    """Its files' strongest dependencies on each other. None if a sentence could say as much."""
    outline = outline_of(code)
    paths = [path for path in about if path in outline.into][:_MOST_FILES]
    uses = Counter(
        (path, edge.target_path)
        for path in paths
        for edge in outline.out_of[path]
        if edge.target_path in paths and edge.target_path != path
    )
    pairs = sorted(sorted(uses, key=lambda pair: (-uses[pair], pair))[: len(paths) + 2])
    names = sorted({name for pair in pairs for name in pair})
    arrows = [
        f"n{names.index(a)} {'<' * ((b, a) in pairs)}--> n{names.index(b)}"
        for a, b in pairs
        if (b, a) not in pairs or a < b
    ]
    if len(arrows) < _FEWEST_ARROWS:
        return None
    common = folder_of(posixpath.commonprefix(names))
    lines = [f"caption {label(f'in {common}')[1:-1]}"] if common else []
    for number, name in enumerate(names):
        lines.append(f"component {label(name.removeprefix(f'{common}/'))} as n{number}")
    return "\n".join([*_HEADER, *lines, *arrows, "@enduml"])
