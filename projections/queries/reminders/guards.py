"""The decisions and past fixes that guard the code about to be edited."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit
from loregraph.projections.chats.edits import bare, distinctive
from loregraph.projections.queries.lessons.drawn import written_to
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_about
from loregraph.projections.queries.lessons.written import by_its_fix
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.text.words import topic_of
from loregraph.projections.view import View

# In such a file, every edit is at the fix.
_SMALL_FILE_LINES = 25
_SPOKEN_OF = 1 / 6
_MOST_LESSONS = 20

AddedBy = Callable[[str, Iterable[str]], Mapping[str, str]]
"""The lines that a commit added to each file, given the commits that will be asked for next."""


class PlannedEdit(msgspec.Struct, frozen=True, dict=True):
    path: str
    text: str
    """The whole file, before the edit."""
    replaced: str
    """Empty if it is not known, or all."""
    written: str

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def numbers(self) -> set[int]:
        """Of the lines that it replaces, from 0. A patch gives them in pieces."""
        if not self.replaced:
            return set(range(len(self.lines)))
        if (at := self.text.find(self.replaced)) >= 0:
            first = self.text.count("\n", 0, at)
            return set(range(first, first + self.replaced.rstrip("\n").count("\n") + 1))
        pieces = distinctive(self.replaced.split("\n"))
        return {number for number, line in enumerate(self.lines) if bare(line) in pieces}

    @functools.cached_property
    def removed(self) -> list[str]:
        """The lines that do not stay. An agent quotes others too, to place its edit."""
        kept = set(map(bare, self.written.split("\n")))
        return [self.lines[n] for n in sorted(self.numbers) if bare(self.lines[n]) not in kept]


def guarding(
    view: View, log: LogReader, edit: PlannedEdit, added_by: AddedBy, listener: Listener
) -> Iterator[Hit]:
    symbols = [
        symbol
        for symbol in view.code.symbols(edit.path)
        if not edit.numbers or edit.numbers & set(range(symbol.first_line - 1, symbol.last_line))
    ]
    names = {name for symbol in symbols for name in (symbol.name, symbol.qualname)}
    yield from recorded_about(view, edit.path, names)
    is_small = len(edit.lines) <= _SMALL_FILE_LINES
    if not (edit.removed or is_small) or view.code.role(edit.path) in ("tests", "docs"):
        return
    lessons = [one for one in written_to(view, edit.path) if one.outcome != "failed" and one.fix]
    lessons.sort(key=lambda lesson: -(lesson.time_ms or 0))
    lessons = list(filter(listener.may_hear, lessons[:_MOST_LESSONS]))
    shas = [one.evidence[0].commit or "" for one in lessons if one.session is None]
    # A line that the file repeats could be anybody's.
    own = {line for line, count in Counter(map(bare, edit.lines)).items() if count == 1}
    for lesson in lessons:
        if lesson.session:
            edits = by_its_fix(view, log, lesson, edit.path)
            added = {line for one in edits for line in one.added}
        else:
            diff = added_by(lesson.evidence[0].commit or "", shas)
            added = distinctive(diff.get(edit.path, "").split("\n"))
        is_beside = is_small and lesson.files == (edit.path,) and (added & own or not added)
        if is_beside or _undoes(edit, lesson, added & own):
            yield lesson.hit()


def _undoes(edit: PlannedEdit, lesson: Lesson, its_lines: set[str]) -> bool:
    """It takes away lines of the fix, and either little else or what the lesson speaks of.

    A fix comes with other edits, and most who change its lines again leave it whole.
    """
    if not (undone := [line for line in edit.removed if bare(line) in its_lines]):
        return False
    told, written = (
        topic_of(f"{lesson.title} {lesson.problem} {lesson.fix}"),
        topic_of(edit.written),
    )
    lost = topic_of("\n".join(edit.removed)) - written
    new = written - topic_of("\n".join(edit.lines[number] for number in edit.numbers))
    spoken_of = sum(len(told & words) / (len(words) + 2) for words in (lost, new))
    return spoken_of > _SPOKEN_OF or 2 * len(undone) > len(edit.removed)
