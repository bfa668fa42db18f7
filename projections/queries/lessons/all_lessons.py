"""Every lesson of a view, drawn or recorded, and each one once."""

import functools

from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_lessons
from loregraph.projections.view import View

# So many long turns are alike only if one chat was copied from the other.
_COPIED_TURNS = 10
_LONG_TURN_CHARS = 200
_MOST_COMPARED = 5


def all_lessons(view: View) -> list[Lesson]:
    found = {lesson.id: lesson for lesson in (*drawn(view, "lesson"), *recorded_lessons(view))}
    return without_copies(view, list(found.values()))


def without_copies(view: View, lessons: list[Lesson]) -> list[Lesson]:
    """Oldest first. A chat that was resumed under a new id repeats its lessons, with new times."""
    sessions = view.state.sessions
    fullest = {session.id: session.transcripts[0] for session in sessions.all()}

    @functools.cache
    def outline(session: str) -> set[tuple[str, int]]:
        turn_ids = sessions.transcripts[fullest[session]].turns if session in fullest else ()
        turns = (sessions.turns[turn_id] for turn_id in turn_ids)
        return {(turn.opening, turn.chars) for turn in turns if turn.chars >= _LONG_TURN_CHARS}

    told_in: dict[tuple[str, str], list[str]] = {}
    kept = []
    for lesson in sorted(lessons, key=lambda lesson: (lesson.time_ms or 0, lesson.id)):
        if chat := lesson.session:
            earlier = told_in.setdefault((lesson.problem, lesson.fix), [])
            others = earlier[-_MOST_COMPARED:]
            if any(len(outline(chat) & outline(other)) >= _COPIED_TURNS for other in others):
                continue
            earlier.append(chat)
        kept.append(lesson)
    return kept
