"""Finds the file, folder or symbol that somebody named."""

import posixpath
from collections.abc import Collection

import msgspec

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.wording import first_few
from loregraph.events.types.code_facts import Symbol
from loregraph.projections.view import View

_SUGGESTIONS = 4


class Target(msgspec.Struct, frozen=True):
    path: str
    symbol: Symbol | None = None
    is_folder: bool = False
    line: int | None = None
    others: tuple[str, ...] = ()
    """What else the words could have meant."""


def find_target(view: View, text: str, *, unindexed: Collection[str] = ()) -> Target:
    """`text` is a name, or a path from the asker's folder or the root with `:SYMBOL` or `:LINE`.

    It may also name one of the `unindexed` files, or a folder of them.
    """
    text = (
        text.strip().replace("::", ":", 1)
        if "/" in text or "." in text.partition("::")[0]
        else text.strip()
    )
    path, _, part = (text, "", "") if _paths(view, text, unindexed) else text.partition(":")
    paths = _paths(view, path, unindexed)
    if not paths and (symbols := _symbols(view, text.replace("::", "."), None)):
        return _first(view, symbols)
    if not paths:
        raise _not_found(view, path, list(view.code.files) if "/" in path or "." in path else [])
    if paths[0] not in view.code.files:
        if (reason := view.code.skipped.get(paths[0])) and paths[0] not in unindexed:
            raise LoregraphError("skipped", f"{paths[0]} is not indexed: {reason}.")
        return Target(paths[0], is_folder=True)
    if not part:
        return Target(paths[0], others=tuple(paths[1:]))
    defined = view.code.files[paths[0]].symbols
    if part.isascii() and part.isdigit():
        if not 0 < int(part[:9]) <= (lines := view.code.files[paths[0]].lines):
            raise LoregraphError("not_found", f"{paths[0]} has lines 1 to {lines}.")
        around = [s for s in defined if s.first_line <= int(part[:9]) <= s.last_line]
        return Target(paths[0], around[-1] if around else None, line=int(part[:9]))
    if symbols := _symbols(view, part.replace("::", "."), paths):
        return _first(view, symbols)
    raise _not_found(view, part, [symbol.qualname for symbol in defined], f" in {paths[0]}")


def _paths(view: View, path: str, unindexed: Collection[str]) -> list[str]:
    code = view.code
    for base in dict.fromkeys((view.scope, "")):
        whole = posixpath.normpath(posixpath.join(base, path))
        if whole in code.files or whole in code.skipped:
            return [whole]
        if path and code.tree.is_folder(whole):
            return [whole]
        if any(f"{known}/".startswith(f"{whole}/") for known in unindexed):
            return [whole]
    found = code.tree.ending_with(path)
    return sorted(found, key=lambda known: (*_preference(view, known), known))


def _symbols(view: View, name: str, paths: list[str] | None) -> list[tuple[str, Symbol]]:
    found = []
    name = name.removesuffix("()")
    for path, number in view.code.names.get(name.rpartition(".")[2].lower(), ()):
        symbol = view.code.files[path].symbols[number]
        module = posixpath.splitext(path)[0].replace("/", ".")
        if f".{module}.{symbol.qualname}".lower().endswith(f".{name}".lower()) and (
            paths is None or path in paths
        ):
            rank = (
                not symbol.qualname.endswith(name),
                _preference(view, path)[:2],
                symbol.qualname != name,
                -len(view.code.edges_to(path, [symbol.qualname])),
            )
            found.append((rank, path, number, symbol))
    return [(path, symbol) for _, path, _, symbol in sorted(found, key=lambda item: item[:3])]


def _preference(view: View, path: str) -> tuple[bool, bool, int]:
    return (not view.in_scope(path), view.code.role(path) != "source", path.count("/"))


def _first(view: View, symbols: list[tuple[str, Symbol]]) -> Target:
    others = tuple(f"{path}:{symbol.qualname}" for path, symbol in symbols[1:])
    return Target(*symbols[0], others=others)


def _not_found(view: View, text: str, choices: list[str], where: str = "") -> LoregraphError:
    from rapidfuzz import fuzz, process

    by_ending = {choice: choice.lower()[-len(text) - 2 :] for choice in choices or view.code.names}
    near = process.extract(
        text.lower()[:200], by_ending, scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=70
    )
    advice = (
        f"Did you mean {', '.join(found[2] for found in near)}?"
        if near
        else "`search` finds one by its words."
    )
    return LoregraphError(
        "not_found", f"There is no file or symbol {text[:200]!r}{where}. {advice}"
    )


def other_meanings(target: Target) -> list[str]:
    if not target.others:
        return []
    return [f"The same name is also: {first_few(target.others, _SUGGESTIONS)}."]
