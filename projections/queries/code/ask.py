"""Reads a question about the code's structure, and answers with that part of `explain`."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from loregraph.events.code_replies import Asked, Explained
from loregraph.events.replies import Hit
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.wording import counted
from loregraph.projections.code.content import is_within
from loregraph.projections.code.overrides import counterparts
from loregraph.projections.queries.code.explain import explain
from loregraph.projections.queries.code.hits import edge_hits, symbol_hit
from loregraph.projections.queries.code.own_history import OwnHistory
from loregraph.projections.queries.code.targets import Target, Used, find_target, other_meanings
from loregraph.projections.view import View

MOST_CHARS = 1000
_OF_THE_PAST = ("owners", "history")
_EVERY = 1_000_000
_OF_USERS = ("callers", "users", "imported_by", "subclasses", "tests")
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
_DOES = rf"{_WHO} (?:does|do|is|did) X"
_DOING = rf"{_WHO} (?:(?:is|are|has|have) )?(?:directly |usually |often )?"
_IS = r"(?:(?:where|how|when) )?(?:is|are|does|do) X (?:ever |being |get )?"
_LEAD = (
    r"(?:please |(?:can|could) you )*(?:(?:show|list|find|tell|give|get)(?: me)? )?"
    r"(?:(?:who|what|which|where) (?:are|is) )?(?:all )?(?:of )?(?:the )?"
)
_TAIL = r"(?: (?:from|by|anywhere|in (?:this|the) (?:repo|repository|project|code|codebase)))*"
# For each list of `explain`: what to call it, the nouns for it ("the callers of X", "X's callers"),
# and the other ways to ask for it. The first match counts.
_TOPICS = {
    "callees": (
        "What {} calls",
        "callees",
        rf"{_DOES} (?:call|invoke|calling)",
        rf"(?:{_DOING}(?:called|invoked) (?:by|from|in)|calls (?:from|made by)) X",
        "what X calls",
    ),
    "callers": (
        "Callers of {}",
        "callers?|calls|call sites",
        rf"{_DOING}(?:calls?|calling|invokes?) X",
        rf"{_IS}(?:called|invoked)",
    ),
    "imports": (
        "What {} imports",
        "imports",
        rf"{_DOES} (?:import|importing|include|require)",
        rf"{_DOING}imported (?:by|in) X",
        "what X imports",
    ),
    "imported_by": (
        "What imports {}",
        "importers",
        rf"{_DOING}(?:imports?|importing|includes?|requires?) X",
        rf"{_IS}imported",
    ),
    "dependencies": (
        "What {} depends on",
        "dependencies",
        rf"{_DOES} (?:use|using|need|(?:depend|rely) (?:up)?on)",
        rf"{_DOING}used by X",
        "what X (?:uses|depends on)",
    ),
    "users": (
        "What uses {}",
        "users|uses|usages?|references|dependents",
        rf"{_DOING}(?:uses?|using|needs?|references?|refers? to) X",
        rf"{_DOING}(?:depends?|rel(?:y|ies)) (?:up)?on X",
        rf"{_IS}(?:used|referenced)",
    ),
    "tests": (
        "Tests of {}",
        "tests?",
        rf"(?:{_DOING}(?:tests?|testing|covers?|exercises?)|are there (?:any )?tests (?:for|of)) X",
        rf"{_IS}(?:tested|covered)",
        "does X have tests",
    ),
    "owners": (
        "Who has changed {} most, and lately",
        "owners?|maintainers?|authors?",
        "who (?:owns|maintains|wrote|knows(?: about)?|works on|(?:should|do) i ask about) X",
    ),
    "bases": (
        "What {} extends",
        "bases?|(?:base|parent|super) ?class(?:es)?",
        rf"{_DOES} (?:extend|implement|subclass|inherit|derive|derived)",
    ),
    "subclasses": (
        "What extends or implements {}",
        "subclass(?:es)?|subtypes|implementations?|implement[eo]rs|overrides",
        rf"{_DOING}(?:(?:extend|implement|override)s?|subclass(?:es)?) X",
        rf"{_DOING}(?:inherit|derive)s?(?: from)? X",
        rf"{_IS}(?:extended|implemented|subclassed|overridden)",
    ),
    "changes_with": (
        "What changes with {}",
        "",
        rf"{_DOING}(?:co-?)?change[sd]? (?:together |along )?with X",
        rf"{_DOES} (?:usually )?change (?:together )?with",
    ),
    "history": (
        "Commits to the file of {}",
        "history|commits|changes",
        rf"{_DOING}(?:last )?(?:changed|touched|modified) X",
        "when (?:was|did) X (?:last )?changed?",
    ),
    "children": (
        "What is in {}",
        "methods|members|functions|classes|symbols|files|contents",
        "what(?:'s| is) in(?:side)? X",
        rf"{_DOES} (?:contain|define|have)",
    ),
    "node": (
        "Where {} is defined",
        "definition|declaration",
        "where(?:'s| is| are| does| do i find| can i find) X(?: (?:defined|declared|live))?",
        rf"(?:{_DOING}(?:defines?|declares?)|what(?:'s| is)) X",
        "what does X do",
    ),
}


def parse_question(question: str) -> tuple[str, str]:
    """What is asked, and of what."""
    if len(question) > MOST_CHARS:
        raise LoregraphError("too_large", f"A question may have {MOST_CHARS:,} characters at most.")
    text = " ".join(question.replace("\u2019", "'").split()).rstrip("?!. ")
    for topic, (_, nouns, *forms) in _TOPICS.items():
        forms += [f"(?:{nouns}) (?:of|for|to|in) X", f"X(?:'s)? (?:{nouns})"] if nouns else []
        for form in forms:
            if found := re.fullmatch(_LEAD + form.replace("X", _X) + _TAIL, text, re.IGNORECASE):
                return topic, found["x"].strip("`\"'“”")
    raise bad_request(_HELP)


def asked_for_users(view: View, question: str) -> list[Used]:
    """What the question wants the users of, if anything."""
    topic, subject = parse_question(question)
    return _target(view, subject).as_used(view.code) if topic in _OF_USERS else []


def past_asked_of(view: View, question: str) -> Target | None:
    topic, subject = parse_question(question)
    return _target(view, subject) if topic in _OF_THE_PAST else None


def ask(
    view: View,
    question: str,
    limit: int,
    hidden_users: Mapping[str, str],
    own: OwnHistory | None = None,
) -> Asked:
    """Without a symbol's `own` history, a question about its past is put to its file, by name."""
    topic, subject = parse_question(question)
    target = _target(view, subject)
    if topic in _OF_THE_PAST and own is None:
        target = replace(target, symbol=None)
    explained = explain(view, target.place, _EVERY, hidden_users, own)
    hits = _hits(view, topic, target, explained)
    heading = _TOPICS[topic][0].format(target.place)
    count = f"{len(hits) or 'none'} found"
    if unread := explained.unread:
        files = counted(len(unread), "file")
        count = f"{count if hits else 'not known'}, and {files} that may hold one"
        count += " could not be understood"
    return Asked(
        results=hits[:limit],
        unread=unread[:limit],
        truncated=max(len(hits), len(unread)) > limit,
        notes=[f"{heading}: {count}.", *other_meanings(target), *explained.notes],
    )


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
    latest, hits = {hit.author: hit for hit in reversed(explained.history)}, []
    for owner in explained.owners:
        said = f"{counted(owner.commits, 'commit')}, {owner.share:.0%} of the recent work"
        hits.append(replace(latest[owner.name], title=owner.name, snippet=said, score=owner.share))
    return hits


