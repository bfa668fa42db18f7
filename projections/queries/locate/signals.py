"""Each kind of evidence that a file, or a function in it, is what a task is about."""

import heapq
import itertools
import math
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.spelling import ALPHANUMERIC
from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.roles import module_name
from loregraph.projections.code.view import Spot
from loregraph.projections.queries.locate.places import files_at, modules_named
from loregraph.projections.queries.locate.task import Name, Place, Region, Task
from loregraph.projections.search.reader import IndexReader
from loregraph.projections.search.terms import Term, telling_terms
from loregraph.projections.text.words import topic_of
from loregraph.projections.view import View

K = TypeVar("K", str, Spot)

_REGION_WEIGHTS: dict[Region, float] = {"title": 3.0, "prose": 1.0, "code": 0.5}
_PART_OF_NAME, _EVERYDAY_WORD = 0.4, 0.3
_MOST_TERMS, _TERMS_FOR_COMMITS = 64, 24
_SECTIONS_A_TERM = 2000
_SATURATION, _LENGTH_SHARE = 0.6, 0.5
_LIKE_COMMITS, _COMMITS_READ = 30, 300
_COMMIT_HALF_LIFE_DAYS, _ACTIVITY_HALF_LIFE_DAYS = 1500, 180
_MOST_DEFINERS, _FEW_FILES = 12, 6
_RUN_WORDS, _MOST_RUNS, _MOST_HOLDERS = 4, 40, 30
_LEADING_SECTIONS, _LEADING_FILES = 10, 3
_SECTION_KINDS = ("symbol", "file", "doc")


