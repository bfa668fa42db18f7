"""Draws the lessons, rules, decisions and commands of one chat."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from loregraph.daemon.analysers.lessons.commands import commands_in
from loregraph.daemon.analysers.lessons.episodes import Episode, episodes_of
from loregraph.daemon.analysers.lessons.exchanges import exchanges_of
from loregraph.daemon.analysers.lessons.lesson import Candidate, PlacedLesson
from loregraph.daemon.analysers.lessons.mishaps import mishap_of, with_errors_of
from loregraph.daemon.analysers.lessons.outcomes import LOOK_AHEAD
from loregraph.daemon.analysers.lessons.reading import Embed, Reading, read
from loregraph.daemon.analysers.lessons.recoveries import failure_mended_by, recoveries_in
from loregraph.daemon.analysers.lessons.repairs import repair_in
from loregraph.daemon.analysers.lessons.statements import decisions_in, rules_in
from loregraph.daemon.analysers.lessons.steps import steps_of
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.learned.classifier import classifier
from loregraph.projections.lessons.errors import is_told_of

_CLEAR = 0.75


class ChatStudy(msgspec.Struct, frozen=True):
    found: list[PlacedLesson]
    start: int
    """The first turn that it speaks for."""
    resumption: tuple[int, int] | None
    """Where the next may start reading, and how many turns must stay the same for that."""


def study_chat(
    turns: Iterable[tuple[str, TurnSeen]], family: str, first: int = 0, embed: Embed | None = None
) -> ChatStudy:
    """`first` is the index of the first turn. Past 0, its exchange is only context."""
    readings: list[Reading] = []
    for exchange in exchanges_of(steps_of(turns, first)):
        readings.append(read(exchange, readings[-1] if readings else None, embed))
    starts = [reading.exchange.said.where.index for reading in readings]
    number = min(first, 1)
    start = starts[number] if first and starts[number:] else first
    found: list[PlacedLesson] = []
    resumption = None
    for episode in episodes_of(readings[number:]):
        # What came before depends on the chat up to these exchanges, and the last may yet grow.
        if number > 1 and number + LOOK_AHEAD < len(starts):
            resumption = (starts[number - 1], starts[number + LOOK_AHEAD] + 1)
        number += len(episode.readings)
        kept = filter(None, map(_kept, candidates_in(episode, family)))
        found += _with_mishaps(list(kept), episode, family)
        found += [rule for reading in episode.readings for rule in rules_in(reading)]
        found += commands_in([step for one in episode.readings for step in one.exchange.steps])
    return ChatStudy(found, start, resumption)


def candidates_in(episode: Episode, family: str) -> Iterator[Candidate]:
    is_retold = any(reading.exchange.only_repeats_us for reading in episode.readings)
    if not is_retold and (repair := repair_in(episode, family)):
        yield repair
    for reading in episode.readings:
        if not reading.exchange.only_repeats_us:
            yield from decisions_in(reading, next(iter(episode.after(reading)), None))


def _with_mishaps(kept: list[PlacedLesson], episode: Episode, family: str) -> list[PlacedLesson]:
    """Each recovery is a lesson of its own, unless the episode's lesson tells of its error."""
    told: tuple[str, ...] = ()
    if kept and kept[0].lesson.kind == "lesson":
        if failure := failure_mended_by(episode.tries[-1].exchange.steps):
            kept[0] = with_errors_of(kept[0], failure)
        lesson = kept[0].lesson
        told = tuple(
            e for e in lesson.errors if is_told_of(e, lesson.title, lesson.problem, lesson.fix)
        )
    mishaps = (
        mishap_of(reading, recovery, family)
        for reading in episode.readings
        for recovery in recoveries_in(reading.exchange.steps)
        if recovery.failure.run.faults[0] not in told
    )
    return [*kept, *filter(None, mishaps)]


def _kept(candidate: Candidate) -> PlacedLesson | None:
    lesson = candidate.placed.lesson
    worth = classifier(f"worth_{lesson.kind}").chances(candidate.clues)["keep"]
    rated = replace(lesson, is_clear=worth >= _CLEAR)
    return replace(candidate.placed, lesson=rated) if worth >= candidate.least_worth else None
