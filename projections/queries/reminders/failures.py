"""The lessons that met the very error of a command."""

import math
from collections.abc import Iterator, Sequence

from loregraph.projections.queries.lessons.drawn import with_signature
from loregraph.projections.queries.lessons.recorded import recorded_with_signature
from loregraph.projections.queries.recall.fixes import Fixes
from loregraph.projections.queries.reminders.cues import Cue, clues_of
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.text.error_signatures import signatures_of
from loregraph.projections.text.words import word_set
from loregraph.projections.view import View

_MOST_LESSONS = 30


def failure_cues(
    view: View, errors: Sequence[str], output: str, listener: Listener
) -> Iterator[Cue]:
    """`errors` are the lines of `output` that state one, the most telling first."""
    signatures = [one for one in signatures_of(errors) if " " in one]
    found = {
        lesson.id: lesson
        for signature in signatures
        for lesson in (*recorded_with_signature(view, signature), *with_signature(view, signature))
        if listener.may_hear(lesson)
    }
    if any(map(listener.has_heard, found.values())):
        return
    newest = sorted(found.values(), key=lambda lesson: -(lesson.time_ms or 0))[:_MOST_LESSONS]
    fixes = Fixes(view, newest)
    best = fixes.best()
    for lesson in best:
        same = [one for one in signatures if one in lesson.signatures]
        then = word_set(lesson.error)
        clues = clues_of(lesson) | {
            "its first error": float(lesson.signatures[0] in same),
            "our first error": float(signatures[0] in same),
            "its errors": len(same) / len(lesson.signatures),
            "same words": len(then & word_set("\n".join(errors))) / (len(then) or 1),
            "length": math.log(len(same[0].split())),
            "names its file": float(any(p.rpartition("/")[2] in output for p in lesson.files)),
            "no edit": float(not lesson.files),
            "other fixes": math.log(len(best)),
            "tries": math.log(len(fixes.of(lesson).tries)),
        }
        yield Cue(fixes.hit(lesson), None if lesson.id.startswith("entity:") else clues)