class Signals:
    def __init__(self, view: View, index: IndexReader, task: Task) -> None:
        self._view, self._code, self._index = view, view.code, index
        files = self._code.files
        self._sources = {path for path in files if self._code.role(path) == "source"} or set(files)
        self.files: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        """By signal and path, from 0 to 1."""
        self.sections: dict[str, dict[Spot, float]] = defaultdict(lambda: defaultdict(float))
        self.words: dict[str, list[tuple[float, str]]] = defaultdict(list)
        """Those of the task that each file has, with what each adds."""
        self.defined: dict[str, Symbol] = {}
        self.quoted: dict[str, str] = {}
        self.commits: dict[str, str] = {}
        terms = _weighted_terms(task)
        self._add_terms(terms, task.title)
        self._add_surroundings()
        self._add_commits(terms)
        self._scale()
        self._add_places(task.places)
        self._add_names(task.names())
        messages = _runs(task.messages())
        self._add_runs("message", messages)
        self._add_runs("pasted", [run for run in _runs(task.pasted()) if run not in messages])
        self._add_used()
        self._add_activity()

    def _add_terms(self, terms: Mapping[Term, float], title: str) -> None:
        in_title = {term.expression for term in _weighted_terms(Task(title))}
        for term, weight in terms.items():
            self._add_words(term, weight, is_in_title=term.expression in in_title)
            self._add_path(term, weight)
        for pair in itertools.pairwise(ALPHANUMERIC.findall(title)):
            if len(topic_of(phrase := " ".join(pair))) > 1:
                paths = {path for path, _ in self._spots(f'"{phrase}"')}
                rarity = self._rarity(paths)
                for path in paths:
                    self.files["title_pairs"][path] += rarity

    def _add_surroundings(self) -> None:
        """A file gains by its best sections, and by the best files of its folder."""
        words = self.files["words"]
        by_file = _best_sums((spot[0], score) for spot, score in self.sections["words"].items())
        by_folder = _best_sums((posixpath.dirname(path), score) for path, score in words.items())
        self.files["sections"] = by_file
        self.files["folder"] = {path: by_folder[posixpath.dirname(path)] for path in words}

    def _rarity(self, paths: Iterable[str]) -> float:
        holders = len(self._sources.intersection(paths))
        return math.log(1 + (len(self._sources) - holders + 0.5) / (holders + 0.5))

    def _spots(self, expression: str) -> dict[Spot, float]:
        matches = self._index.match(expression, _SECTION_KINDS, _SECTIONS_A_TERM)
        sections = self._code.sections
        return {spot: match.score for match in matches for spot in sections.get(match.key, ())}

    def _add_words(self, term: Term, weight: float, *, is_in_title: bool) -> None:
        """BM25 over sections, and over whole files, in which a section counts once at most."""
        code, counts = self._code, defaultdict[str, float](float)
        spots, by_spot = self._spots(term.expression), self.sections["words"]
        best = max(spots.values(), default=0) or 1
        for (path, _), score in spots.items():
            counts[path] += score / best
        worth, usual = weight * self._rarity(counts), len(code.sections) / max(len(code.files), 1)
        for spot, score in spots.items():
            by_spot[spot] += worth * score / best
        holders = len(self._sources.intersection(counts)) or len(counts)
        for path, count in counts.items():
            size = math.sqrt(len(code.files[path].sections) / usual)
            length = 1 - _LENGTH_SHARE + _LENGTH_SHARE * size
            score = worth * count / (count + _SATURATION * length)
            self.words[path].append((score, term.text))
            self.files["words"][path] += score
            if is_in_title:
                self.files["title"][path] += worth
            if holders <= _FEW_FILES:
                self.files["rare_words"][path] += weight / holders

    def _add_path(self, term: Term, weight: float) -> None:
        matches = self._index.match(term.expression, ["file"], _SECTIONS_A_TERM)
        named = {match.key: match.score for match in matches if match.key in self._code.files}
        worth = weight * self._rarity(named) / (max(named.values(), default=0) or 1)
        for path, score in named.items():
            self.files["path"][path] += worth * score

    def _add_commits(self, terms: Iterable[Term]) -> None:
        past, leading = self._view.file_history, itertools.islice(terms, _TERMS_FOR_COMMITS)
        expression = " OR ".join(term.expression for term in leading)
        matches = self._index.match(expression, ["commit"], _COMMITS_READ) if expression else []
        like = [(m, touch) for m in matches if (touch := past.touch(m.key)) and not touch.is_sweep]
        for match, touch in like[:_LIKE_COMMITS]:
            worth = match.score**2 * past.weight(touch, _COMMIT_HALF_LIFE_DAYS)
            for path in filter(self._code.files.__contains__, map(past.path, touch.files)):
                self.files["commits"][path] += worth / math.sqrt(len(touch.files))
                self.commits.setdefault(path, touch.sha)

    def _scale(self) -> None:
        for name, scores in self.files.items():
            self.files[name] = self._scaled(scores)

    def _scaled(self, scores: Mapping[str, float]) -> dict[str, float]:
        """To the best source file."""
        sources = (score for path, score in scores.items() if path in self._sources)
        best = max(sources, default=0) or max(scores.values(), default=0) or 1
        return {path: min(score / best, 1) for path, score in scores.items()}

    def _raise(self, signal: str, path: str, chance: float) -> None:
        """Each piece of evidence takes away some of the doubt that is left."""
        scores = self.files[signal]
        scores[path] += (1 - scores[path]) * chance

    def _add_places(self, places: Sequence[Place]) -> None:
        # Python prints the innermost frame last, and other languages print it first.
        of_python = [place for place in places if ".py" in place.path[-4:]]
        depths: dict[str, int] = {}
        for place in dict.fromkeys([*of_python[::-1], *places]):
            for path in (paths := files_at(self._code, place)):
                worth = 1 / len(paths)
                if place.is_frame:
                    depth = depths.setdefault(path, len(self._sources.intersection(depths)))
                    self.files["trace"][path] = worth
                    self.files["innermost"][path] = worth = worth / (1 + depth)
                else:
                    self.files["mentioned"][path] = worth
                if (number := _symbol_at(self._code.symbols(path), place)) is not None:
                    by_spot = self.sections["place"]
                    by_spot[path, number] = by_spot[path, number] or 0.5 + 0.5 / (1 + len(by_spot))

    def _add_names(self, names: Sequence[Name]) -> None:
        seen = set()
        for name in names:
            for path in (paths := modules_named(self._code, name.parts)):
                self._raise("module", path, 0.7 / len(paths))
            if not name.is_code and name.region != "title":
                continue
            signal = f"{name.region}_name" if name.is_code else "title_word"
            for owner, part in itertools.pairwise(("", *name.parts)):
                if (signal, owner, part) not in seen:
                    seen.add((signal, owner, part))
                    self._add_definitions(signal, name, owner, part)

    def _add_definitions(self, signal: str, name: Name, owner: str, part: str) -> None:
        code = self._code
        spots = {spot: code.symbols(spot[0])[spot[1]] for spot in sorted(code.spots_named(part))}
        spots = {spot: symbol for spot, symbol in spots.items() if symbol.name == part}
        spots = {spot: s for spot, s in spots.items() if spot[0] in self._sources} or spots
        owned = {
            spot: symbol
            for spot, symbol in spots.items()
            if owner in (*symbol.qualname.split(".")[-2:-1], module_name(spot[0]))
        }
        spots = owned or spots
        if len(paths := {path for path, _ in spots}) > _MOST_DEFINERS:
            return
        for path in paths:
            self._raise(signal, path, 0.6 / len(paths))
        worth = min(_REGION_WEIGHTS[name.region], 1.5) * (1 if name.is_code else 0.2)
        for spot, symbol in spots.items():
            by_spot = self.sections["name"]
            by_spot[spot] = max(by_spot[spot], worth / math.sqrt(len(spots)))
            if name.is_code:
                self.defined.setdefault(spot[0], symbol)

    def _add_runs(self, signal: str, runs: Sequence[str]) -> None:
        """A message has values filled in, so it is looked for a few words at a time."""
        for run in runs[:_MOST_RUNS]:
            matches = self._index.match(f'"{run}"', ["symbol", "file"], _MOST_HOLDERS)
            found = (spot for match in matches for spot in self._code.sections.get(match.key, ()))
            spots = [spot for spot in found if spot[0] in self._sources]
            paths = {path for path, _ in spots} if len(matches) < _MOST_HOLDERS else set()
            for path in paths:
                self._raise(signal, path, 0.4 / len(paths))
                if len(paths) == 1 and signal == "message":
                    self.quoted.setdefault(path, run)
            for spot in spots if paths else ():
                by_spot = self.sections["quote"]
                by_spot[spot] += (1 - by_spot[spot]) * 0.4 / len(spots)

    def _add_used(self) -> None:
        """The fault is often one step behind what the task speaks of."""
        code, scores = self._code, defaultdict[str, float](float)
        named = {s: worth for s, worth in self.sections["name"].items() if s[0] in self._sources}
        for path, number in leaders(named, _LEADING_SECTIONS):
            edges = code.edges_from(path, [code.symbols(path)[number].qualname])
            for target in (used := {edge.target_path for edge in edges} - {path}):
                scores[target] += named[path, number] / math.sqrt(len(used))
        self.files["used_by_named"] = self._scaled(scores)
        worded = {p: score for p, score in self.files["words"].items() if p in self._sources}
        for path in leaders(worded, _LEADING_FILES):
            used = {edge.target_path for edge in code.edges_from(path)} - {path}
            self.files["used_by_leader"].update(dict.fromkeys(used & worded.keys(), 1.0))

    def _add_activity(self) -> None:
        found = {path for scores in self.files.values() for path in scores}
        activity = self._view.file_history.activity(_ACTIVITY_HALF_LIFE_DAYS)
        self.files["activity"] = self._scaled({p: math.log1p(activity.get(p, 0)) for p in found})


