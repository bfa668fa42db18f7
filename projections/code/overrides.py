"""Methods that stand in for one another: an override, or an interface's and its implementations."""

import posixpath

from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.view import CodeView


def kin(code: CodeView, path: str, method: Symbol) -> list[tuple[str, Symbol, bool]]:
    """Each with its path, and whether inheritance says so; else only the name and shape do."""
    owner, dot, _ = method.qualname.rpartition(".")
    if not dot or method.kind != "method" or method.name.startswith("__"):
        return []
    edges = (*code.edges_to(path, [owner]), *code.edges_from(path, [owner]))
    related = {
        end
        for edge in edges
        if edge.kind == "inherits"
        for end in ((edge.source_path, edge.source), (edge.target_path, edge.target))
    }
    found = []
    for other_path, number in sorted(code.names.get(method.name.lower(), ())):
        other = code.files[other_path].symbols[number]
        other_owner = other.qualname.rpartition(".")[0]
        if (
            other.name != method.name
            or not other_owner
            or (other_path, other_owner) == (path, owner)
        ):
            continue
        if (other_path, other_owner) in related:
            found.append((other_path, other, True))
        elif path.endswith(".go") and (
            _fulfils(code, (path, owner), (other_path, other_owner))
            or _fulfils(code, (other_path, other_owner), (path, owner))
        ):
            found.append((other_path, other, False))
    return found


def _fulfils(code: CodeView, concrete: tuple[str, str], interface: tuple[str, str]) -> bool:
    """Go declares no such thing: a type's package has methods of all the interface's names."""
    declared = code.symbol(*interface)
    if declared is None or declared.kind != "interface":
        return False
    prefix, folder = f"{interface[1]}.", posixpath.dirname(concrete[0])
    wanted = (s.name for s in code.files[interface[0]].symbols if s.qualname.startswith(prefix))
    return all(
        any(
            posixpath.dirname(path) == folder
            and code.files[path].symbols[number].qualname == f"{concrete[1]}.{name}"
            for path, number in code.names.get(name.lower(), ())
        )
        for name in wanted
    )