def _neighbours(view: View, target: Target, *, incoming: bool) -> list[Hit]:
    """By edges of any kind."""
    edges = [edge for edge in target.edges(view.code, incoming) if edge.start != edge.end]
    edges = [edge for edge in edges if view.in_scope(edge.far_end(incoming)[0])]
    # A file that uses it has no need to be listed for its import too.
    using = {(e.source_path, e.target_path) for e in edges if e.kind != "imports"}
    edges = [e for e in edges if e.kind != "imports" or (e.source_path, e.target_path) not in using]
    return edge_hits(view, edges, incoming=incoming)


def _implementations(view: View, target: Target) -> list[Hit]:
    """Of a method, or of an interface that no type needs to declare."""
    if (symbol := target.symbol) is None or symbol.kind not in ("method", "interface"):
        return []
    methods = (s for s in view.code.symbols(target.path) if s.kind == "method")
    if not (method := next((s for s in methods if is_within(s.qualname, symbol.qualname)), None)):
        return []
    owner = method.qualname.rpartition(".")[0]
    above = {edge.end for edge in view.code.edges_from(target.path, [owner])}
    hits = []
    for path, other, is_declared in counterparts(view.code, target.path, method):
        other_owner = other.qualname.rpartition(".")[0]
        if (path, other_owner) not in above:
            whole = view.code.symbol(path, other_owner) if symbol is not method else None
            hit = symbol_hit(view, path, whole or other)
            hit.confidence = "resolved" if is_declared else "guessed"
            hits.append(hit)
    return hits
