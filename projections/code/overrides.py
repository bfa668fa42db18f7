"""Methods that stand in for one another: an override, or an interface's and its implementations."""

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.content import Content
from loregraph.projections.code.linking.base_resolver import folder_of
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.linking.resolvers import RESOLVERS
from loregraph.projections.code.view import CodeView

# In any other language it has the name of its class.
_CONSTRUCTORS = {
    "python": "__init__ __new__ __post_init__",
    "javascript": "constructor",
    "ruby": "initialize",
    "php": "__construct",
    "swift": "init",
    "go": "",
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
    names = _CONSTRUCTORS.get(family_of(code.files.get(path)), owner.rpartition(".")[2])
    if method.kind != "method" or method.name not in names.split():
        return []
    edges = [edge for edge in code.edges_to(path, [owner]) if edge.target == owner]
    return [e for e in edges if e.kind == "calls"] or [e for e in edges if e.kind == "inherits"]


def callers_in_its_place(code: CodeView, path: str, method: Symbol) -> list[Edge]:
    """The calls to a namesake that may end up here: a remote base's, or any interface's."""
    if method.kind != "method":
        return []
    above = [(path, method.qualname.rpartition(".")[0])]
    for at, owner in above:
        bases = (edge.end for edge in code.edges_from(at, [owner]) if edge.kind == "inherits")
        above += [base for base in bases if base not in above]
    found, family = [], family_of(code.files.get(path))
    for at, other in code.symbols_named(method.name):
        if other.name != method.name or (at, other) == (path, method):
            continue
        owner = other.qualname.rpartition(".")[0]
        kind = code.symbols(at)[other.parent].kind if other.parent >= 0 else ""
        is_open = kind in ("interface", "trait", "type") and family_of(code.files[at]) == family
        if is_open or (at, owner) in above:
            found += [e for e in code.edges_to(at, [other.qualname]) if e.target == other.qualname]
    return found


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
