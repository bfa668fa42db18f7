"""The lessons that met the very error of a command."""

import re
from collections.abc import Sequence

from loregraph.events.replies import Hit
from loregraph.projections.lessons.errors import is_told_of
from loregraph.projections.queries.lessons.drawn import with_signature
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_with_signature
from loregraph.projections.queries.recall.fixes import Fixes
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.text.error_signatures import is_specific, wording
from loregraph.projections.text.error_signatures import signature as signature_of
from loregraph.projections.text.words import name_parts
from loregraph.projections.view import View

_MOST_LESSONS = 30
# An error that agents mended in more ways than this says too little of its cause.
_MOST_WAYS = 2
_NAME_PARTS = 4
_DIAGNOSED = re.compile(r"([\w.-]{1,100}\.\w{1,5})(?::\d+:\d+|\(\d+,\d+\))")


def with_error(view: View, errors: Sequence[str], listener: Listener) -> list[Hit]:
    """The fix that worked most often comes first. Once any has been told, no other is added."""
    lines = {signature_of(error): error for error in errors}
    found = {
        lesson.id: lesson
        for signature in filter(is_specific, lines)
        for lesson in (*recorded_with_signature(view, signature), *with_signature(view, signature))
        if listener.may_hear(lesson) and _is_about(lesson, signature, lines[signature])
    }
    newest = sorted(found.values(), key=lambda lesson: -(lesson.time_ms or 0))
    heard = [lesson.hit() for lesson in newest if listener.has_heard(lesson)]
    fixes = Fixes(view, newest[:_MOST_LESSONS])
    best = fixes.best()
    if sum(lesson.is_mishap for lesson in best) > _MOST_WAYS:
        best = [lesson for lesson in best if not lesson.is_mishap]
    return heard or list(map(fixes.hit, best))


def with_error_named(view: View, prompt: str, listener: Listener) -> list[Hit]:
    """By the name of its exception or its test, where only one known error has that."""
    for name in map(wording, filter(_is_long_name, prompt.split())):
        known = [one for one in view.state.lessons.by_signature if f" {name} " in f" {one} "]
        for lesson in with_signature(view, known[0])[:1] if len(known) == 1 else ():
            lines = [line for line in lesson.error.split("\n") if signature_of(line) == known[0]]
            return with_error(view, lines, listener)
    return []


def _is_long_name(word: str) -> bool:
    bare = word.strip("`'\"(),.:?")
    return bare.isidentifier() and len(name_parts(bare)) >= _NAME_PARTS


def _is_about(lesson: Lesson, signature: str, error: str) -> bool:
    if lesson.id.startswith("entity:") or lesson.session is None:
        return True
    if not lesson.is_mishap:
        return is_told_of(error, lesson.title, lesson.problem, lesson.fix)
    # A compiler or a linter says what to do. Only in the same file is it the same fault.
    place = _DIAGNOSED.search(error)
    is_elsewhere = place is not None and place[1] not in lesson.error
    return signature == next(filter(is_specific, lesson.signatures)) and not is_elsewhere
