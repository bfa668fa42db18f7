"""The decisions and past fixes that guard the code about to be edited."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit
from loregraph.projections.chats.edits import bare, distinctive
from loregraph.projections.code.effects import effect_on
from loregraph.projections.code.patches import FileChange, Patch, file_changes
from loregraph.projections.queries.lessons.drawn import written_to
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_about
from loregraph.projections.queries.lessons.written import as_patch, by_its_fix
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.text.words import topic_of
from loregraph.projections.view import View

# In such a file, every edit is at the fix.
_SMALL_FILE_LINES = 25
_SPOKEN_OF = 1 / 6
_MOST_LESSONS = 20

PatchesOf = Callable[[Sequence[str], Iterable[str]], Mapping[str, Mapping[str, Patch]]]
"""By commit and path."""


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
    def change(self) -> FileChange:
        if self.replaced and self.replaced in self.text:
            after = self.text.replace(self.replaced, self.written, 1)
        else:
            kept = [line for number, line in enumerate(self.lines) if number not in self.numbers]
            at = min(self.numbers, default=len(kept))
            after = "\n".join([*kept[:at], self.written, *kept[at:]])
        return file_changes({self.path: (self.text, after)})[0]


def guarding(
    view: View, log: LogReader, edit: PlannedEdit, patches_of: PatchesOf, listener: Listener
) -> Iterator[Hit]:
    symbols = [
        symbol
        for symbol in view.code.symbols(edit.path)
        if not edit.numbers or edit.numbers & set(range(symbol.first_line - 1, symbol.last_line))
    ]
    names = {name for symbol in symbols for name in (symbol.name, symbol.qualname)}
    yield from recorded_about(view, edit.path, names)
    if view.code.role(edit.path) in ("tests", "docs"):
        return
    is_small, change = len(edit.lines) <= _SMALL_FILE_LINES, edit.change
    if not (change.gone or change.new or is_small):
        return
    lessons = [one for one in written_to(view, edit.path) if one.outcome != "failed" and one.fix]
    lessons.sort(key=lambda lesson: -(lesson.time_ms or 0))
    lessons = list(filter(listener.may_hear, lessons[:_MOST_LESSONS]))
    shas = {one.id: one.evidence[0].commit or "" for one in lessons if one.session is None}
    committed = patches_of(list(shas.values()), [edit.path])
    for lesson in lessons:
        if lesson.session:
            patch = as_patch(edit.lines, by_its_fix(view, log, lesson, edit.path))
        else:
            patch = committed[shas[lesson.id]].get(edit.path, Patch([], []))
        stands = not patch.added or patch.net()[1] & change.had
        if (is_small and lesson.files == (edit.path,) and stands) or _harms(change, lesson, patch):
            yield lesson.hit()


def _harms(change: FileChange, lesson: Lesson, patch: Patch) -> bool:
    """Most who rewrite a fix's lines leave it whole, unless what it speaks of goes."""
    if (effect := effect_on(change, patch)) is None:
        return False
    told = topic_of(f"{lesson.title} {lesson.problem} {lesson.fix}")
    old, new = (topic_of("\n".join(side)) for side in (effect.hunk.removed, effect.hunk.added))
    spoken_of = sum(len(told & words) / (len(words) + 2) for words in (old - new, new - old))
    return effect.verb == "undoes" or spoken_of > _SPOKEN_OF
