"""Moved; this goes when its last user has."""

from collections.abc import Iterator, Sequence

from loregraph.events.log.database import LogReader
from loregraph.projections.queries.chats.hits import link_weight, turn_hit
from loregraph.projections.queries.events import events_at as read_events
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.search import candidates as moved
from loregraph.projections.queries.search.candidates import Candidate, lesson_candidate
from loregraph.projections.queries.search.filters import Context
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.queries.search.subjects import subjects_of
from loregraph.projections.search.index import Match, SearchIndex
from loregraph.projections.view import View

__all__ = ["entity_hit", "lesson_candidate", "link_weight", "read_events", "turn_hit"]


def candidates(
    view: View, index: SearchIndex, log: LogReader, matches: Sequence[Match]
) -> Iterator[tuple[Match, Candidate]]:
    return moved.candidates(Matcher(view, index, Context()), log, matches)


def lesson_of(view: View, match: Match) -> Lesson | None:
    return subjects_of(view, match)[match.place].lesson(view)
