"""Draws the lessons of one chat."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence

from loregraph.daemon.sources.lessons import outcomes, prose
from loregraph.daemon.sources.lessons.episodes import Episode, Exchange, episodes_of, recurs
from loregraph.daemon.sources.lessons.messages import Message
from loregraph.daemon.sources.lessons.steps import (
    Consulted,
    Edited,
    Ran,
    Said,
    Step,
    Where,
    steps_of,
)
from loregraph.daemon.sources.lessons.study import ANALYSER, Found
from loregraph.daemon.sources.lessons.telling import Told, cause_in, fix_in
from loregraph.events.lessons import LessonDrawn
from loregraph.events.observed import TurnSeen

_TITLE_CHARS = 120
_PROBLEM_CHARS = 300
_MOST_FILES = 20
_MOST_STEPS_TO_PASS = 25
# How clearly the agent must name a cause, by how clearly the person reported a problem.
_LEAST_CAUSE = {1: 3.5, 2: 2.0, 3: 0.0}

_CHATTER = re.compile(
    r"^(?:(?:ok(?:ay)?|k|m+k|hm+|u+h+|u+m+|so|well|but|and|also|oh|no|nope|yes|yup"
    r"|actually|btw|fwiw|hey"
    r"|great|good|thanks)\b[\s,.!…-]*)+",
    re.I,
)


def chat_lessons(
    turns: Iterable[tuple[str, TurnSeen]], family: str, start: int = 0
) -> tuple[list[Found], tuple[int, int] | None]:
    """The lessons, and where to resume with how many turns must stay the same for that."""
    found: list[Found] = []
    beginnings = []
    for episode in episodes_of(steps_of(turns, start)):
        beginnings.append(episode.exchanges[0].said.where.index)
        if reported := _reported(episode, family):
            found.append(reported)
        else:
            found += (met for e in episode.exchanges for met in _met_on_the_way(e, family))
    # The last episode's first message may yet change, and with it the end of the one before.
    return found, (beginnings[-2], beginnings[-2] + 1) if len(beginnings) > 1 else None


def _reported(episode: Episode, family: str) -> Found | None:
    """The lesson of a problem that a person brought."""
    exchanges = episode.exchanges
    opening, message = exchanges[0], exchanges[0].message
    steps = [step for exchange in exchanges for step in exchange.steps]
    if not message.strength or _only_repeats_us(steps):
        return None
    about = opening.topic
    attempts = _attempts(exchanges)
    cause = cause_in(_words(_steps(attempts[-1])), about) or cause_in(_words(steps), about)
    if (cause.score if cause else 0) < _LEAST_CAUSE[message.strength]:
        return None
    about |= prose.topic(cause.text) if cause else set()
    fixes = [(a, told) for a in attempts if (told := _fix(_steps(a), about))]
    if not fixes:
        return None
    last, fix = fixes[-1]
    edits = [step for step in _steps(last) if isinstance(step, Edited)]
    if not edits and (message.strength < 2 or not cause):
        return None
    written = _paths(edits)
    is_ci = message.is_about_ci or outcomes.is_ci_only(written)
    made_in = [e for e in last if e.has_edits or any(step is fix.said for step in e.steps)][-1]
    attempt = next(number for number, e in enumerate(exchanges) if e is made_in)
    judgement = outcomes.judge(episode, attempt, is_ci)
    failed = [told for a, told in fixes[:-1] if any(e.has_edits for e in a)]
    title, problem = _problem(message, cause)
    quoted = [fix.said.where, opening.said.where, *(t.said.where for t in [cause, *failed] if t)]
    quoted += [judgement.where] if judgement.where else []
    lesson = LessonDrawn(
        ANALYSER,
        _name(opening.said.where, family),
        title,
        problem,
        fix.text,
        judgement.outcome,
        judgement.basis,
        tuple(dict.fromkeys(told.text for told in failed if told.text != fix.text)),
        message.errors,
        written,
        tuple(dict.fromkeys(where.cited for where in quoted)),
        _turns(edits),
        is_ci,
    )
    end = max(where.index for where in [*quoted, *(edit.where for edit in edits)])
    return Found(lesson, opening.said.where.index, end)


def _met_on_the_way(exchange: Exchange, family: str) -> Iterator[Found]:
    """The lessons of runs that failed while the agent worked, and passed after it explained why."""
    steps, done = exchange.steps, 0
    for number, failure in enumerate(steps):
        if number < done or not isinstance(failure, Ran) or not failure.run.errors:
            continue
        ahead = steps[number + 1 : number + _MOST_STEPS_TO_PASS]
        passes = (s for s in ahead if isinstance(s, Ran) and _passes(failure, s))
        if (success := next(passes, None)) is None:
            continue
        between = ahead[: ahead.index(success)]
        done = number + len(between) + 1
        errors = failure.run.errors
        about = prose.topic(" ".join(errors))
        edits = [step for step in between if isinstance(step, Edited)]
        cause = cause_in(_words(between), about)
        if not edits or not cause or cause.score < _LEAST_CAUSE[1] or _only_repeats_us(between):
            continue
        fix = fix_in(_words(between), (), about | prose.topic(cause.text))
        if not fix:
            continue
        judgement = outcomes.passed(success, "What had failed then passed")
        quoted = (fix.said.where, failure.where, cause.said.where, success.where)
        lesson = LessonDrawn(
            ANALYSER,
            _name(failure.where, family),
            prose.cut(prose.plain(errors[0]), _TITLE_CHARS),
            f"{_shown(errors[0])} Cause: {cause.text}",
            fix.text,
            judgement.outcome,
            judgement.basis,
            errors=errors,
            written=_paths(edits),
            cited=tuple(dict.fromkeys(where.cited for where in quoted)),
            edits=_turns(edits),
        )
        yield Found(lesson, failure.where.index, success.where.index)


def _passes(failure: Ran, later: Ran) -> bool:
    return bool(later.run.passed) and later.run.command == failure.run.command


def _only_repeats_us(steps: Sequence[Step]) -> bool:
    """An agent that asked loregraph and changed nothing has only retold a lesson."""
    kinds = set(map(type, steps))
    return Consulted in kinds and Edited not in kinds


def _attempts(exchanges: list[Exchange]) -> list[list[Exchange]]:
    """A new attempt starts each time the person says that the problem is still there."""
    attempts = [[exchanges[0]]]
    for number, exchange in enumerate(exchanges[1:], start=1):
        if recurs(exchanges[:number], exchange.message):
            attempts.append([])
        attempts[-1].append(exchange)
    return attempts


def _fix(steps: Sequence[Step], about: set[str]) -> Told | None:
    edits = [number for number, step in enumerate(steps) if isinstance(step, Edited)]
    first = edits[0] if edits else len(steps)
    return fix_in(_words(steps[:first]), _words(steps[first:]), about)


def _problem(message: Message, cause: Told | None) -> tuple[str, str]:
    """A title, and the problem in full."""
    said = ""
    if (index := message.complaint) is not None:
        near = [index] if len(message.words[index]) > 90 else [index - 1, index]
        near += [index + 1] if len(near) > 1 and not index else []
        chosen = (_CHATTER.sub("", message.words[n]) for n in near if 0 <= n < len(message.words))
        said = prose.cut(" ".join(map(prose.finished, filter(None, chosen))), _PROBLEM_CHARS)
    if message.errors:
        title = prose.plain(message.errors[0])
    else:
        title = prose.finished(_CHATTER.sub("", message.words[index or 0]))
        if cause and len(prose.topic(title)) < 4:
            title = cause.text
    parts = (said, *map(_shown, message.errors[:1]), f"Cause: {cause.text}" if cause else "")
    return prose.cut(title, _TITLE_CHARS).removesuffix("."), " ".join(filter(None, parts))


def _shown(error: str) -> str:
    return f"The error was “{prose.cut(prose.plain(error), _PROBLEM_CHARS)}”."


def _name(opening: Where, family: str) -> str:
    # As with turns: the same words at the same time were said once; with no time, once a chat.
    origin = f"{'' if opening.is_timed else family} {opening.cited.turn} {opening.cited.first}"
    return hashlib.sha256(origin.encode()).hexdigest()[:16]


def _steps(exchanges: Iterable[Exchange]) -> list[Step]:
    return [step for exchange in exchanges for step in exchange.steps]


def _words(steps: Iterable[Step]) -> list[Said]:
    return [step for step in steps if isinstance(step, Said)]


def _paths(edits: Iterable[Edited]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for edit in edits for path in edit.paths))[:_MOST_FILES]


def _turns(edits: Iterable[Edited]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(edit.where.cited.turn for edit in edits))[:_MOST_FILES]
