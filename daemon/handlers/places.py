"""Looks up the code that knowledge is about. It need not exist, but the reply then says so."""

import os
from collections.abc import Iterable
from pathlib import Path

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.editor import label
from loregraph.events.requests.base import Texts, several
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.knowledge.anchors import split, symbol_named
from loregraph.projections.view import View

_LEAST_LIKENESS = 60


def places_named(call: Call, view: View, given: Texts) -> tuple[list[str], list[str]]:
    """As they are recorded, and notes on those that are not as they were given."""
    found: list[str] = []
    notes: list[str] = []
    for text in filter(str.strip, several(given)):
        place, on_path = _located(call, text)
        place = label(call, place, "A path")
        with call.ledger.reading():
            place, on_code = _checked(call, view, place)
        found.append(place)
        notes += map(call.ledger.as_stored, [*on_path, *on_code])
    return list(dict.fromkeys(found)), notes


def _located(call: Call, place: str) -> tuple[str, list[str]]:
    """Relative to the root and spelt as on disk, with a note if that is not how it was given."""
    path, colon, symbol = place.partition(":")
    if "\0" not in place and os.path.lexists(call.cwd / place):
        path, colon, symbol = place, "", ""
    given = call.in_checkout(path)
    from_root = [] if os.path.isabs(path) else [os.path.normpath(path)]
    spellings = (_on_disk(call.project.root, one) for one in (given, *from_root))
    real = next(filter(None, spellings), given)
    return real + colon + symbol, [_respelt(given, real)] * (real != given)


def _checked(call: Call, view: View, place: str) -> tuple[str, list[str]]:
    """With its symbol spelt as in the code, and a note if there is no such code."""
    root, code = call.project.root, view.code
    if os.path.lexists(root / place):
        return place, []
    path, name = split(view, place)
    if not os.path.lexists(root / path):
        nearest = _nearest_place(view, path)
        return place, [_missing(f"There is no file or folder {path} in this checkout", nearest)]
    if (root / path).is_dir():
        return place, [_missing(f"{path} is a folder, and has no symbols or lines", None)]
    if (content := code.files.get(path)) is None or (name and not content.facts):
        return place, [f"{place} could not be checked, as that file has not been parsed."]
    if not name:
        line = place.rpartition(":")[2].partition("-")[0]
        is_past_end = line.isdecimal() and int(line[:9]) > content.lines
        return place, [_missing(f"{path} ends at line {content.lines}", None)] * is_past_end
    if (symbol := symbol_named(content, name)) is None:
        nearest = _nearest(name, (one.qualname for one in content.symbols), ".")
        return place, [_missing(f"{path} has no symbol {name}", nearest and f"{path}:{nearest}")]
    if symbol.qualname.endswith(name):
        return place, []
    real = f"{path}:{symbol.qualname}"
    return real, [_respelt(place, real)]


def _on_disk(root: Path, path: str) -> str | None:
    """Folders are listed, as some file systems find a name in any letter case and git does not."""
    parts: list[str] = []
    for part in Path(path).parts:
        try:
            names = os.listdir(root.joinpath(*parts))
        except OSError:
            return None
        alike = [part] if part in names else [n for n in names if key_of(n) == key_of(part)]
        if len(alike) != 1:
            return None
        parts += alike
    return "/".join(parts) or path


def _nearest_place(view: View, path: str) -> str | None:
    """A symbol may have been given without its file."""
    code = view.code
    for file, symbol in code.symbols_named(path):
        if f".{symbol.qualname}".lower().endswith(f".{path}".lower()):
            return f"{file}:{symbol.qualname}"
    files = {*code.files, *code.skipped} or set(view.checked_out.files)
    folders = {file[:cut] for file in files for cut, char in enumerate(file) if char == "/"}
    return _nearest(path, files | folders, "/")


def _nearest(given: str, known: Iterable[str], separator: str) -> str | None:
    """A name is also compared by its last parts, as the first ones may have been left out."""
    from rapidfuzz import fuzz

    wanted, depth = given.lower(), given.count(separator) + 1

    def likeness(name: str) -> tuple[float, float]:
        whole = fuzz.ratio(wanted, name.lower())
        ending = separator.join(name.lower().split(separator)[-depth:])
        return max(whole, fuzz.ratio(wanted, ending)), whole

    best = max(sorted(known), key=likeness, default=None)
    return best if best and likeness(best)[0] >= _LEAST_LIKENESS else None


def _missing(fault: str, nearest: str | None) -> str:
    return f"{fault}; it is recorded as given.{f' Did you mean {nearest}?' if nearest else ''}"


def _respelt(given: str, real: str) -> str:
    return f"{given} is recorded as {real}, which is how this checkout spells it."
