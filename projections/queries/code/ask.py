"""Reads a question about the code's structure, and answers with that part of `explain`."""

import re

import msgspec

from loregraph.events.code_replies import Explained
from loregraph.events.replies import Hit, Results
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.wording import counted
from loregraph.projections.code.overrides import kin
from loregraph.projections.queries.code.explain import explain
from loregraph.projections.queries.code.hits import edge_hits, symbol_hit
from loregraph.projections.queries.code.targets import Target, find_target, other_meanings
from loregraph.projections.view import View

MOST_CHARS = 1000
_EVERY = 1_000_000
_HELP = (
    "That is not a question that `ask` can read. With X a symbol, file or folder, it reads: "
    "who calls X, what does X call, who imports X, what does X import, who uses X, "
    "what does X depend on, what tests X, who owns X, where is X defined, what is in X, "
    "subclasses of X, what does X extend, what changes with X, history of X. "
    "For anything else, try `search`."
)
_KIND = r"(?:function|method|class|file|module|package|folder|directory|type|interface|struct)"
_X = rf"(?:the )?(?:{_KIND} )?(?P<x>`[^`]+`|\"[^\"]+\"|'[^']+'|(?!wh(?:o|at) )\S+?)(?: {_KIND})?"
_WHO = r"(?:who|(?:what|which)(?: (?:other )?\w+)?|(?:does|do) any\w+|\w+ (?:that|which))"
_ASKED = r"(?:(?:where|how|when) )?(?:is|are|does|do) X (?:ever |being |get )?"
_DOES = rf"{_WHO} (?:does|do|is|did) X"
_LEAD = (
    r"(?:please |(?:can|could) you )*(?:(?:show|list|find|tell|give|get)(?: me)? )?"
    r"(?:(?:who|what|which|where) (?:are|is) )?(?:all )?(?:of )?(?:the )?"
)
_TAIL = r"(?: (?:from|by|anywhere|in (?:this|the) (?:repo|repository|project|code|codebase)))*"


def _doing(verbs: str) -> str:
    return rf"{_WHO} (?:(?:is|are|has|have) )?(?:directly |usually |often )?(?:{verbs}) X"


def _nouns(nouns: str) -> str:
    """Two forms, one a line."""
    return f"(?:{nouns}) (?:of|for|to|in) X\nX(?:'s)? (?:{nouns})"


# For each list of `explain`: what to call it, and the ways to ask for it. The first match counts.
_READINGS = {
    "callees": (
        "What {} calls",
        *(rf"{_DOES} (?:call|invoke|calling)", "what X calls", _nouns("callees")),
        *(_doing("(?:called|invoked) (?:by|from|in)"), r"calls (?:from|made by) X"),
    ),
    "callers": (
        "Callers of {}",
        *(_doing("calls?|calling|invokes?"), rf"{_ASKED}(?:called|invoked)"),
        _nouns("callers?|calls|call sites"),
    ),
    "imports": (
        "What {} imports",
        *(rf"{_DOES} (?:import|importing|include|require)", "what X imports"),
        *(_doing("imported (?:by|in)"), _nouns("imports")),
    ),
    "imported_by": (
        "What imports {}",
        *(_doing("imports?|importing|includes?|requires?"), rf"{_ASKED}imported"),
        _nouns("importers"),
    ),
    "dependencies": (
        "What {} depends on",
        *(rf"{_DOES} (?:use|using|need|(?:depend|rely) (?:up)?on)", "what X (?:uses|depends on)"),
        *(_doing("used by"), _nouns("dependencies")),
    ),
    "users": (
        "What uses {}",
        _doing("uses?|using|needs?|references?|refers? to|(?:depends?|rel(?:y|ies)) (?:up)?on"),
        *(rf"{_ASKED}(?:used|referenced)", _nouns("users|uses|usages?|references|dependents")),
    ),
    "tests": (
        "Tests of {}",
        *(_doing("tests?|testing|covers?|exercises?"), rf"{_ASKED}(?:tested|covered)"),
        *(_nouns("tests?"), r"are there (?:any )?tests (?:for|of) X", r"does X have tests"),
    ),
    "owners": (
        "Who has changed {} most, and lately",
        r"who (?:owns|maintains|wrote|knows(?: about)?|works on|(?:should|do) i ask about) X",
        _nouns("owners?|maintainers?|authors?"),
    ),
    "bases": (
        "What {} extends",
        rf"{_DOES} (?:extend|implement|subclass|inherit|derive|derived)",
        _nouns("bases?|(?:base|parent|super) ?class(?:es)?"),
    ),
    "subclasses": (
        "What extends or implements {}",
        _doing("extends?|implements?|subclass(?:es)?|overrides?|(?:inherit|derive)s?(?: from)?"),
        rf"{_ASKED}(?:extended|implemented|subclassed|overridden)",
        _nouns("subclass(?:es)?|subtypes|implementations?|implement[eo]rs|overrides"),
    ),
    "changes_with": (
        "What changes with {}",
        _doing("(?:co-?)?change[sd]? (?:together |along )?with"),
        rf"{_DOES} (?:usually )?change (?:together )?with",
    ),
    "history": (
        "Commits to the file of {}",
        *(_nouns("history|commits|changes"), _doing("(?:last )?(?:changed|touched|modified)")),
        r"when (?:was|did) X (?:last )?changed?",
    ),
    "children": (
        "What is in {}",
        *(r"what(?:'s| is) in(?:side)? X", rf"{_DOES} (?:contain|define|have)"),
        _nouns("methods|members|functions|classes|symbols|files|contents"),
    ),
    "node": (
        "Where {} is defined",
        r"where(?:'s| is| are| does| do i find| can i find) X(?: (?:defined|declared|live))?",
        *(_nouns("definition|declaration"), _doing("defines?|declares?")),
        *(r"what(?:'s| is) X", r"what does X do"),
    ),
}


