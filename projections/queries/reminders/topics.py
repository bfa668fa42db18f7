"""The lessons and recorded knowledge that a prompt or an error is about.

Real prompts share words with many lessons, of which fewer than one in ten helps.
"""

import sys
from collections.abc import Callable, Iterator

from loregraph.events.replies import Hit
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.learned.classifier import classifier, unit_vectors
from loregraph.projections.learned.features import sentence_features
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.recall.overlap import overlap_with
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.reminders.failures import with_error_named
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.text.prose import Sentence

Embed = Callable[[str], bytes | None]

_KINDS = ("lesson", "entity")
_CANDIDATES = 3
_OPENING_CHARS, _EMBEDDED_CHARS = 300, 400
_FEWEST_WORDS = 3
# Cosines. The first is enough alone, and the second bears out the words.
_SAME_MEANING, _LIKE_MEANING = 0.68, 0.5
_MOST_WORDS = 0.4


def about_topic(
    matcher: Matcher, question: Question, vector: bytes | None, embed: Embed, listener: Listener
) -> list[Hit]:
    """The nearest first."""
    overlap, is_trouble, found = overlap_with(matcher, question), _is_trouble(question), []
    for hit in _candidates(matcher, question, vector, listener):
        subject = f"{hit.title} {hit.problem or hit.snippet}"
        held = overlap.held_by(f"{subject} {hit.fix or ''}")
        # Errors of one kind differ only in a name, which is their rarest word.
        is_other = question.errors and max(overlap.rarities) in overlap.missing(held)
        if len(held) < _FEWEST_WORDS or is_other:
            continue
        hit.score = overlap.share(overlap.held_by(subject))
        is_believed = hit.score >= _MOST_WORDS and (is_trouble or hit.kind == "entity")
        if vector and (its := embed(subject[:_EMBEDDED_CHARS])):
            ours, theirs = unit_vectors([vector, its])
            hit.score = float(ours @ theirs)
            is_believed = hit.score >= (_LIKE_MEANING if is_believed else _SAME_MEANING)
        found += [hit] * is_believed
    if is_trouble and not (found or question.errors):
        return with_error_named(matcher.view, question.gist, listener)
    return sorted(found, key=lambda hit: -hit.score)


def _is_trouble(question: Question) -> bool:
    """An error, a complaint or a question, and no plain order."""
    opening = Sentence(0, question.gist[:_OPENING_CHARS])
    kind = classifier("message").chances(sentence_features(opening))
    return bool(question.errors) or "?" in opening.text or max(kind["new"], kind["still"]) >= 0.5


def _candidates(
    matcher: Matcher, question: Question, vector: bytes | None, listener: Listener
) -> Iterator[Hit]:
    view, near = matcher.view, matcher.by_meaning(vector, _KINDS, _CANDIDATES)
    worded = matcher.with_any(question.terms, _KINDS, _CANDIDATES, sys.maxsize)
    for item in {item.id: item for item in map(matcher.item, [*worded, *near])}.values():
        if lesson := item.thing if isinstance(item.thing, Lesson) else item.lesson(view):
            yield from [lesson.hit()] * listener.may_hear(lesson)
        elif isinstance(item.thing, Entity) and not item.thing.is_derived:
            yield entity_hit(view, item.thing)
