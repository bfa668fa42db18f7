"""Methods that stand in for one another: an override, or an interface's and its implementations."""

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.linking.base_resolver import folder_of
from loregraph.projections.code.view import CodeView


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
