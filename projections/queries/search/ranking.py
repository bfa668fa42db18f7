"""Search over everything: by keywords, joined by what is near in meaning."""

import heapq
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Found, Hit
from loregraph.events.support.spelling import is_commit_id
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.queries.search.hit_candidates import (
    HitCandidate,
)
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.queries.search.rivals import Ranked, Rivals
from loregraph.projections.search.documents import documents
from loregraph.projections.search.excerpts import Finder
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.reader import Match
from loregraph.projections.search.terms import Term, parse_query
from loregraph.projections.view import View

# How many more matches than asked for are read, to rank exact spellings first.
_SPARE_MATCHES = 50
# So few words are not a sentence. If they match plenty, meaning would add only time.
_KEYWORDS = 3
_MOST_WRITES_A_TERM = 2000
_MOST_TURNS_RANKED = 4000
_SHARE_OF_WEIGHT = 0.6
_ASKING_WORD_WEIGHT = 0.2
_CODE_KINDS = ("symbol", "file")
_CODE_BEFORE_COMMITS = 3
_MOST_CODE_MATCHES = 200
# Cosines. Unrelated texts reach the first, and a match by meaning alone needs the second.
_UNRELATED, _NEAR = 0.3, 0.5
_PARTS = re.compile(r"[a-z]{4,}")


def search(
    matcher: Matcher,
    log: LogReader,
    query: str,
    vector: Callable[[], bytes | None],
    kinds: Sequence[str],
    limit: int,
) -> Found:
    """`vector` gives the query's embedding, if that turns out to be needed."""
    view, index = matcher.view, matcher.index
    terms = parse_query(query)
    wanted = limit + _SPARE_MATCHES
    notes = []
    if terms:
        matches = matcher.with_all(terms, kinds, wanted)
        named = _named_commits(view, query, kinds) + _named_symbols(view, query, kinds, matches)
        if named:
            matches = matcher.counting([*named, *matches])
        if len(terms) > 1 and len(matches) < wanted and (not kinds or "entity" in kinds):
            matches = matcher.counting([*matches, *_across_writes(matcher, terms, wanted)])
    else:
        matches = matcher.counting(_literal_matches(log, query.strip(), kinds, wanted))
    if ("lesson" in kinds or "rule" in kinds) and "entity" not in kinds and terms:
        recorded = matcher.counting(_across_writes(matcher, terms, wanted))
        matches += [match for match in recorded if matcher.item(match).kind(view) in kinds]
        matches = matcher.counting(matches)
    code_kinds = [kind for kind in _CODE_KINDS if not kinds or kind in kinds]
    is_topic = bool(matches and code_kinds) and _is_topic(query, terms)
    code = _in_source(matcher, terms, code_kinds) if is_topic else []
    respelled = _respelled(view, index, terms) if code_kinds and not matches else None
    if respelled and (matches := matcher.with_all(parse_query(respelled), code_kinds, wanted)):
        query, terms = respelled, parse_query(respelled)
        notes = [f"Nothing has that spelling; these are for “{respelled}”."]
    if not matches and len(terms) > 1:
        matches = _with_most_terms(matcher, terms, kinds, wanted)
        notes = ["Nothing has all of these words; these have the telling ones."] if matches else []
    is_enough = len(matches) >= wanted and len(terms) <= _KEYWORDS
    near = [] if is_enough else matcher.by_meaning(vector(), kinds, wanted)
    fused = _fused(matcher, matcher.counting([*matches[:wanted], *code]), near, limit)
    if fused and not matches:
        notes = ["Nothing has these words; these are near in meaning."]
    finder = Finder(query, terms)

    def hit_of(score: float, _: Match, found: HitCandidate) -> Hit:
        hit = found.hit(finder.excerpt(found.text, all_terms=not notes))
        hit.score = round(score, 3)
        return hit

    rivals = Rivals(matcher, log, fused, finder)
    ranked = _code_first(rivals, code) if code else rivals.all()
    hits = current_first(view, itertools.starmap(hit_of, ranked), limit)
    is_cut = max(len(matches), len(fused)) > limit
    is_approximate, notes = bool(notes), notes + matcher.filter.notes()
    return Found(results=hits, truncated=is_cut, notes=notes, approximate=is_approximate)


def has_meaning(query: str) -> bool:
    """One word is a name, and is looked for as it is spelled."""
    return len(parse_query(query)) > 1


def _is_topic(query: str, terms: list[Term]) -> bool:
    """A few words that name a part of the project, and ask nothing about its past."""
    asks = any(term.is_asking_word for term in terms) or is_commit_id(query.strip().lower())
    return bool(terms) and len(query.split()) <= _KEYWORDS and not asks


def _in_source(matcher: Matcher, terms: list[Term], kinds: Sequence[str]) -> list[Match]:
    """Asked for by itself, as commits or tests can fill all the places that are read."""

    def is_source(match: Match) -> bool:
        thing = matcher.item(match).thing
        path = thing[0] if isinstance(thing, tuple) else thing
        return isinstance(path, str) and matcher.view.code.role(path) == "source"

    found = itertools.islice(matcher.each_with_all(terms, kinds), _MOST_CODE_MATCHES)
    return list(itertools.islice(filter(is_source, found), _SPARE_MATCHES))


def _fused(matcher: Matcher, worded: list[Match], near: list[Match], limit: int) -> list[Match]:
    """Nearness lifts a match by words. Alone, it comes after the best of those."""
    if not near:
        return worded
    nearness = {match.id: match.nearness for match in near}
    lifted = [
        replace(m, score=m.score * (1 + max(nearness.get(m.id, 0) - _UNRELATED, 0))) for m in worded
    ]
    best = max((match.score for match in worded), default=10.0)
    others = [replace(m, score=best * m.nearness * 0.8) for m in near if m.nearness >= _NEAR]
    return matcher.counting([*lifted, *others], len(worded) + limit + 1)


