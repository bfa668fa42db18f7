"""Methods that stand in for one another: an override, or an interface's and its implementations."""

import re

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.content import Content
from loregraph.projections.code.linking.base_resolver import folder_of
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.linking.resolvers import RESOLVERS
from loregraph.projections.code.view import CodeView

# `{}` is the name of its class, as in any other language.
_CONSTRUCTORS = {
    "python": "__init__ __new__ __post_init__",
    "javascript": "constructor",
    "ruby": "initialize",
    "php": "__construct",
    "swift": "init",
    "go": "",
    "java": "constructor {}",
}


def family_of(content: Content | None) -> str:
    """Languages of one family can name each other's definitions."""
    resolver = RESOLVERS.get(content.facts.language) if content and content.facts else None
    return resolver.family if resolver else ""


def counterparts(code: CodeView, path: str, method: Symbol) -> list[tuple[str, Symbol, bool]]:
    """Each with its path, and whether inheritance says so; else only the name and shape do."""
    owner, dot, _ = method.qualname.rpartition(".")
    if not dot or method.kind != "method" or method.name.startswith("__"):
        return []
    edges = (*code.edges_to(path, [owner]), *code.edges_from(path, [owner]))
    related = {end for edge in edges if edge.kind == "inherits" for end in (edge.start, edge.end)}
    found, ours = [], (path, owner)
    for other_path, other in code.symbols_named(method.name):
        theirs = other_path, other.qualname.rpartition(".")[0]
        if other.name != method.name or not theirs[1] or theirs == ours:
            continue
        pairs = ((ours, theirs), (theirs, ours)) if path.endswith(".go") else ()
        if theirs in related or any(_fulfils(code, *pair) for pair in pairs):
            found.append((other_path, other, theirs in related))
    return found


def constructions(code: CodeView, path: str, method: Symbol) -> list[Edge]:
    """The calls of a constructor, which lead to its class. Failing those, who inherits it."""
    owner = method.qualname.rpartition(".")[0]
    names = _CONSTRUCTORS.get(family_of(code.files.get(path)), "{}").format(
        owner.rpartition(".")[2]
    )
    if method.kind != "method" or method.name not in names.split():
        return []
    home = path
    if method.parent < 0:  # An extension, or a definition apart from its class.
        family = family_of(code.files.get(path))
        types = (at for at, other in code.symbols_named(owner) if other.qualname == owner)
        homes = [at for at in types if family_of(code.files[at]) == family]
        home = homes[0] if len(homes) == 1 else path
    edges = [edge for edge in code.edges_to(home, [owner]) if edge.target == owner]
    return [e for e in edges if e.kind == "calls"] or [e for e in edges if e.kind == "inherits"]


def callers_in_its_place(code: CodeView, path: str, symbol: Symbol) -> list[Edge]:
    """The calls to a namesake that may end up here.

    That is a remote base's or any interface's method, another overload, or the same function
    for another platform.
    """
    above = [(path, symbol.qualname.rpartition(".")[0])] if symbol.kind == "method" else []
    for at, owner in above:
        bases = (edge.end for edge in code.edges_from(at, [owner]) if edge.kind == "inherits")
        above += [base for base in bases if base not in above]
    found, family = [], family_of(code.files.get(path))
    for at, other in code.symbols_named(symbol.name):
        if other.name != symbol.name or family_of(code.files[at]) != family:
            continue
        owner = code.symbols(at)[other.parent].kind if other.parent >= 0 else ""
        is_open = may_be_member(symbol, family) and owner in ("interface", "trait", "type")
        is_above = (at, other.qualname.rpartition(".")[0]) in above[1:]
        is_twin = _plain(other) == _plain(symbol) and (at, other) != (path, symbol)
        is_variant = is_twin and _most(other) == _most(symbol) and _are_variants(code, path, at)
        if is_open or is_above or is_variant or (is_twin and symbol.arity):
            edges = [e for e in code.edges_to(at, [other.qualname]) if e.target == other.qualname]
            is_any = is_open or is_above or is_variant
            found += [
                e for e in edges if e.kind != "imports" and (is_any or e.confidence == "guessed")
            ]
    return found


def may_be_member(symbol: Symbol, family: str) -> bool:
    """The methods of an anonymous class are read as local functions."""
    return symbol.kind == "method" or (symbol.local and family == "java")


def _most(symbol: Symbol) -> int | None:
    """Of its arguments. Only one of several variants may state their defaults."""
    return symbol.arity[1] if symbol.arity else None


def _plain(symbol: Symbol) -> str:
    return re.sub(r"#\d+$", "", symbol.qualname)


def _are_variants(code: CodeView, path: str, other: str) -> bool:
    """Whether the namesakes of two files would clash, were they built together."""
    ours, theirs = (code.files[at].facts for at in (path, other))
    if path.endswith(".go"):
        return folder_of(path) == folder_of(other)
    return path == other or bool(ours and theirs and ours.package == theirs.package != "")


def _fulfils(code: CodeView, concrete: tuple[str, str], interface: tuple[str, str]) -> bool:
    """Go declares no such thing: a type's package has methods of all the interface's names."""
    declared = code.symbol(*interface)
    if declared is None or declared.kind != "interface":
        return False

    def has(name: str) -> bool:
        wanted = folder_of(concrete[0]), f"{concrete[1]}.{name}"
        return any((folder_of(path), s.qualname) == wanted for path, s in code.symbols_named(name))

    members = (s for s in code.symbols(interface[0]) if s.qualname.startswith(f"{interface[1]}."))
    return all(has(member.name) for member in members)
