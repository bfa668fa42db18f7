"""Tallies the lessons of one problem: how often each fix was tried, and how often it worked."""

import functools
from collections.abc import Sequence

from loregraph.events.replies import Hit
from loregraph.projections.queries.lessons.all_lessons import without_copies
from loregraph.projections.queries.lessons.drawn import with_signature
from loregraph.projections.queries.lessons.lesson import Lesson, success_rate
from loregraph.projections.queries.lessons.recorded import recorded_with_signature
from loregraph.projections.queries.recall.question import Question
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.text.words import are_alike, word_set
from loregraph.projections.view import View

_MOST_LESSONS = 200
_words = functools.lru_cache(2 * _MOST_LESSONS)(word_set)


class Fix:
    """One fix for one problem, and each time that it was tried."""

    def __init__(self, lesson: Lesson) -> None:
        self.tries = [lesson]
        self._problem, self._words = word_set(lesson.problem), word_set(lesson.fix)

    def is_for(self, lesson: Lesson) -> bool:
        own = self.tries[0].signatures[:1]
        if own and lesson.signatures:
            return own == lesson.signatures[:1]
        return are_alike(self._problem, _words(lesson.problem))

    def is_like(self, lesson: Lesson) -> bool:
        """Whether that was another try of this fix."""
        return are_alike(self._words, _words(lesson.fix)) and self.is_for(lesson)

    @property
    def promise(self) -> float:
        """Laplace's rule: three of three beats one of one, and untested is a half."""
        outcomes = [one.outcome for one in self.tries]
        fixed, failed = outcomes.count("fixed"), outcomes.count("failed")
        return (fixed + 1) / (fixed + failed + 2)

    @property
    def told(self) -> Lesson:
        """The try that stands for all: the newest that was checked."""
        return max(self.tries, key=lambda one: (one.outcome != "unknown", one.time_ms or 0))


class Fixes:
    def __init__(self, view: View, lessons: Sequence[Lesson]) -> None:
        """The lessons that matter most come first."""
        named = {lesson.id: lesson for lesson in lessons}
        kept = {lesson.id for lesson in without_copies(view, list(named.values()))}
        self._all: list[Fix] = []
        self._of: dict[str, Fix] = {}
        for lesson in sorted(named.values(), key=lambda lesson: lesson.id not in kept):
            if (fix := next((fix for fix in self._all if fix.is_like(lesson)), None)) is None:
                self._all.append(fix := Fix(lesson))
            elif lesson.id in kept:
                fix.tries.append(lesson)
            self._of[lesson.id] = fix

    def of(self, lesson: Lesson) -> Fix:
        return self._of[lesson.id]

    def best(self) -> list[Lesson]:
        return [fix.told for fix in sorted(self._all, key=lambda fix: -fix.promise)]

    def hit(self, told: Lesson) -> Hit:
        """With the record of all tries, and the other fixes of its problem that never worked."""
        hit, tries = told.hit(), self.of(told).tries
        hit.success_rate, hit.count = success_rate(tries), len(tries)
        failed = [text for one in tries for text in one.failed_attempts]
        rivals = (fix for fix in self._all if fix is not self.of(told) and fix.is_for(told))
        beaten = [fix.told for fix in rivals if success_rate(fix.tries) == 0]
        failed += [lesson.fix for lesson in beaten]
        hit.private = any(lesson.private for lesson in (told, *tries, *beaten))
        hit.failed_attempts = list(dict.fromkeys(filter(None, failed)))
        again = [item for one in tries for item in one.evidence[:1]]
        hit.evidence = list(dict.fromkeys([*hit.evidence, *again]))
        return hit


def with_same_error(matcher: Matcher, questions: Sequence[Question]) -> list[Lesson]:
    """An error that was met on the way to another says less of a lesson, which then comes later."""
    view, found = matcher.view, []
    for question in questions:
        for rank, signature in enumerate(one for one in question.signatures if " " in one):
            for lesson in (
                *with_signature(view, signature),
                *recorded_with_signature(view, signature),
            ):
                if matcher.filter.admits_lesson(lesson):
                    found.append((rank + lesson.signatures.index(signature), lesson))
    found.sort(key=lambda pair: (pair[0], -(pair[1].time_ms or 0)))
    return [lesson for _, lesson in found[:_MOST_LESSONS]]
