"""Files, symbols, edges and commits as hits, and the words that sum up a file or folder."""

from collections.abc import Iterable

from loregraph.events.replies import Hit, SymbolSpan
from loregraph.events.support.dates import iso
from loregraph.events.support.wording import first_few
from loregraph.events.types.code_facts import Symbol
from loregraph.events.types.values import Evidence
from loregraph.projections.code.content import VALUE_KINDS, FileSection
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.view import CodeView
from loregraph.projections.queries.results import at_lines
from loregraph.projections.text.shortening import first_sentence, shorten
from loregraph.projections.view import View

_ROLE_ORDER = {"source": 0, "tests": 2}
_PASSIVES = {"imports": "imported", "calls": "called", "inherits": "extended", "uses": "used"}
_READMES = ("README.md", "README.rst", "README", "readme.md")
_FOLDER_FRONTS = (*_READMES, "__init__.py", "doc.go", "lib.rs", "mod.rs", "index.ts", "index.js")


def summary_of(view: View, path: str) -> str:
    """Understand Anything's words, else the file's own, else those of its most used symbol."""
    content = view.code.files.get(path)
    if summary := view.ua_node(path).get("summary") or (content and content.summary):
        return shorten(summary, 400)
    if not (leading := leading_symbols(view, path)):
        return ""
    said = f" {leading[0].name}: {first_sentence(leading[0].doc, 140)}" if leading[0].doc else ""
    names = [s.name for s in leading if s.kind not in VALUE_KINDS]
    return f"Defines {first_few(names or [s.name for s in leading], 3)}.{said}"


def leading_symbols(view: View, path: str) -> list[Symbol]:
    """Its top-level symbols: the most used and largest first, constants and private ones last."""
    tops = [symbol for symbol in view.code.symbols(path) if symbol.parent < 0]
    users: dict[str, set[str]] = {}
    for edge in view.code.edges_to(path) if tops else ():
        users.setdefault(edge.target.partition(".")[0], set()).add(edge.source_path)

    def rank(symbol: Symbol) -> tuple[bool, float]:
        size = symbol.last_line - symbol.first_line + 1
        is_minor = symbol.name.startswith("_") or symbol.kind in VALUE_KINDS
        return is_minor, -(1 + len(users.get(symbol.qualname, ()))) * size**0.5

    return sorted(tops, key=rank)


def file_hit(path: str, snippet: str = "", score: float = 0) -> Hit:
    evidence = [Evidence(path=path)]
    return Hit(f"file:{path}", "file", path, snippet, round(score, 3), evidence, path=path)


def symbol_hit(view: View, path: str, symbol: Symbol, snippet: str | None = None) -> Hit:
    if snippet is None:
        said = first_sentence(view.ua_node(path, symbol.qualname).get("summary") or symbol.doc)
        snippet = " — ".join(filter(None, (shorten(symbol.signature, 120), said)))
    hit = Hit(f"symbol:{path}:{symbol.qualname}", "symbol", symbol.qualname, snippet, 0, [], path)
    return at_lines(hit, symbol.first_line, symbol.last_line)


def edge_hits(view: View, edges: list[Edge], *, incoming: bool) -> list[Hit]:
    """One for each far end: sure ones before guesses, and the project's code before its tests."""

    def order(e: Edge) -> tuple[bool, int, bool, str, int]:
        role = _ROLE_ORDER.get(view.code.role(e.far_end(incoming)[0]), 1)
        return e.confidence != "resolved", role, e.kind == "uses", e.source_path, e.line

    by_end: dict[tuple[str, str], list[Edge]] = {}
    for edge in sorted(edges, key=order):
        path, qualname = edge.far_end(incoming)
        by_end.setdefault((path, "" if edge.kind == "imports" else qualname), []).append(edge)
    paths = {path for path, _ in by_end}
    symbols = {(path, s.qualname): s for path in paths for s in view.code.symbols(path)}
    hits = []
    for (path, qualname), (edge, *others) in by_end.items():
        targets = list(dict.fromkeys(e.target for e in (edge, *others) if e.target)) or ["it"]
        what = f"{edge.kind} {first_few(targets, 3)} at line {edge.line}" if incoming else None
        if symbol := symbols.get((path, qualname)):
            hit = symbol_hit(view, path, symbol, what)
        else:
            hit = file_hit(path, what or f"{_PASSIVES[edge.kind]} at line {edge.line}")
        hit.confidence = edge.confidence
        hit.evidence = [Evidence(path=edge.source_path, lines=(edge.line, edge.line))]
        hits.append(hit)
    return hits


def places_of_use(edges: Iterable[Edge]) -> list[SymbolSpan]:
    """The symbols that use something, each at that line. Imports count if they are all."""
    every = sorted(edges, key=lambda edge: edge.line)
    uses = [edge for edge in every if edge.kind != "imports"] or every
    return list(dict.fromkeys(SymbolSpan(edge.source, (edge.line, edge.line)) for edge in uses))


def one_hop(view: View, path: str, qualname: str | None) -> list[str]:
    """A symbol's or a file's relations, in a few words each."""
    into, out = view.code.edges_to(path), view.code.edges_from(path)
    if qualname is None:
        groups = {
            "imports": [e.target_path for e in out if e.kind == "imports"],
            "imported by": [e.source_path for e in into if e.kind == "imports"],
        }
    else:
        into = [e for e in into if e.target == qualname and e.confidence == "resolved"]
        into.sort(key=lambda edge: _ROLE_ORDER.get(view.code.role(edge.source_path), 1))
        out = [e for e in out if e.source == qualname and e.confidence == "resolved"]
        groups = {
            "extends": [e.target for e in out if e.kind == "inherits"],
            "extended by": [e.source for e in into if e.kind == "inherits"],
            "called by": [e.source or e.source_path for e in into if e.kind == "calls"],
            "calls": [e.target for e in out if e.kind == "calls"],
        }
    unique = {verb: list(dict.fromkeys(names)) for verb, names in groups.items() if names}
    return [f"{verb} {first_few(names)}" for verb, names in unique.items()]


def commit_hit(view: View, sha: str) -> Hit:
    history = view.state.history
    commit = history.commits[sha]
    hit = Hit(f"commit:{sha}", "commit", commit.subject, "", 0, [Evidence(commit=sha)], commit=sha)
    hit.author, hit.time = history.person(commit.author), iso(commit.time_ms)
    return hit


def passage_hit(path: str, section: FileSection, snippet: str) -> Hit:
    title = f"{path}: {section.title}" if section.title else path
    hit = Hit(f"doc:{path}:{section.first_line}", "doc", title, snippet, 0, [], path)
    return at_lines(hit, section.first_line, section.last_line)


def folder_summary(view: View, folder: str) -> str:
    """The words of its README, or of the file that stands for it."""
    front = folder_front(view.code, folder)
    return view.code.files[front].summary if front else ""


def folder_front(code: CodeView, folder: str) -> str | None:
    prefix = "" if folder in ("", ".") else f"{folder}/"
    paths = (prefix + name for name in _FOLDER_FRONTS)
    return next((path for path in paths if path in code.files and code.files[path].summary), None)
