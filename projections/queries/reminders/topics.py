"""The lessons and decisions that a prompt or an error may be about."""

import math
import sys
from collections.abc import Iterator

from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.learned.classifier import classifier
from loregraph.projections.learned.features import sentence_features
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.recall.overlap import overlap_with
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.reminders.cues import Cue, clues_of
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.text.prose import Sentence
from loregraph.projections.text.words import names_in, topic_of

_KINDS = ("lesson", "entity")
_CANDIDATES = 4
_OPENING_CHARS = 300
_FEWEST_TERMS = 2


def topic_cues(
    matcher: Matcher, question: Question, vector: bytes | None, listener: Listener
) -> Iterator[Cue]:
    view, overlap = matcher.view, overlap_with(matcher, question)
    near = matcher.by_meaning(vector, _KINDS, 4 * _CANDIDATES)
    nearness = {matcher.item(match).id: match.nearness for match in near}
    worded = matcher.with_any(question.terms, _KINDS, _CANDIDATES, sys.maxsize)
    items = {item.id: item for item in map(matcher.item, [*worded, *near[:_CANDIDATES]])}
    kind = classifier("message").chances(
        sentence_features(Sentence(0, question.gist[:_OPENING_CHARS]))
    )
    for item in items.values():
        lesson = item.thing if isinstance(item.thing, Lesson) else item.lesson(view)
        if lesson and listener.may_hear(lesson):
            hit, clues = lesson.hit(), clues_of(lesson)
        elif isinstance(item.thing, Entity) and not (lesson or item.thing.is_derived):
            hit, clues = entity_hit(view, item.thing), {"clear": 1.0, "fixed": 1.0}
        else:
            continue
        problem = f"{hit.title} {hit.problem or ''}"
        told = f"{problem} {hit.fix or hit.snippet}"
        if len(held := overlap.held_by(told)) < _FEWEST_TERMS:
            continue
        title, asked = topic_of(hit.title), topic_of(question.gist)
        clues |= {
            "words": 3 * overlap.share(held),
            "words of the problem": 3 * overlap.share(overlap.held_by(problem)),
            "shared words": math.log(len(held)),
            "its title": 3 * len(title & asked) / (len(title) + 1),
            "names": min(len(names_in(told) & names_in(question.gist)), 3) / 2,
            "terms": math.log(len(question.terms)) / 2,
            "a problem": 2 * max(kind["new"], kind["still"]),
            "an error": float(bool(question.errors)),
            "its error": 2 * overlap.error_share(told),
            "asks": float("?" in question.gist),
        }
        if vector:
            clues["nearness"] = 8 * (nearness.get(item.id, min(nearness.values(), default=0)) - 0.5)
        yield Cue(hit, clues)
