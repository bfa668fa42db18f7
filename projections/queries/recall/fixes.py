"""Tallies the lessons of one problem: how often each fix was tried, and how often it worked."""

from loregraph.events.replies import Hit
from loregraph.projections.queries.lessons.lesson import Lesson, success_rate
from loregraph.projections.text.words import are_alike, word_set

_MOST_FAILED = 5
_MOST_EVIDENCE = 10


class Fix:
    """One fix for one problem, and each time that it was tried."""

    def __init__(self, lesson: Lesson) -> None:
        self.tries = [lesson]
        self._problem, self._words = word_set(lesson.problem), word_set(lesson.fix)

    def is_for(self, lesson: Lesson) -> bool:
        own = self.tries[0].signatures[:1]
        if own and lesson.signatures:
            return own == lesson.signatures[:1]
        return are_alike(self._problem, word_set(lesson.problem))

    def take(self, lesson: Lesson) -> bool:
        """True if that was another try of this fix."""
        if is_same := self.is_for(lesson) and are_alike(self._words, word_set(lesson.fix)):
            self.tries.append(lesson)
        return is_same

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

    def hit(self, others: "list[Fix]") -> Hit:
        told = self.told
        hit = told.hit()
        hit.success_rate, hit.count = success_rate(self.tries), len(self.tries)
        failed = [text for one in self.tries for text in one.failed_attempts]
        rivals = (fix for fix in others if fix is not self and fix.is_for(told))
        beaten = [fix.told for fix in rivals if success_rate(fix.tries) == 0]
        failed += [lesson.fix for lesson in beaten]
        hit.private = any(lesson.private for lesson in (*self.tries, *beaten))
        hit.failed_attempts = list(dict.fromkeys(filter(None, failed)))[:_MOST_FAILED]
        again = [item for one in self.tries for item in one.evidence[:1]]
        hit.evidence = list(dict.fromkeys([*hit.evidence, *again]))[:_MOST_EVIDENCE]
        return hit


def fixes_of(lessons: list[Lesson]) -> list[Fix]:
    """In the order of each one's first lesson."""
    fixes: list[Fix] = []
    for lesson in lessons:
        if not any(fix.take(lesson) for fix in fixes):
            fixes.append(Fix(lesson))
    return fixes
