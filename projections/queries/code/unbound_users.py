"""The parsed files that may use a symbol though no edge says so.

A doubt is strong if the name or the file's imports point to this very symbol. A faint one, such
as any `x.get()`, is told only where the answer would otherwise be "none".
"""

import re
from collections.abc import Iterator, Sequence

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.content import Content
from loregraph.projections.code.linking.loose_ends import LooseEnd
from loregraph.projections.code.linking.telling_names import is_telling
from loregraph.projections.code.overrides import callers_in_its_place, family_of, may_be_member
from loregraph.projections.code.roles import module_name
from loregraph.projections.code.view import CodeView

# Where a module or a plain object can be the receiver of a call.
_DYNAMIC = ("python", "javascript")
_OWN_SPELLING = re.compile(r"[.~#$]|@/")
_ACCESSOR = re.compile(r"[gs]et([A-Z])(\w*)")
_SAID = {
    "module": "imports {module}, which was not found",
    "import": "has {name} from {module}, which could not be followed",
    "name": "has the name {name}, which could not be traced to a definition",
    "receiver": "calls {name} on a value of unknown type",
    "member": "uses {name} of a value whose members are not all known",
}
_Doubt = tuple[bool, str, int, str]
"""Whether it is faint, the path, the line, and what that line does."""


def unbound_users(
    code: CodeView, path: str, content: Content, symbols: Sequence[Symbol], unused: frozenset[str]
) -> dict[str, str]:
    """What to say of each, the likeliest first. `unused` are the names with no known user."""
    if not (family := family_of(content)):
        return {}
    near = {edge.source_path for edge in code.edges_to(path)} | {path}
    doubts: list[_Doubt] = []
    for symbol in symbols:
        is_unused = symbol.name in unused
        for other, end in _ends(code, path, content, symbol):
            if family_of(code.files[other]) == family and _can_mean(end, symbol, family):
                is_strong = _points_to(end, path, symbol, is_near=other in near)
                if is_strong or is_unused:
                    doubts.append((not is_strong, other, end.line, _said(end)))
        if is_unused:
            doubts += _through_namesakes(code, path, symbol)
    return _worded(sorted(doubts, key=lambda doubt: (doubt[0], doubt[1] not in near, doubt)))


def unbound_importers(code: CodeView, path: str, content: Content) -> dict[str, str]:
    family = family_of(content)
    return _worded(
        [
            (False, other, end.line, _said(end))
            for other, end in _imports_of(code, path)
            if family and family_of(code.files[other]) == family
        ]
    )


def _ends(
    code: CodeView, path: str, content: Content, symbol: Symbol
) -> Iterator[tuple[str, LooseEnd]]:
    family = family_of(content)
    is_enclosed = symbol.local and not may_be_member(symbol, family)
    if is_enclosed and not code.edges_to(path, [symbol.qualname]):
        return  # It never leaves its scope.
    if family == "java" and (accessor := _ACCESSOR.fullmatch(symbol.name)):
        # Kotlin writes `name` for Java's `getName()`.
        ends = code.links.loose_ends(accessor[1].lower() + accessor[2])
        yield from (pair for pair in ends if pair[0].endswith((".kt", ".kts")))
    if symbol.name != "default":
        yield from (pair for pair in code.links.loose_ends(symbol.name) if pair[1].how != "module")
    # An importer knows it by the name under which it is exported, or only by its file's.
    bindings = content.facts.bindings if content.facts and symbol.parent < 0 else ()
    aliases = {held.name for held in bindings if (held.owner, held.chain) == ("", symbol.name)}
    for alias in sorted(aliases - {"default"}):
        yield from (pair for pair in code.links.loose_ends(alias) if pair[1].how != "module")
    if "default" in (symbol.qualname, *aliases):
        yield from _imports_of(code, path)
        yield from (p for p in code.links.loose_ends(module_name(path)) if p[1].how == "name")


def _imports_of(code: CodeView, path: str) -> Iterator[tuple[str, LooseEnd]]:
    """A bare `yaml` is a package, and no `utils/yaml.ts`."""
    for other, end in code.links.loose_ends(module_name(path)):
        if end.how == "module" and other != path:
            folders = set(re.findall(r"[\w-]+", end.module)) - {end.name}
            if _OWN_SPELLING.match(end.module) or not folders.isdisjoint(path.split("/")):
                yield other, end


def _can_mean(end: LooseEnd, symbol: Symbol, family: str) -> bool:
    is_member = symbol.kind == "method" or symbol.parent >= 0
    if end.how == "member" and end.name.startswith("__") and end.name.endswith("__"):
        return False  # Such as `super().__init__()` below a library's class.
    if end.how in ("receiver", "member"):
        return is_member or family in _DYNAMIC or end.how == "member"
    return end.how != "name" or not (is_member and family in _DYNAMIC)


def _points_to(end: LooseEnd, path: str, symbol: Symbol, *, is_near: bool) -> bool:
    if end.how in ("module", "import"):
        words = set(re.findall(r"[\w-]+", end.module))
        is_ours = bool(_OWN_SPELLING.match(end.module)) or module_name(path) in words
        return is_ours or is_telling(end.name)
    if end.how == "name":
        return is_telling(end.name)
    if end.how == "member":
        return is_near and is_telling(end.name)
    return is_telling(end.name) or (is_near and symbol.kind == "method" and end.name != "init")


def _through_namesakes(code: CodeView, path: str, symbol: Symbol) -> Iterator[_Doubt]:
    for edge in callers_in_its_place(code, path, symbol):
        yield (
            True,
            edge.source_path,
            edge.line,
            f"{edge.kind} {edge.target}, which this may stand in for",
        )


def _said(end: LooseEnd) -> str:
    return _SAID[end.how].format(name=end.name, module=end.module or "a module")


def _worded(doubts: Sequence[_Doubt]) -> dict[str, str]:
    found: dict[str, str] = {}
    for _, path, line, text in doubts:
        found.setdefault(path, f"line {line} {text}")
    return found
