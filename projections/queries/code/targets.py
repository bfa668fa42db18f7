"""Finds the file, folder or symbol that somebody named."""

import posixpath
import re
from collections.abc import Collection, Sequence
from typing import NoReturn

import msgspec

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.wording import first_few
from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.content import Content, is_within
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.view import CodeView
from loregraph.projections.view import View

_SUGGESTIONS = 4
# As editors, compilers and forges spell them. A column is ignored.
_LINE = r"L?([0-9]+)(?:[C:][0-9]+)?"
_LINES = re.compile(rf"{_LINE}(?: ?(?:[-,\u2010-\u2015\u2212]|\.\.) ?{_LINE})?:?")
_LINE_ANCHOR = re.compile(r"(?:\?plain=1)?#L(?=[0-9][^/#]*$)")

Used = tuple[str, Content, Sequence[str] | None]
"""A file whose users are sought, and the symbols meant; None for all."""


class Target(msgspec.Struct, frozen=True):
    path: str
    symbol: Symbol | None = None
    is_folder: bool = False
    lines: tuple[int, int] | None = None
    others: tuple[str, ...] = ()
    """What else the words could have meant."""

    @property
    def place(self) -> str:
        """As an entity's `about` spells it."""
        return f"{self.path}:{self.symbol.qualname}" if self.symbol else self.path

    def files(self, code: CodeView) -> list[str]:
        return code.tree.under(self.path) if self.is_folder else [self.path]

    def as_used(self, code: CodeView) -> list[Used]:
        names = [self.symbol.qualname] if self.symbol else None
        return [] if self.is_folder else [(self.path, code.files[self.path], names)]

    def edges(self, code: CodeView, incoming: bool) -> list[Edge]:
        """Those that enter it, or leave it. A symbol's call to itself does both."""
        paths, own = dict.fromkeys(self.files(code)), self.symbol and self.symbol.qualname

        def crosses(edge: Edge) -> bool:
            path, name = edge.far_end(incoming)
            is_inner = not own or (is_within(name, own) and edge.start != edge.end)
            return path not in paths or not is_inner

        edges = code.edges_to if incoming else code.edges_from
        return [e for path in paths for e in edges(path, [own] if own else None) if crosses(e)]


def find_target(view: View, text: str, *, unindexed: Collection[str] = ()) -> Target:
    """`text` is a name, or a path from the asker's folder or the root with `:SYMBOL` or `:LINES`.

    It may also name one of the `unindexed` files, or a folder of them.
    """
    text = text.strip()
    if "/" in text or "." in text.partition("::")[0]:
        text = text.replace("::", ":", 1)
    is_path = _paths(view, text, unindexed)
    path, _, part = (text, "", "") if is_path else _LINE_ANCHOR.sub(":", text).partition(":")
    paths = _paths(view, path, unindexed)
    if not paths:
        choices = view.code.files if "/" in path or "." in path else ()
        return _symbol(view, text, None) or _refuse(view, path, choices)
    first, *others = paths
    if (content := view.code.files.get(first)) is None:
        if (reason := view.code.skipped.get(first)) and first not in unindexed:
            raise LoregraphError("skipped", f"{first} is not indexed: {reason}.")
        return Target(first, is_folder=True)
    if not part:
        return Target(first, others=tuple(others))
    defined = [symbol.qualname for symbol in content.symbols]
    if (span := _LINES.fullmatch(part)) and all(s.name != part for s in content.symbols):
        numbers = [int(number[:9]) for number in span.groups() if number]
        start, end = min(numbers), min(max(numbers), content.lines)
        if not 0 < start <= end:
            raise LoregraphError("not_found", f"{first} has lines 1 to {content.lines}.")
        around = [s for s in content.symbols if s.first_line <= start and end <= s.last_line]
        return Target(first, around[-1] if around else None, lines=(start, end))
    return _symbol(view, part, paths) or _refuse(view, part, defined, f" in {first}")


def _paths(view: View, path: str, unindexed: Collection[str]) -> list[str]:
    code = view.code
    for base in dict.fromkeys((view.scope, "")):
        whole = posixpath.normpath(posixpath.join(base, path))
        is_folder = path and code.tree.is_folder(whole)
        is_unindexed = any(f"{known}/".startswith(f"{whole}/") for known in unindexed)
        if whole in code.files or whole in code.skipped or is_folder or is_unindexed:
            return [whole]
    found = code.tree.ending_with(path)
    return sorted(found, key=lambda known: (*_preference(view, known), known))


def _symbol(view: View, name: str, paths: list[str] | None) -> Target | None:
    """`name` may begin with its module."""
    name = name.replace("::", ".").removesuffix("()")

    def fits(path: str, symbol: Symbol) -> bool:
        whole = f".{posixpath.splitext(path)[0].replace('/', '.')}.{symbol.qualname}"
        return whole.lower().endswith(f".{name}".lower()) and (paths is None or path in paths)

    def rank(path: str, qualname: str) -> tuple[int, ...]:
        uses = len(view.code.edges_to(path, [qualname]))
        return (not qualname.endswith(name), *_preference(view, path)[:2], qualname != name, -uses)

    # A file's second `f` is `f#2`.
    found = [pair for pair in view.code.symbols_named(re.sub(r"#\d+$", "", name)) if fits(*pair)]
    found.sort(key=lambda pair: rank(pair[0], pair[1].qualname))
    others = tuple(f"{path}:{symbol.qualname}" for path, symbol in found[1:])
    return Target(*found[0], others=others) if found else None


def _preference(view: View, path: str) -> tuple[bool, bool, int]:
    return (not view.in_scope(path), view.code.role(path) != "source", path.count("/"))


def _refuse(view: View, text: str, choices: Collection[str], where: str = "") -> NoReturn:
    from rapidfuzz import fuzz, process

    by_ending = {choice: choice.lower()[-len(text) - 2 :] for choice in choices or view.code.names}
    near = process.extract(
        text.lower()[:200], by_ending, scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=70
    )
    meant = ", ".join(found[2] for found in near)
    advice = f"Did you mean {meant}?" if near else "`search` finds one by its words."
    raise LoregraphError("not_found", f"There is no file or symbol {text[:200]!r}{where}. {advice}")


def other_meanings(target: Target) -> list[str]:
    others = first_few(target.others, _SUGGESTIONS)
    return [f"The same name is also: {others}."] if others else []