def read_question(question: str) -> tuple[str, str]:
    """What is asked, and of what."""
    if len(question) > MOST_CHARS:
        raise LoregraphError("too_large", f"A question may have {MOST_CHARS:,} characters at most.")
    text = " ".join(question.replace("\u2019", "'").split()).rstrip("?!. ")
    for topic, (_, *forms) in _READINGS.items():
        for form in (form for each in forms for form in each.split("\n")):
            if found := re.fullmatch(_LEAD + form.replace("X", _X) + _TAIL, text, re.IGNORECASE):
                return topic, found["x"].strip("`\"'“”")
    raise bad_request(_HELP)


def ask(view: View, question: str, limit: int) -> Results:
    topic, subject = read_question(question)
    target = _target(view, subject)
    place = f"{target.path}:{target.symbol.qualname}" if target.symbol else target.path
    explained = explain(view, place, _EVERY)
    hits = _hits(view, topic, target, explained)
    heading = _READINGS[topic][0].format(place)
    notes = [f"{heading}: {len(hits) or 'none'} found.", *other_meanings(target), *explained.notes]
    return Results(results=hits[:limit], truncated=len(hits) > limit, notes=notes)


def _target(view: View, subject: str) -> Target:
    """People name a module as they import it."""
    try:
        return find_target(view, subject)
    except LoregraphError as error:
        ending = f"/{subject.replace('.', '/')}".lower()
        places = {p: p.rpartition(".")[0] for p in view.code.files if view.code.is_code(p)}
        places |= {(folder := path.rpartition("/")[0]): folder for path in places}
        found = [place for place, name in places.items() if f"/{name}".lower().endswith(ending)]
        if error.code != "not_found" or not (subject and found):
            raise
    first, *others = sorted(found, key=lambda p: (view.code.role(f"{p}/") == "tests", len(p), p))
    return Target(first, is_folder=first not in view.code.files, others=tuple(others))


def _hits(view: View, topic: str, target: Target, explained: Explained) -> list[Hit]:
    if topic == "node":
        return [Hit(**{name: getattr(explained.node, name) for name in Hit.__struct_fields__})]
    if topic == "owners":
        return _owners(explained)
    if topic in ("users", "dependencies"):
        return _neighbours(view, target, incoming=topic == "users")
    hits: list[Hit] = getattr(explained, topic)
    return hits or (_implementations(view, target) if topic == "subclasses" else [])


def _owners(explained: Explained) -> list[Hit]:
    """Each as their latest commit to it."""
    latest = {hit.author: hit for hit in reversed(explained.history)}
    return [
        msgspec.structs.replace(
            latest[owner.name],
            title=owner.name,
            snippet=f"{counted(owner.commits, 'commit')}, {owner.share:.0%} of the recent work",
            score=owner.share,
        )
        for owner in explained.owners
    ]


def _neighbours(view: View, target: Target, *, incoming: bool) -> list[Hit]:
    """By edges of any kind."""
    paths = set(view.code.tree.under(target.path)) if target.is_folder else {target.path}
    names = [target.symbol.qualname] if target.symbol else None
    edges = []
    for path in paths:
        for edge in (view.code.edges_to if incoming else view.code.edges_from)(path, names):
            far, name = (
                (edge.source_path, edge.source) if incoming else (edge.target_path, edge.target)
            )
            is_inner = far in paths and (not names or f"{name}.".startswith(f"{names[0]}."))
            if not is_inner and view.in_scope(far):
                edges.append(edge)
    # A file that uses it has no need to be listed for its import too.
    using = {(e.source_path, e.target_path) for e in edges if e.kind != "imports"}
    edges = [e for e in edges if e.kind != "imports" or (e.source_path, e.target_path) not in using]
    return edge_hits(view, edges, incoming=incoming)


def _implementations(view: View, target: Target) -> list[Hit]:
    """Of a method, or of an interface that no type needs to declare."""
    if (symbol := target.symbol) is None:
        return []
    inner = (s for s in view.code.files[target.path].symbols if s.kind == "method")
    method = next((s for s in inner if f"{s.qualname}.".startswith(f"{symbol.qualname}.")), None)
    if method is None or symbol.kind not in ("method", "interface"):
        return []
    owner = method.qualname.rpartition(".")[0]
    above = {(e.target_path, e.target) for e in view.code.edges_from(target.path, [owner])}
    hits = []
    for path, other, is_declared in kin(view.code, target.path, method):
        other_owner = other.qualname.rpartition(".")[0]
        if (path, other_owner) not in above:
            whole = view.code.symbol(path, other_owner) if symbol is not method else None
            hit = symbol_hit(view, path, whole or other)
            hit.confidence = "resolved" if is_declared else "guessed"
            hits.append(hit)
    return hits
