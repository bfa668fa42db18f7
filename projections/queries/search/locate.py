"""The files to open for a task: by their words and names, and by what like tasks changed."""

import math
from collections import defaultdict

from loregraph.events.replies import Hit, Results
from loregraph.events.types.code_facts import Symbol
from loregraph.events.types.values import Evidence
from loregraph.projections.queries.code.hits import file_hit
from loregraph.projections.queries.results import at_lines
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.terms import Term, parse_query
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_WEIGHTS = {"words": 1.0, "path": 0.45, "names": 0.35, "commits": 0.4, "activity": 0.3}
_USED_BY_LEADER = 0.1
_ROLE_WEIGHTS, _OTHER_ROLE_WEIGHT = {"source": 1.0, "tests": 0.6, "tooling": 0.6}, 0.5
_SECTIONS_A_TERM = 2000
_SATURATION, _LENGTH_SHARE = 0.6, 0.5
_LIKE_COMMITS, _COMMITS_READ = 30, 300
_COMMIT_HALF_LIFE_DAYS, _ACTIVITY_HALF_LIFE_DAYS = 1500, 180
_MOST_DEFINITIONS = 8
_LEADERS = 3


def locate(view: View, index: SearchIndex, task: str, limit: int) -> Results:
    signals = _Signals(view, index, task)
    totals = signals.totals()
    inside = sorted(filter(view.in_scope, totals), key=lambda path: (-totals[path], path))
    return Results(
        results=[signals.hit(path, totals[path]) for path in inside[:limit]],
        truncated=len(inside) > limit,
        notes=view.scope_note(len(totals) - len(inside)),
    )


class _Signals:
    """Each kind of evidence by path, and what to tell the asker of it."""

    def __init__(self, view: View, index: SearchIndex, task: str) -> None:
        self._view, self._code, self._index = view, view.code, index
        self._scores: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._words: dict[str, list[tuple[float, str]]] = defaultdict(list)
        self._definitions: dict[str, Symbol] = {}
        self._commits: dict[str, str] = {}
        terms = [term for term in parse_query(task) if not term.is_asking_word]
        # The code may have the parts of a name that the task makes up, or spells otherwise.
        parts = parse_query(" ".join(word for t in terms if t.words[1:] for word in t.words))
        weighted = {term.expression: (term, 0.5) for term in parts}
        weighted |= {term.expression: (term, 1.0) for term in terms}
        for term, weight in weighted.values():
            self._add_words(term, weight)
            self._add_paths(term, weight)
        for term in terms:
            self._add_definitions(term)
        if terms:
            self._add_commits(" OR ".join(weighted))
        found = {path for scores in self._scores.values() for path in scores}
        for path, activity in view.file_history.activity(_ACTIVITY_HALF_LIFE_DAYS).items():
            if path in found:
                self._scores["activity"][path] = math.log1p(activity)

    def totals(self) -> dict[str, float]:
        """Each signal is scaled to its best source file. The leaders then lift what they use."""
        code, totals = self._code, defaultdict[str, float](float)
        for name, by_path in self._scores.items():
            sources = (score for path, score in by_path.items() if code.role(path) == "source")
            best = max(sources, default=0) or max(by_path.values(), default=0) or 1
            for path, score in by_path.items():
                role_weight = _ROLE_WEIGHTS.get(code.role(path), _OTHER_ROLE_WEIGHT)
                totals[path] += _WEIGHTS[name] * min(score / best, 1) * role_weight
        ranked = sorted(filter(code.is_code, totals), key=lambda path: (-totals[path], path))
        used = {edge.target_path for path in ranked[:_LEADERS] for edge in code.edges_from(path)}
        return {p: total * (1 + _USED_BY_LEADER * (p in used)) for p, total in totals.items()}

    def hit(self, path: str, score: float) -> Hit:
        hit, reasons = file_hit(path, "", score), []
        if symbol := self._definitions.get(path):
            at_lines(hit, symbol.first_line, symbol.last_line)
            reasons.append(f"defines {symbol.qualname}")
        if words := sorted(self._words.get(path, ()), reverse=True)[:3]:
            reasons.append(f"has {', '.join(text.strip('.,:;?!`') for _, text in words)}")
        elif path in self._scores["path"]:
            reasons.append("its path fits")
        if sha := self._commits.get(path):
            hit.evidence.append(Evidence(commit=sha))
            subject = self._view.state.history.commits[sha].subject
            reasons.append(f"changed in “{shorten(subject, 70)}”")
        hit.snippet = "; ".join(reasons)
        return hit

    def _rarity(self, files: int) -> float:
        return math.log(1 + (len(self._code.files) - files + 0.5) / (files + 0.5))

    def _add_words(self, term: Term, weight: float) -> None:
        """BM25 over whole files, in which a section counts as one occurrence at most."""
        code, counts = self._code, defaultdict[str, float](float)
        matches = self._index.match(term.expression, ["symbol", "file", "doc"], _SECTIONS_A_TERM)
        for match in matches:
            for path, _ in code.sections.get(match.key, ()):
                counts[path] += match.score / (matches[0].score or 1)
        usual = len(code.sections) / max(len(code.files), 1)
        for path, count in counts.items():
            size = math.sqrt(len(code.files[path].sections) / usual)
            length = 1 - _LENGTH_SHARE + _LENGTH_SHARE * size
            score = weight * self._rarity(len(counts)) * count / (count + _SATURATION * length)
            self._scores["words"][path] += score
            self._words[path].append((score, term.text))

    def _add_paths(self, term: Term, weight: float) -> None:
        matches = self._index.match(term.expression, ["file"], _SECTIONS_A_TERM)
        named = {match.key: match.score for match in matches if match.key in self._code.files}
        best = max(named.values(), default=0) or 1
        for path, score in named.items():
            self._scores["path"][path] += weight * self._rarity(len(named)) * score / best

    def _add_definitions(self, term: Term) -> None:
        named = self._code.symbols_named(term.text.strip("`'\"(),.:;?!").removesuffix("()"))
        # A plain word that some function happens to be called says little.
        weight = 1.0 if term.words[1:] or "`" in term.text else 0.2
        for path, symbol in named if len(named) <= _MOST_DEFINITIONS else ():
            self._scores["names"][path] += weight / math.sqrt(len(named))
            if weight == 1:
                self._definitions.setdefault(path, symbol)

    def _add_commits(self, expression: str) -> None:
        past, matches = (
            self._view.file_history,
            self._index.match(expression, ["commit"], _COMMITS_READ),
        )
        like = [(m, touch) for m in matches if (touch := past.touch(m.key)) and not touch.is_sweep]
        for match, touch in like[:_LIKE_COMMITS]:
            likeness = (match.score / (like[0][0].score or 1)) ** 2
            recency = past.weight(touch, _COMMIT_HALF_LIFE_DAYS)
            for path in filter(self._code.files.__contains__, map(past.path, touch.files)):
                self._scores["commits"][path] += likeness * recency / math.sqrt(len(touch.files))
                self._commits.setdefault(path, touch.sha)