def _best_sums(scores: Iterable[tuple[str, float]]) -> dict[str, float]:
    groups = grouped_by(scores, lambda score: score[0])
    return {key: sum(heapq.nlargest(3, (s for _, s in group))) for key, group in groups.items()}


def leaders(scores: Mapping[K, float], most: int) -> list[K]:
    return sorted(scores, key=lambda key: (-scores[key], key))[:most]


def _weighted_terms(task: Task) -> dict[Term, float]:
    """The heaviest first. A word counts for more in the title, and a little more if repeated."""
    terms: dict[str, Term] = {}
    counts: dict[str, dict[Region, float]] = defaultdict(lambda: defaultdict(float))
    for (region, word), count in task.words().items():
        for term, share in _terms_of(word):
            terms.setdefault(term.expression, term)
            counts[term.expression][region] += count * share
    weights = {
        terms[expression]: sum(_REGION_WEIGHTS[r] * 2 * n / (n + 1) for r, n in by_region.items())
        for expression, by_region in counts.items()
    }
    for term in weights:
        if term.text.isascii() and term.text.isalpha() and not topic_of(term.text):
            weights[term] *= _EVERYDAY_WORD
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:_MOST_TERMS])


def _terms_of(word: str) -> Iterator[tuple[Term, float]]:
    """The code may have the parts of a name that the task makes up, or spells otherwise."""
    for term in telling_terms(word) if len(word) > 1 or not word.isascii() else ():
        if not term.text.isdigit() or len(term.text) == 3:
            yield term, 1.0
        for part in term.words if term.words[1:] and not term.is_pair else ():
            yield from ((each, _PART_OF_NAME) for each in telling_terms(part) if len(part) > 2)


def _runs(lines: Iterable[Sequence[str]]) -> list[str]:
    runs = (
        " ".join(words[start : start + _RUN_WORDS]).lower()
        for words in lines
        for start in range(0, len(words) - 2, 2)
    )
    return [run for run in dict.fromkeys(runs) if len(topic_of(run)) > 1]


def _symbol_at(symbols: Sequence[Symbol], place: Place) -> int | None:
    """The name is trusted before the line, as the trace may be of another version."""
    named = [n for n, symbol in enumerate(symbols) if symbol.name == place.function]
    around = [n for n, s in enumerate(symbols) if s.first_line <= (place.line or 0) <= s.last_line]
    if named:
        return min(
            named, key=lambda n: (n not in around, abs(symbols[n].first_line - (place.line or 0)))
        )
    return max(around, key=lambda n: symbols[n].first_line, default=None)
