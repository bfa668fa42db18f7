"""Finds candidates, chooses in each the passage that answers, ranks those, and judges them."""

import math
from collections.abc import Iterator, Sequence

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Found, Hit, room_for_leads
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.queries.recall.fixes import Fixes, with_same_error
from loregraph.projections.queries.recall.hits import Told, hit_of, told_by
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.recall.ranking import (
    Judges,
    Passage,
    Rerank,
    ranked,
    read_best,
    reranked,
)
from loregraph.projections.queries.recall.topics import find_topics
from loregraph.projections.queries.search.hit_candidates import recency_weight
from loregraph.projections.queries.search.matching import Matcher

# In a larger index the search itself takes the time that an answer has.
_MOST_DOCUMENTS_TO_RERANK = 250_000
_USUAL_LIMIT, _MOST_SPARE = 10, 50
_MOST_SAME_ERRORS = 6
_MOSTLY_SHOWN = 0.7

# These are logarithms of odds. They weigh what the labelled chats have too little of.
_LEAD_OF_EXACT = 1.5
_FOR_FAILING, _FOR_RESTATING = -0.7, -1.5
_BELIEVED_AFTER_DOUBT = 1.5

# A lead has either. Hardly any passage that shows an answer has less.
_NEAR_COSINE, _NEAR_WORDS = 0.3, 0.15


def recall(
    matcher: Matcher,
    log: LogReader,
    phrasings: Sequence[tuple[Question, bytes | None]],
    judges: Judges,
    rerank: Rerank | None,
    limit: int,
) -> Found:
    view, spare = matcher.view, min(max(limit - _USUAL_LIMIT, 0), _MOST_SPARE)
    same = with_same_error(matcher, [question for question, _ in phrasings])
    tried = Fixes(view, same).best()[: _MOST_SAME_ERRORS + spare]
    topics = [t for phrasing in phrasings for t in find_topics(matcher, *phrasing, tried)]
    passages = ranked(read_best(matcher, log, topics, judges, spare), judges)
    told = {passage: told_by(view, passage) for passage in passages}
    lessons = (clue.lesson for passage in passages for clue in passage.topic.clues)
    fixes = Fixes(view, [*same, *filter(None, [*(t.lesson for t in told.values()), *lessons])])
    _weigh_outcomes(list(told.values()), fixes)
    passages.sort(key=lambda passage: -passage.odds)
    # Of an organisation's repositories most know nothing, which needs no reranker.
    is_known = passages[1:] and any(_belief(passage, judges) >= 0 for passage in passages)
    if rerank and is_known and matcher.sizes.total <= _MOST_DOCUMENTS_TO_RERANK:
        passages = reranked(passages, judges, rerank)
    passages = _exact_first(passages)
    order = list(_once_each(_working_first([told[passage] for passage in passages], fixes), fixes))
    beliefs = {one: _belief(one.passage, judges) for one in order}
    is_answered = any(
        beliefs[one] >= _BELIEVED_AFTER_DOUBT * bool(n) for n, one in enumerate(order)
    )
    believed = [one for one in order if is_answered and beliefs[one] >= 0]
    near = [one for one in order if one not in believed and _is_near(one.passage)]

    def hits(chosen: list[Told], most: int) -> list[Hit]:
        return current_first(view, (hit_of(view, log, fixes, one) for one in chosen), most)

    results = hits(believed, limit)
    known = {hit.id for hit in results}
    leads = [hit for hit in hits(near, room_for_leads(len(results), limit)) if hit.id not in known]
    is_cut = len(believed) > limit
    return Found(results=results, leads=leads, truncated=is_cut, notes=matcher.filter.notes())


def _belief(passage: Passage, judges: Judges) -> float:
    is_certain = passage.topic.is_same_error or passage.topic.phrase
    return math.inf if is_certain else judges.odds("belief", passage.fit)


def _is_near(passage: Passage) -> bool:
    return (
        passage.topic.nearness >= _NEAR_COSINE or passage.fit["words in a message"] >= _NEAR_WORDS
    )


def _weigh_outcomes(told: list[Told], fixes: Fixes) -> None:
    """Who wrote it, whether it is stale, and whether it worked. Age only settles close calls."""
    newest_ms = max((one.time_ms or 0 for one in told), default=0)
    for one in told:
        passage, source = one.passage, one.passage.source
        weight = recency_weight(one.time_ms, newest_ms) * (source.weight if source else 1)
        has_failed = one.failed_in or (one.lesson and fixes.of(one.lesson).promise < 0.5)
        passage.odds += math.log(weight) + _FOR_FAILING * bool(has_failed)
        passage.odds += _FOR_RESTATING * bool(source and source.is_derived)


def _exact_first(passages: list[Passage]) -> list[Passage]:
    """The very error goes first, or else the very words, as far as they are the whole question."""
    shares = {one: 1.0 for one in passages if one.topic.is_same_error} or {
        one: overlap.share(overlap.held_by(phrase.text)) ** 2
        for one in passages
        for overlap in [one.topic.asked.overlap]
        if (phrase := one.topic.phrase)
    }
    if shares:
        behind = max(one.odds for one in passages) - max(one.odds for one in shares)
        for passage, share in shares.items():
            passage.odds += share * (behind + _LEAD_OF_EXACT)
    return sorted(passages, key=lambda passage: -passage.odds)


def _working_first(order: list[Told], fixes: Fixes) -> list[Told]:
    """A fix takes the place of one for the same problem that worked less often, or was given up."""
    places, left, placed = [one.passage.odds for one in order], list(order), []

    def beats(one: Told, other: Told) -> bool:
        if one.lesson and other.lesson:
            ours, theirs = fixes.of(one.lesson), fixes.of(other.lesson)
            return ours.promise > theirs.promise and ours.is_for(other.lesson)
        return bool(one.lesson and other.failed_in and one.lesson.id == other.failed_in.id)

    for odds in places:
        best = left[0]
        for one in left[1:]:
            best = one if beats(one, best) else best
        best.passage.odds = odds
        left.remove(best)
        placed.append(best)
    return placed


def _once_each(order: list[Told], fixes: Fixes) -> Iterator[Told]:
    """Agents repeat themselves, and a fix that was made twice is one result."""
    shown: set[object] = set()
    for one in order:
        lines = one.passage.lines
        if one.lesson:
            is_new = fixes.of(one.lesson) not in shown
            shown.add(fixes.of(one.lesson))
        else:
            again = sum(len(line.text) for line in lines if line.text in shown)
            is_named = bool(
                (source := one.passage.source) and source.names and not source.is_derived
            )
            is_new = is_named or again <= _MOSTLY_SHOWN * sum(len(line.text) for line in lines)
        if is_new:
            shown.update(line.text for line in lines)
            yield one
