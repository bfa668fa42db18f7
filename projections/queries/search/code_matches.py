"""Matches in files' contents, as candidates for a search."""

import math
import re
from collections.abc import Sequence

from loregraph.events.replies import Evidence, Hit
from loregraph.projections.code.foreign import spot_of
from loregraph.projections.code.view import Spot
from loregraph.projections.queries.code import hits
from loregraph.projections.queries.search.candidate import Candidate
from loregraph.projections.search.documents import FOREIGN_PREFIX
from loregraph.projections.search.index import Match, SearchIndex
from loregraph.projections.text.excerpts import Excerpt
from loregraph.projections.text.words import Term
from loregraph.projections.view import View

_ROLE_WEIGHTS = {
    "source": 1.3,
    "docs": 0.85,
    "other": 0.7,
    "tooling": 0.7,
    "examples": 0.6,
    "tests": 0.55,
}
_MOST_COPIES = 5
_PARTS = re.compile(r"[a-z]{4,}")


def is_code_match(match: Match) -> bool:
    return (match.position == 0 and match.key.startswith("#")) or match.key == FOREIGN_PREFIX


def spots(view: View, match: Match) -> list[Spot]:
    """Where the matched section stands in this view."""
    if match.key.startswith("#"):
        found = sorted(view.code.sections.get(match.key, ()))
    else:
        found = _summarised(view, match)
    return [spot for spot in found if view.in_scope(spot[0])][:_MOST_COPIES]


def identity(view: View, spot: Spot) -> str:
    path, number = spot
    content = view.code.files[path]
    if 0 <= number < len(content.symbols):
        return f"symbol:{path}:{content.symbols[number].qualname}"
    # One hit for each text file is enough: its best passage.
    return f"file:{path}" if content.facts or number < 0 else f"doc:{path}"


def candidate(view: View, index: SearchIndex, spot: Spot) -> Candidate:
    path, number = spot
    content, weight = view.code.files[path], _ROLE_WEIGHTS[view.code.role(path)]
    if 0 <= number < len(content.symbols):
        symbol = content.symbols[number]

        def as_symbol(_: Excerpt) -> Hit:
            hit = hits.symbol_hit(view, path, symbol)
            hit.related = hits.one_hop(view, path, symbol.qualname) if view.is_now else []
            return hit

        # What has more in it is more likely what was meant, where BM25 favours the short.
        weight *= 1 + math.log10(symbol.last_line - symbol.first_line + 1) / 8
        weight *= 0.6 if symbol.local or symbol.stub else 1
        text = f"{symbol.qualname}\n{symbol.signature}\n{symbol.doc}"
        return Candidate(text, as_symbol, weight, group=path, names=(symbol.name, symbol.qualname))
    if content.facts or number < 0:
        return file_candidate(view, path, content.summary)
    section = content.sections[number]

    def as_passage(excerpt: Excerpt) -> Hit:
        hit = hits.passage_hit(path, section, excerpt.snippet)
        hit.lines = (section.first_line + excerpt.first, section.first_line + excerpt.last)
        hit.evidence = [Evidence(path=path, lines=hit.lines)]
        return hit

    return Candidate(index.passage(section.key), as_passage, weight)


def file_candidate(view: View, path: str, text: str = "") -> Candidate:
    def hit(_: Excerpt) -> Hit:
        if not (view.is_now and path in view.code.files):
            return hits.file_hit(path, path)
        found = hits.file_hit(path, hits.summary_of(view, path) or path)
        found.related = hits.one_hop(view, path, None)
        return found

    weight = _ROLE_WEIGHTS[view.code.role(path)] * (0.7 if text else 1)
    return Candidate(f"{path}\n{text}", hit, weight, names=(path, path.rpartition("/")[2]))


def named(view: View, query: str, kinds: Sequence[str], found: list[Match]) -> list[Match]:
    """The symbols of that very name, however many other texts mention it."""
    name = query.strip()
    if kinds and "symbol" not in kinds:
        return []
    spots_named = view.code.names.get(name.rpartition(".")[2].lower(), ())
    score = max((match.score for match in found), default=1.0)
    return [
        Match(0, "symbol", view.code.files[path].sections[number].key, 0, 0, score)
        for path, number in sorted(
            spots_named, key=lambda s: (view.code.role(s[0]) != "source", s)
        )[:20]
        if f".{view.code.files[path].symbols[number].qualname}".endswith(f".{name}")
    ]


def respelled(view: View, index: SearchIndex, terms: list[Term]) -> str | None:
    """The query with each word that nothing holds replaced by the nearest name in the code."""
    unknown = [
        t
        for t in terms
        if len(t.text) > 3 and t.text.isascii() and not index.count(t.expression).total
    ]
    if not unknown or len(unknown) > 3 or not view.code.names:
        return None
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    names = view.code.names
    if "words" not in view.code.memo:
        view.code.memo["words"] = sorted({word for name in names for word in _PARTS.findall(name)})
    spelled = {}
    for term in unknown:
        word = term.text.lower().strip("?.,!")
        most = 1 if len(word) < 8 else 2
        near = process.extractOne(
            word, [*view.code.memo["words"], *names], scorer=OSA.distance, score_cutoff=most
        )
        if near is None:
            return None
        spot = min(names.get(near[0], ()), default=None)
        spelled[term.text] = view.code.files[spot[0]].symbols[spot[1]].name if spot else near[0]
    return " ".join(spelled.get(term.text, term.text) for term in terms)


def _summarised(view: View, match: Match) -> list[Spot]:
    if match.position != view.foreign.position:
        return []
    path, name = spot_of(view.foreign.document["nodes"][match.part]) or ("", "")
    if (content := view.code.files.get(path)) is None:
        return []
    named = [
        n for n, symbol in enumerate(content.symbols) if name in (symbol.name, symbol.qualname)
    ]
    return [(path, named[0] if named else -1)]
