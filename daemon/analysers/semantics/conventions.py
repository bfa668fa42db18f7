"""Ways of doing one thing that many places in the code share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from loregraph.daemon.analysers.structure.descriptions import cited, foremost, purpose
from loregraph.daemon.analysers.structure.outline import Named, Outline, leaders
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types.code_facts import FUNCTION_KINDS, Symbol
from loregraph.events.types.findings import Finding
from loregraph.events.types.values import Evidence
from loregraph.projections.code.linking.edges import Edge

CONVENTION = "semantic_analysis:convention:"
_FEWEST_DECORATED = 5
_FEWEST_FILES = 5
_MOST_CITED = 4
_REGISTERS = re.compile(r"(?:[rR]egister|[sS]ubscribe|[cC]onnect$|[aA]dd[_A-Z])")
_SAYS_REGISTER = re.compile(r"\b(?:regist|subscrib)", re.I)
_ENTRY_POINTS = ("main", "init")

Weighed = tuple[int, Finding]


def conventions(outline: Outline, most: int) -> list[Finding]:
    """Each kind's widest in turn, so that a project with many registries shows the others too."""
    ranked = [
        (rank, finding)
        for kind in (_decorators, _registries, _hooks)
        for rank, (_, finding) in enumerate(sorted(kind(outline), key=lambda w: (-w[0], w[1].id)))
    ]
    return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])[:most]]


def _uses(outline: Outline) -> Iterator[tuple[Named, Symbol, list[Edge]]]:
    for path, edges in outline.into.items():
        using = (edge for edge in edges if edge.kind in ("calls", "uses"))
        for target, uses in grouped_by(using, lambda edge: edge.target).items():
            symbol = outline.symbols.get((path, target))
            if symbol and symbol.kind in FUNCTION_KINDS:
                yield (path, target), symbol, uses


def _decorators(outline: Outline) -> Iterator[Weighed]:
    # A definition's lines begin with its decorators, and its signature after them.
    starts = {
        (path, symbol.first_line): symbol
        for (path, _), symbol in outline.symbols.items()
        if symbol.last_line > symbol.first_line
        if (path.endswith(".py") and symbol.kind in FUNCTION_KINDS)
        or (path.endswith((".py", ".ts")) and symbol.kind == "class")
    }
    for named, symbol, uses in _uses(outline):
        decorated = {
            (edge.source_path, under.qualname): edge
            for edge in uses
            if (under := starts.get((edge.source_path, edge.line)))
            and symbol.name not in under.signature
        }
        if len(decorated) >= _FEWEST_DECORATED:
            files = Counter(path for path, _ in decorated)
            names = Counter(qualname.partition("#")[0] for _, qualname in decorated)
            said = (
                f"`@{symbol.name}` ({named[0]}) decorates {foremost(names, 6)}, "
                f"in {foremost(files, 3)}."
            )
            name = f"@{symbol.qualname} decorator convention"
            edges = [*decorated.values()]
            yield len(decorated), _shared_symbol(outline, named, "decorator", name, said, edges)


def _registries(outline: Outline) -> Iterator[Weighed]:
    for named, symbol, uses in _uses(outline):
        calls = [edge for edge in uses if edge.kind == "calls" and edge.source_path != named[0]]
        files = Counter(edge.source_path for edge in calls)
        is_registry = _REGISTERS.match(symbol.name) and _SAYS_REGISTER.search(
            f"{symbol.name} {symbol.doc[:200]}"
        )
        if is_registry and len(files) >= _FEWEST_FILES:
            ((caller, count),) = Counter(sorted(edge.source for edge in calls)).most_common(1)
            where = f", mostly from their `{caller}`" if caller and 2 * count > len(calls) else ""
            said = (
                f"Modules register what they provide by calling `{symbol.qualname}` "
                f"({named[0]}){where}, as {foremost(files, 3)} do."
            )
            name = f"Registration through {symbol.qualname}"
            yield len(files), _shared_symbol(outline, named, "registry", name, said, calls)


def _hooks(outline: Outline) -> Iterator[Weighed]:
    """A function that many modules define alike is a contract which no type spells out."""
    alike: dict[tuple[str, str], list[Named]] = defaultdict(list)
    for named, symbol in outline.symbols.items():
        is_own = symbol.kind == "function" and symbol.parent < 0 and not symbol.stub
        # What no other package can call is a copied helper, and no contract.
        is_hidden = symbol.name.startswith("_") or symbol.static
        is_hidden |= named[0].endswith(".go") and symbol.name[:1].islower()
        if is_own and not is_hidden and symbol.name not in _ENTRY_POINTS:
            alike[symbol.name, symbol.signature].append(named)
    told = set()
    for (name, signature), each in sorted(alike.items(), key=lambda item: (-len(item[1]), item[0])):
        files = Counter(path for path, _ in each)
        if len(files) < _FEWEST_FILES or name in told or not signature:
            continue
        told.add(name)
        observations = [f"Many modules each define `{signature}`, as {foremost(files, 3)} do."]
        called = Counter(
            edge.target
            for path, qualname in each
            for edge in outline.out_of[path]
            if edge.kind == "calls" and edge.source == qualname and edge.target_path != path
        )
        if usual := Counter({target: n for target, n in called.items() if 5 * n >= len(files)}):
            observations.append(f"A module's `{name}` usually calls {foremost(usual, 4)}.")
        examples = [named for named in each if named[0] in leaders(files, 3)]
        finding = Finding(
            id=f"{CONVENTION}hook:{name}",
            name=f"Per-module {name} function convention",
            type="Pattern",
            observations=tuple(observations),
            evidence=tuple(cited(named[0], outline.symbols[named]) for named in examples),
            confidence=_sureness(len(files)),
            time_ms=0,
            about=tuple(":".join(named) for named in examples),
            tags=("convention",),
            significance=6,
        )
        yield len(files), finding


def _shared_symbol(
    outline: Outline, named: Named, kind: str, name: str, said: str, uses: list[Edge]
) -> Finding:
    symbol = outline.symbols[named]
    firsts = {edge.source_path: edge.line for edge in sorted(uses, reverse=True)}
    examples = leaders(Counter(edge.source_path for edge in uses), _MOST_CITED)
    doc = purpose(symbol.doc)
    return Finding(
        id=f"{CONVENTION}{kind}:{':'.join(named)}",
        name=name,
        type="Pattern",
        observations=(said, *([f"`{symbol.qualname}`: {doc}"] if doc else [])),
        evidence=(
            cited(named[0], symbol),
            *(Evidence(path=path, lines=(firsts[path], firsts[path])) for path in examples),
        ),
        confidence=_sureness(len(uses)),
        time_ms=0,
        about=(":".join(named),),
        tags=("convention",),
        significance=6,
    )


def _sureness(places: int) -> float:
    return round(places / (places + 2), 2)
