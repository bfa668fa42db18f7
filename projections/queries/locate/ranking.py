"""Weighs the signals, and says what to open in each file and why."""

from collections import defaultdict

from loregraph.events.replies import Hit, Results, SymbolSpan
from loregraph.events.types.code_facts import FUNCTION_KINDS, Symbol
from loregraph.events.types.values import Evidence
from loregraph.projections.queries.code.hits import file_hit
from loregraph.projections.queries.locate.meaning import COMPARED_FILES, Embed, nearness
from loregraph.projections.queries.locate.signals import Signals, leaders
from loregraph.projections.queries.locate.task import Task
from loregraph.projections.queries.results import at_lines
from loregraph.projections.search.reader import IndexReader
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

# Fitted on other projects' issues and commits. `benchmarks/learning/fit_locate.py` fits them anew.
WEIGHTS = {
    "words": 1.0,
    "sections": 1.2,
    "rare_words": 0.9,
    "folder": 0.8,
    "path": 1.4,
    "title": 1.2,
    "title_pairs": 0.7,
    "title_word": 0.2,
    "title_name": 0.4,
    "prose_name": 1.2,
    "code_name": 0.1,
    "module": 0.7,
    "mentioned": 2.1,
    "trace": 0.7,
    "innermost": 1.2,
    "message": 1.8,
    "pasted": 0.6,
    "used_by_named": 0.8,
    "used_by_leader": 0.5,
    "commits": 1.2,
    "activity": 0.1,
    "meaning": 1.4,
}
_ROLE_WEIGHTS, _OTHER_ROLE_WEIGHT = {"source": 1.0, "tests": 0.6, "tooling": 0.6}, 0.5
_SECTION_WEIGHTS = {"place": 0.8, "name": 0.3, "quote": 0.6}
_NOT_A_FUNCTION = 0.6
_MOST_SYMBOLS, _SHARE_OF_BEST = 3, 0.5


def locate(view: View, index: IndexReader, task: Task, embed: Embed, limit: int) -> Results:
    signals = gather(view, index, task, embed)
    totals = _totals(view, signals)
    inside = {path: total for path, total in totals.items() if view.in_scope(path)}
    return Results(
        results=[_hit(view, signals, path, inside[path]) for path in leaders(inside, limit)],
        truncated=len(inside) > limit,
        notes=view.scope_note(len(totals) - len(inside)),
    )


def gather(view: View, index: IndexReader, task: Task, embed: Embed) -> Signals:
    signals = Signals(view, index, task)
    leading = leaders(_totals(view, signals), COMPARED_FILES)
    signals.files["meaning"] = nearness(view.code, signals, task, leading, embed)
    return signals


def _totals(view: View, signals: Signals) -> dict[str, float]:
    totals = defaultdict[str, float](float)
    for name, weight in WEIGHTS.items():
        for path, score in signals.files[name].items():
            totals[path] += weight * score
    role = view.code.role
    return {
        p: total * _ROLE_WEIGHTS.get(role(p), _OTHER_ROLE_WEIGHT) for p, total in totals.items()
    }


def _hit(view: View, signals: Signals, path: str, score: float) -> Hit:
    hit = file_hit(path, "; ".join(_reasons(view, signals, path)[:2]), score)
    symbols = _likely_symbols(view, signals, path)
    hit.symbols = [SymbolSpan(s.qualname, (s.first_line, s.last_line)) for s in symbols]
    if symbols:
        at_lines(hit, *hit.symbols[0].lines)
    if sha := signals.commits.get(path):
        hit.evidence.append(Evidence(commit=sha))
    return hit


def _likely_symbols(view: View, signals: Signals, path: str) -> list[Symbol]:
    symbols, sections = view.code.symbols(path), signals.sections
    words = [sections["words"].get((path, number), 0) for number in range(len(symbols))]
    best, scores = max(words, default=0) or 1, {}
    for number, symbol in enumerate(symbols):
        spot = (path, number)
        score = sum(w * sections[name].get(spot, 0) for name, w in _SECTION_WEIGHTS.items())
        score += words[number] / best
        scores[spot] = score if symbol.kind in FUNCTION_KINDS else score * _NOT_A_FUNCTION
    least = _SHARE_OF_BEST * max(scores.values(), default=0)
    likely = [symbols[n] for _, n in leaders(scores, 2 * _MOST_SYMBOLS) if scores[path, n] > least]
    # A class is no place to look if one of its methods is named.
    owners = {symbols[s.parent] for s in likely if s.parent >= 0}
    return [s for s in likely if s.kind in FUNCTION_KINDS or s not in owners][:_MOST_SYMBOLS]


def _reasons(view: View, signals: Signals, path: str) -> list[str]:
    """The strongest first."""
    files, reasons = signals.files, []
    if path in files["trace"]:
        reasons.append("in the trace")
    elif path in files["mentioned"] or path in files["module"]:
        reasons.append("named in the task")
    if run := signals.quoted.get(path):
        reasons.append(f"has “{shorten(run, 50)}”")
    if symbol := signals.defined.get(path):
        reasons.append(f"defines {symbol.qualname}")
    if not run and (words := sorted(signals.words.get(path, ()), reverse=True)[:3]):
        reasons.append(f"has {', '.join(text for _, text in words)}")
    elif not run and path in files["path"]:
        reasons.append("its path fits")
    if sha := signals.commits.get(path):
        reasons.append(f"changed in “{shorten(view.state.history.commits[sha].subject, 50)}”")
    return reasons or ["used by what the task names"]
