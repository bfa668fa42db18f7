"""Something that an agent might be told, and whether it is believed to help."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from loregraph.events.replies import Hit
from loregraph.projections.learned.classifier import classifier
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.view import View

Occasion = Literal["topic", "edit"]
"""Why it comes to mind. Each has weights of its own."""
LEAST_CHANCE = 0.6


class Cue(msgspec.Struct, frozen=True):
    hit: Hit
    clues: dict[str, float] | None = None
    """How it fits the moment. None if it certainly does."""


def clues_of(lesson: Lesson) -> dict[str, float]:
    """What tells whether it is of use wherever it fits."""
    return {
        "fixed": float(lesson.outcome == "fixed"),
        "clear": float(lesson.is_clear),
        "mishap": float(lesson.is_mishap),
        "decision": float(lesson.kind == "decision"),
        "of a commit": float(lesson.session is None),
        "reported": float(lesson.is_reported),
    }


def believed(view: View, occasion: Occasion, cues: Iterable[Cue]) -> Iterator[Hit]:
    """The likeliest first, and none that was overturned."""
    judge, successors = classifier(f"remind_{occasion}"), Successors(view)
    rated = [(1.0 if c.clues is None else judge.chances(c.clues)["helps"], c.hit) for c in cues]
    for chance, hit in sorted(rated, key=lambda pair: -pair[0]):
        if chance >= LEAST_CHANCE and not successors.of(hit.id):
            hit.score = round(chance, 3)
            yield hit
