"""The lines that a lesson's chat wrote to a file."""

from collections.abc import Iterable

from loregraph.events.log.reader import LogReader
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.chats.edits import WrittenLines, bare, file_name, written_by
from loregraph.projections.code.patches import Patch
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.support.periods import counted_at
from loregraph.projections.view import View


def by_its_fix(view: View, log: LogReader, lesson: Lesson, path: str) -> list[WrittenLines]:
    return _by_turns(view, log, lesson.edits, path)


def by_earlier_tries(view: View, log: LogReader, lesson: Lesson, path: str) -> list[WrittenLines]:
    """The edits between the problem and the last fix, if any attempt is known to have failed."""
    holdings = view.state.lessons.holdings.get(lesson.id.partition(":")[2], ())
    held = next((one for one in holdings if counted_at(one.periods, view.at)), None)
    if not (held and held.transcript and lesson.failed_attempts):
        return []
    stretch = view.state.sessions.transcripts[held.transcript].turns[held.first : held.last + 1]
    fixed_at = next((n for n, turn in enumerate(stretch) if turn in lesson.edits), len(stretch))
    return _by_turns(view, log, filter(view.places, stretch[:fixed_at]), path)


def as_patch(file: list[str], edits: list[WrittenLines]) -> Patch:
    """An edit may give only a part of a line, which the file then completes."""
    removed = {line for edit in edits for line in edit.removed}
    added = {line for edit in edits for line in edit.added}
    present = set(map(bare, file)) if edits else ()
    for old, new in (swap for edit in edits for swap in edit.swaps):
        if len(wholes := [line for line in present if new and new in line]) == 1:
            removed, added = removed - {old}, added - {new}
            removed.add(wholes[0].replace(new, old, 1))
            added.add(wholes[0])
    return Patch(sorted(removed), sorted(added))


def _by_turns(view: View, log: LogReader, ids: Iterable[str], path: str) -> list[WrittenLines]:
    turns, name = view.state.sessions.turns, file_name(path)
    rows = (turns[turn] for turn in ids if turn in turns)
    events = (log.event_at(row.position) for row in rows if name in map(file_name, row.written))
    return [written_by(event, name) for event in events if isinstance(event, TurnSeen)]
