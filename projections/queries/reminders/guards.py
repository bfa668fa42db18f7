"""The decisions and past fixes that guard the code about to be edited."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.chats.edits import bare, distinctive, file_name, written_by
from loregraph.projections.queries.knowledge.hits import entities_about, entity_hit
from loregraph.projections.queries.knowledge.staleness import present_places
from loregraph.projections.queries.lessons.drawn import written_to
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_lesson
from loregraph.projections.queries.reminders.cues import Cue, clues_of
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.text.words import names_in, topic_of
from loregraph.projections.view import View

_NEAR_LINES = 8
_MOST_LESSONS = 20

AddedBy = Callable[[str, Iterable[str]], Mapping[str, str]]
"""The lines that a commit added to each file, given the commits that will be asked for next."""


class PlannedEdit(msgspec.Struct, frozen=True):
    path: str
    text: str
    """The whole file, as it is now."""
    replaced: str
    """Empty if it is not known, or all."""

    def numbers(self) -> list[int]:
        """Of the lines that it replaces, from 0. A patch gives them in pieces."""
        lines = self.text.split("\n")
        if not self.replaced:
            return list(range(len(lines)))
        if (at := self.text.find(self.replaced)) >= 0:
            first = self.text.count("\n", 0, at)
            return list(range(first, first + self.replaced.rstrip("\n").count("\n") + 1))
        pieces = distinctive(self.replaced.split("\n"))
        return [number for number, line in enumerate(lines) if bare(line) in pieces]


def guard_cues(
    view: View,
    log: LogReader,
    edit: PlannedEdit,
    added_by: AddedBy,
    listener: Listener,
) -> Iterator[Cue]:
    numbers, lines = edit.numbers(), edit.text.split("\n")
    edited = set(numbers)
    symbols = [
        symbol
        for symbol in view.code.symbols(edit.path)
        if not edited or not edited.isdisjoint(range(symbol.first_line - 1, symbol.last_line))
    ]
    yield from _recorded(view, edit.path, {name for s in symbols for name in (s.name, s.qualname)})
    if not edited:
        return
    around = {n + step for n in numbers for step in range(-_NEAR_LINES, _NEAR_LINES + 1)}
    near_text = "\n".join(line for number, line in enumerate(lines) if number in around)
    replaced, near = distinctive(lines[n] for n in numbers), distinctive(near_text.split("\n"))
    names, topic = names_in(near_text) | {s.name for s in symbols}, topic_of(near_text)
    lessons = [one for one in written_to(view, edit.path) if one.outcome != "failed" and one.fix]
    lessons.sort(key=lambda lesson: -(lesson.time_ms or 0))
    lessons = list(filter(listener.may_hear, lessons[:_MOST_LESSONS]))
    shas = [one.evidence[0].commit or "" for one in lessons if one.session is None]
    for lesson in lessons:
        if lesson.session:
            added = _added_in_chat(view, log, lesson, edit.path)
        else:
            diff = added_by(lesson.evidence[0].commit or "", shas)
            added = distinctive(diff.get(edit.path, "").split("\n"))
        told = f"{lesson.problem} {lesson.fix}"
        named, its_topic = names_in(told), topic_of(told)
        if not (added & near or named & names):
            continue
        clues = clues_of(lesson) | {
            "replaces its lines": float(bool(added & replaced)),
            "near its lines": float(bool(added & near)),
            "share of its lines": len(added & near) / (len(added) or 1),
            "share of the edit": len(added & replaced) / (len(replaced) + 1),
            "its lines": math.log(len(added) + 1) / 2,
            "its files": math.log(len(lesson.files)),
            "edited lines": math.log(len(numbers)) / 2,
            "names": min(len(named & names), 3) / 2,
            "names the edit": float(bool(named & names_in(edit.replaced))),
            "names its symbol": float(any(s.name in named for s in symbols)),
            "topic": 3 * len(its_topic & topic) / (len(its_topic) + 2),
            "tells its lines": 3 * _share(its_topic, topic_of(" ".join(added & near))),
            "in code": float(view.code.is_code(edit.path) and not view.code.is_test(edit.path)),
        }
        yield Cue(lesson.hit(), clues)


def _recorded(view: View, path: str, symbols: set[str]) -> Iterator[Cue]:
    """What people wrote of this file, unless it is only about other symbols of it."""
    for key in entities_about(view, {path}):
        entity = view.knowledge.entity(key)
        places = [place.partition(":") for place in present_places(view, entity)]
        own = [name for file, _, name in places if file == path]
        if not entity.is_derived and (not (own and all(own)) or symbols.intersection(own)):
            lesson = recorded_lesson(view, key)
            yield Cue(lesson.hit() if lesson else entity_hit(view, entity))


def _added_in_chat(view: View, log: LogReader, lesson: Lesson, path: str) -> set[str]:
    turns = view.state.sessions.turns
    events = (log.event_at(turns[turn].position) for turn in lesson.edits if turn in turns)
    edits = (one for one in events if isinstance(one, TurnSeen))
    name = file_name(path)
    own = (turn for turn in edits if name in map(file_name, turn.written))
    return {line for turn in own for line in written_by(turn, name).added}


def _share(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / (len(theirs) + 2)
