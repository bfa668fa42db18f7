"""The lessons that met the very error of a command."""

from collections.abc import Sequence

from loregraph.projections.queries.lessons.drawn import with_signature
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_with_signature
from loregraph.projections.queries.recall.fixes import Fixes
from loregraph.projections.queries.reminders.cues import Cue
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.text.error_signatures import is_specific, signatures_of
from loregraph.projections.view import View

_MOST_LESSONS = 30
# An error that agents mended in more ways than this says too little of its cause.
_MOST_WAYS = 2


def failure_cues(view: View, errors: Sequence[str], listener: Listener) -> list[Cue]:
    """The fix that worked most often comes first. Once any has been told, no other is added."""
    signatures = [one for one in signatures_of(errors) if is_specific(one)]
    found = {
        lesson.id: lesson
        for signature in signatures
        for lesson in (*recorded_with_signature(view, signature), *with_signature(view, signature))
        if listener.may_hear(lesson) and _is_about(lesson, signature)
    }
    newest = sorted(found.values(), key=lambda lesson: -(lesson.time_ms or 0))
    heard = [Cue(lesson.hit()) for lesson in newest if listener.has_heard(lesson)]
    fixes = Fixes(view, newest[:_MOST_LESSONS])
    best = fixes.best()
    if sum(lesson.is_mishap for lesson in best) > _MOST_WAYS:
        best = [lesson for lesson in best if not lesson.is_mishap]
    return heard or [Cue(fixes.hit(lesson)) for lesson in best]


def _is_about(lesson: Lesson, signature: str) -> bool:
    """A lesson also has the errors that only came up on its way."""
    if lesson.id.startswith("entity:") or lesson.session is None:
        return True
    return signature == next(filter(is_specific, lesson.signatures))
