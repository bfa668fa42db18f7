"""The files to open for a task: by their words and names, and by what like tasks changed."""

import math
from collections import defaultdict

import msgspec

from loregraph.events.replies import Evidence, Hit, Results
from loregraph.projections.code.view import CodeView
from loregraph.projections.queries.code.hits import commit_hit, file_hit
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.text.excerpts import shorten
from loregraph.projections.text.words import Term, parse_query
from loregraph.projections.view import View

WEIGHTS = {"words": 1.0, "path": 0.45, "names": 0.35, "commits": 0.4, "activity": 0.3, "links": 0.1}
_ROLE_WEIGHTS = {
    "source": 1.0,
    "tests": 0.6,
    "examples": 0.5,
    "tooling": 0.6,
    "docs": 0.5,
    "other": 0.5,
}
_SECTIONS_A_TERM = 2000
_SATURATION, _LENGTH_SHARE = 0.6, 0.5
_LIKE_COMMITS = 30
_COMMIT_HALF_LIFE_DAYS, _ACTIVITY_HALF_LIFE_DAYS = 1500, 180
_MOST_DEFINITIONS = 8
_LEADERS = 3

Scores = dict[str, float]


class Signals(msgspec.Struct):
    """Each kind of evidence by path, and what to tell the asker of it."""

    scores: dict[str, Scores] = msgspec.field(
        default_factory=lambda: defaultdict(lambda: defaultdict(float))
    )
    words: dict[str, list[tuple[float, str]]] = msgspec.field(
        default_factory=lambda: defaultdict(list)
    )
    definitions: dict[str, int] = {}
    """The number of a symbol that the task names."""
    commits: dict[str, str] = {}


def locate(view: View, index: SearchIndex, task: str, limit: int) -> Results:
    signals = gather(view, index, task)
    totals = combine(view.code, signals.scores, WEIGHTS)
    inside = sorted(filter(view.in_scope, totals), key=lambda path: (-totals[path], path))
    return Results(
        results=[_hit(view, signals, path, totals[path]) for path in inside[:limit]],
        truncated=len(inside) > limit,
        notes=view.scope_note(len(totals) - len(inside)),
    )


def gather(view: View, index: SearchIndex, task: str) -> Signals:
    signals = Signals()
    terms = [term for term in parse_query(task) if not term.is_asking_word]
    # The code may have the parts of a name that the task makes up, or spells otherwise.
    parts = parse_query(" ".join(word for term in terms if term.words[1:] for word in term.words))
    weighted = {term.expression: (term, 0.5) for term in parts} | {
        t.expression: (t, 1.0) for t in terms
    }
    for term, weight in weighted.values():
        _add_words(view, index, term, weight, signals)
        _add_paths(view, index, term, weight, signals)
    for term in terms:
        _add_definitions(view.code, term, signals)
    if terms:
        _add_commits(view, index, " OR ".join(weighted), signals)
    found = {path for scores in signals.scores.values() for path in scores}
    for path, activity in view.past.activity(_ACTIVITY_HALF_LIFE_DAYS).items():
        if path in found:
            signals.scores["activity"][path] = math.log1p(activity)
    return signals


def combine(code: CodeView, scores: dict[str, Scores], weights: dict[str, float]) -> Scores:
    """Each signal is scaled to its best source file. The leaders then lift what they use."""
    totals: Scores = defaultdict(float)
    for name, by_path in scores.items():
        sources = (score for path, score in by_path.items() if code.role(path) == "source")
        best = max(sources, default=0) or max(by_path.values(), default=0) or 1
        for path, score in by_path.items():
            totals[path] += weights[name] * min(score / best, 1) * _ROLE_WEIGHTS[code.role(path)]
    leaders = sorted(filter(code.is_code, totals), key=lambda path: (-totals[path], path))[
        :_LEADERS
    ]
    tied = {edge.target_path for path in leaders for edge in code.edges_from(path)}
    return {path: total * (1 + weights["links"] * (path in tied)) for path, total in totals.items()}


def _rarity(code: CodeView, files: int) -> float:
    return math.log(1 + (len(code.files) - files + 0.5) / (files + 0.5))


def _add_words(view: View, index: SearchIndex, term: Term, weight: float, signals: Signals) -> None:
    """BM25 over whole files, in which a section counts as one occurrence at most."""
    code, counts = view.code, defaultdict[str, float](float)
    matches = index.match(term.expression, ["symbol", "file", "doc"], _SECTIONS_A_TERM)
    for match in matches:
        for path, _ in code.sections.get(match.key, ()):
            counts[path] += match.score / (matches[0].score or 1)
    usual = len(code.sections) / max(len(code.files), 1)
    for path, count in counts.items():
        length = (
            1 - _LENGTH_SHARE + _LENGTH_SHARE * math.sqrt(len(code.files[path].sections) / usual)
        )
        score = weight * _rarity(code, len(counts)) * count / (count + _SATURATION * length)
        signals.scores["words"][path] += score
        signals.words[path].append((score, term.text))


def _add_paths(view: View, index: SearchIndex, term: Term, weight: float, signals: Signals) -> None:
    matches = index.match(term.expression, ["file"], _SECTIONS_A_TERM)
    named = {match.key: match.score for match in matches if match.key in view.code.files}
    best = max(named.values(), default=0) or 1
    for path, score in named.items():
        signals.scores["path"][path] += weight * _rarity(view.code, len(named)) * score / best


def _add_definitions(code: CodeView, term: Term, signals: Signals) -> None:
    name = term.text.strip("`'\"(),.:;?!").removesuffix("()").rpartition(".")[2]
    spots = sorted(code.names.get(name.lower(), ()))
    # A plain word that some function happens to be called says little.
    weight = 1.0 if term.words[1:] or "`" in term.text else 0.2
    for path, number in spots if len(spots) <= _MOST_DEFINITIONS else ():
        signals.scores["names"][path] += weight / math.sqrt(len(spots))
        if weight == 1:
            signals.definitions.setdefault(path, number)


def _add_commits(view: View, index: SearchIndex, expression: str, signals: Signals) -> None:
    past = view.past
    matches = index.match(expression, ["commit"], 10 * _LIKE_COMMITS)
    like = [(m, touch) for m in matches if (touch := past.touch(m.key)) and not touch.is_sweep]
    for match, touch in like[:_LIKE_COMMITS]:
        likeness = (match.score / (like[0][0].score or 1)) ** 2
        weight = likeness * past.weight(touch, _COMMIT_HALF_LIFE_DAYS) / math.sqrt(len(touch.files))
        for path in map(past.path, touch.files):
            if path in view.code.files:
                signals.scores["commits"][path] += weight
                signals.commits.setdefault(path, touch.sha)


def _hit(view: View, signals: Signals, path: str, score: float) -> Hit:
    hit, reasons = file_hit(path, "", score), []
    if (number := signals.definitions.get(path)) is not None:
        symbol = view.code.files[path].symbols[number]
        hit.lines = (symbol.first_line, symbol.last_line)
        hit.evidence = [Evidence(path=path, lines=hit.lines)]
        reasons.append(f"defines {symbol.qualname}")
    if words := sorted(signals.words.get(path, ()), reverse=True)[:3]:
        reasons.append(f"has {', '.join(text.strip('.,:;?!`') for _, text in words)}")
    elif path in signals.scores["path"]:
        reasons.append("its path fits")
    if sha := signals.commits.get(path):
        hit.evidence.append(Evidence(commit=sha))
        reasons.append(f"changed in “{shorten(commit_hit(view, sha).title, 70)}”")
    hit.snippet = "; ".join(reasons)
    return hit
