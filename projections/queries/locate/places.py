"""Which of the project's files a path of another machine, or a module's name, means."""

import posixpath
from collections.abc import Sequence

from loregraph.projections.code.roles import module_name
from loregraph.projections.code.view import CodeView
from loregraph.projections.queries.locate.task import Place

_MOST_MEANINGS = 4
_INSTALLED = {"node_modules", "site-packages", "dist-packages", "vendor", "gems"}


def files_at(code: CodeView, place: Place) -> list[str]:
    """A built or compiled file stands for its source, whose ending may differ."""
    if place.path in code.files:
        return [place.path]
    spelled, fitting = _parts(place.path), {}
    for path in code.tree.namesakes(place.path):
        own = _parts(path)
        shared = _shared_ending(spelled, own)
        is_same_kind = posixpath.splitext(path)[1] == posixpath.splitext(place.path)[1]
        defines = any(symbol.name == place.function for symbol in code.symbols(path))
        # Any library may have a `utils.py` too, so a name alone must be all that one side has.
        is_whole = shared == len(spelled) or (shared == len(own) and _INSTALLED.isdisjoint(spelled))
        if defines or (is_same_kind and is_whole) or (shared > 1 and "/" in place.path):
            fitting[path] = (shared, is_same_kind, defines)
    best = max(fitting.values(), default=None)
    found = sorted(path for path, fit in fitting.items() if fit == best)
    return found if len(found) <= _MOST_MEANINGS else []


def modules_named(code: CodeView, parts: Sequence[str]) -> list[str]:
    """The files of the longest start of a dotted name that is a module."""
    for end in range(len(parts), 1, -1):
        namesakes = code.tree.namesakes(f"{parts[end - 1]}.x")
        found = [p for p in namesakes if _shared_ending(parts[:end], _parts(p)) > 1]
        if found := sorted(filter(code.is_code, found)):
            return found if len(found) <= _MOST_MEANINGS else []
    return []


def _parts(path: str) -> list[str]:
    *folders, name = (part for part in path.split("/") if part not in ("", ".", ".."))
    is_of_folder = module_name(path) != posixpath.splitext(name)[0]
    return folders if is_of_folder else [*folders, module_name(path)]


def _shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    return len(posixpath.commonprefix([list(one[::-1]), list(other[::-1])]))