def _across_writes(matcher: Matcher, terms: list[Term], wanted: int) -> list[Match]:
    """Entities that have every term, though in no single observation."""
    edits, index = matcher.view.state.knowledge.edits, matcher.index
    common: dict[str | None, list[list[Match]]] = {}
    for number, term in enumerate(terms if edits else ()):
        found: dict[str | None, list[Match]] = {}
        for match in index.match(term.expression, ["entity"], _MOST_WRITES_A_TERM):
            if (row := edits.get(match.key)) and (number == 0 or row.key in common):
                found.setdefault(row.key, []).append(match)
        common = {key: [*common.get(key, ()), matches] for key, matches in found.items()}
        if not common:
            break
    entities = []
    for by_term in itertools.islice(common.values(), 4 * wanted):
        if all(shown := [matcher.counting(matches) for matches in by_term]):
            entities.append(replace(shown[0][0], score=sum(best[0].score for best in shown) / 2))
    return entities


def _with_most_terms(
    matcher: Matcher, terms: list[Term], kinds: Sequence[str], wanted: int
) -> list[Match]:
    """Matches that hold most of the query, where a rare word weighs more than a common one."""
    terms = [term for term in terms if not matcher.is_common(term)]
    weights = [matcher.rarity(t) * (_ASKING_WORD_WEIGHT if t.is_asking_word else 1) for t in terms]
    telling = [term for term in terms if not term.is_asking_word] or terms
    matches = matcher.with_any(telling, kinds, 2 * wanted, _MOST_TURNS_RANKED)
    ids, shares = [match.id for match in matches], dict.fromkeys((m.id for m in matches), 0.0)
    for term, weight in zip(terms, weights, strict=True):
        for number in matcher.index.matching(term.expression, ids):
            shares[number] += weight / sum(weights)
    enough = [
        replace(m, score=m.score * shares[m.id])
        for m in matches
        if shares[m.id] >= _SHARE_OF_WEIGHT
    ]
    return sorted(enough, key=lambda match: -match.score)


def _named_commits(view: View, query: str, kinds: Sequence[str]) -> list[Match]:
    prefix = query.strip().lower()
    if not is_commit_id(prefix) or (kinds and "commit" not in kinds):
        return []
    return [
        Match(0, "commit", sha, commit.position, 0, 1000.0)
        for sha in view.state.history.starting_with(prefix)
        if (commit := view.commit(sha))
    ]


def _named_symbols(view: View, query: str, kinds: Sequence[str], found: list[Match]) -> list[Match]:
    """The symbols of that very name, however many other texts mention it."""
    name = query.strip()
    if kinds and "symbol" not in kinds:
        return []
    code, score = view.code, max((match.score for match in found), default=1.0)
    spots = code.spots_named(name)
    return [
        Match(0, "symbol", code.files[path].sections[number].key, 0, 0, score)
        for path, number in sorted(spots, key=lambda s: (code.role(s[0]) != "source", s))[:20]
        if f".{code.files[path].symbols[number].qualname}".endswith(f".{name}")
    ]


def _respelled(view: View, index: SearchIndex, terms: list[Term]) -> str | None:
    """The query with each word that nothing holds replaced by the nearest name in the code."""
    spellable = (term for term in terms if len(term.text) > 3 and term.text.isascii())
    unknown = [term for term in spellable if not index.count(term.expression).total]
    if not unknown or len(unknown) > 3 or not view.code.names:
        return None
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    names = view.code.names
    parts = view.code.cached("words", lambda: sorted({w for n in names for w in _PARTS.findall(n)}))
    spelled = {}
    for term in unknown:
        word = term.text.lower().strip("?.,!")
        most = 1 if len(word) < 8 else 2
        near = process.extractOne(word, [*parts, *names], scorer=OSA.distance, score_cutoff=most)
        if near is None:
            return None
        spot = min(names.get(near[0], ()), default=None)
        spelled[term.text] = view.code.files[spot[0]].symbols[spot[1]].name if spot else near[0]
    return " ".join(spelled.get(term.text, term.text) for term in terms)


def _literal_matches(log: LogReader, text: str, kinds: Sequence[str], wanted: int) -> list[Match]:
    """For a query of punctuation alone, such as `=>`, of which the index knows nothing."""
    records = log.at(log.positions_holding(text, 10 * wanted)) if text else {}
    return [
        Match(0, doc.kind, doc.key, doc.position, doc.part, 1.0)
        for _, record in sorted(records.items(), reverse=True)
        for doc in documents(record, log.event(record))
        if (not kinds or doc.kind in kinds) and text in f"{doc.title}\n{doc.body}\n{doc.aside}"
    ]


def _code_first(rivals: Rivals, code: list[Match]) -> Iterator[Ranked]:
    """Commits give way to each other, and the best source code with the words goes before all.

    A subject is short and repeats its topic's words, so by words alone history would always win.
    """
    commits, others = rivals.commits(), rivals.but_commits()
    first = list(itertools.islice(commits, 1))
    bar, worded = 1.01 * first[0][0] if first else 0.0, {match.id for match in code}
    best, left = [], _CODE_BEFORE_COMMITS
    for score, match, found in others:
        best.append((max(score, bar) if match.id in worded else score, match, found))
        if not (left := left - (match.id in worded)):
            break
    best.sort(key=_falling)
    return heapq.merge(best, others, first, commits, key=_falling)


def _falling(ranked: Ranked) -> float:
    return -ranked[0]
