"""Draws the lessons of one chat."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence

from loregraph.daemon.sources.lessons import outcomes, prose
from loregraph.daemon.sources.lessons.episodes import Episode, Exchange, episodes_of, recurs
from loregraph.daemon.sources.lessons.messages import (
    Message,
    is_musing,
    is_request,
    without_chatter,
)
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
from loregraph.daemon.sources.lessons.telling import (
    Told,
    admits_fault,
    cause_in,
    fix_in,
    is_side_work,
    was_intended,
)
from loregraph.events.lessons import LessonDrawn
from loregraph.events.observed import TurnSeen
from loregraph.projections.lessons.signatures import signature

_TITLE_CHARS = 140
_PROBLEM_CHARS = 400
_MOST_FILES = 20
_BRIEF_REPORT = 4
_TELLING_WORDS = 4
_MOST_STEPS_TO_PASS = 25
# Scores, as `telling` gives them.
_CLEAR_CAUSE = 2.7
_SURE_CAUSE = 4.0
_CLEAR_ADVICE = 2.0
_CLEAR_FIX = 5.0


def chat_lessons(
    turns: Iterable[tuple[str, TurnSeen]], family: str, start: int = 0
) -> tuple[list[Found], tuple[int, int] | None]:
    """The lessons, and where to resume with how many turns must stay the same for that."""
    found: list[Found] = []
    beginnings = []
    for episode in episodes_of(steps_of(turns, start)):
        beginnings.append(episode.exchanges[0].said.where.index)
        steps = _steps(episode.exchanges)
        if reported := _reported(episode, family):
            found.append(reported)
            # Until the first edit, what fails is the reported problem.
            steps = list(itertools.dropwhile(lambda step: not isinstance(step, Edited), steps))
        known = episode.exchanges[0].message.signatures if reported else frozenset()
        found += _met_on_the_way(steps, known, family)
    # The last episode's first message may yet change, and with it the end of the one before.
    return found, (beginnings[-2], beginnings[-2] + 1) if len(beginnings) > 1 else None


def _reported(episode: Episode, family: str) -> Found | None:
    """The lesson of a problem that a person brought."""
    exchanges = episode.exchanges
    opening, message = exchanges[0], exchanges[0].message
    steps = [step for exchange in exchanges for step in exchange.steps]
    if not opening.is_problem or _only_repeats_us(steps):
        return None
    about = opening.topic
    attempts = _attempts(exchanges)
    causes = (cause_in(*_around_edit(_steps(attempt)), about) for attempt in reversed(attempts))
    cause = next((told for told in causes if told and told.score >= _CLEAR_CAUSE), None)
    if cause and message.strength < 3 and not _explains(cause, opening):
        cause = None
    about |= prose.topic(cause.text) if cause else set()
    told_fixes = ((a, fix_in(*_around_edit(_steps(a)), about, cause)) for a in attempts)
    fixes = [(attempt, told) for attempt, told in told_fixes if told]
    if not fixes:
        return None
    last, fix = fixes[-1]
    edits = [step for step in _steps(last) if isinstance(step, Edited)]
    if not _hangs_together(opening, cause, fix, _steps(last)):
        return None
    written = _paths(edits)
    is_ci = message.is_about_ci or outcomes.is_ci_only(written)
    made_in = [e for e in last if e.has_edits or any(step is fix.said for step in e.steps)][-1]
    attempt = next(number for number, e in enumerate(exchanges) if e is made_in)
    judgement = outcomes.judge(episode, attempt, about | prose.topic(fix.text), is_ci)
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


def _explains(cause: Told, opening: Exchange) -> bool:
    """With no error to go by, only the person's own words tie a cause to their problem."""
    is_plain = opening.message.strength == 2 and cause.score >= _SURE_CAUSE
    return len(opening.topic & prose.topic(cause.text)) >= (1 if is_plain else 2)


def _hangs_together(opening: Exchange, cause: Told | None, fix: Told, steps: list[Step]) -> bool:
    """Whether the parts are of one matter. The vaguer the report, the clearer the rest must be."""
    message, changed = opening.message, prose.topic(fix.text)
    cause_score, explained = (cause.score, prose.topic(cause.text)) if cause else (0, set())
    answered, tied = len(changed & opening.topic), len(changed & (opening.topic | explained))
    if not any(isinstance(step, Edited) for step in steps):
        if message.strength == 3:
            return fix.score >= _CLEAR_ADVICE and tied >= 1
        return message.strength == 2 and min(fix.score, cause_score) >= _SURE_CAUSE and tied >= 2
    if message.strength == 3:
        return True
    if not any(map(outcomes.is_code_edit, steps)) or is_side_work(fix):
        return False
    if message.complaint is None or not message.strength:
        return cause_score >= _SURE_CAUSE + 1 and tied >= 2 and len(message.words) <= _BRIEF_REPORT
    is_admitted = admits_fault(_words(steps))
    if message.strength == 2:
        if cause:
            return tied >= 2 or (tied == 1 and fix.score >= _CLEAR_FIX)
        return is_admitted and fix.score >= _CLEAR_FIX and answered >= min(len(message.words), 4)
    if is_musing(message.words[message.complaint]):
        return is_admitted and cause_score >= _SURE_CAUSE and tied >= 2
    return is_admitted and (tied >= 2 if cause else answered >= 4 and fix.score >= _CLEAR_FIX)


def _met_on_the_way(steps: list[Step], known: frozenset[str], family: str) -> Iterator[Found]:
    """The lessons of runs that failed while the agent worked, and passed after it explained why."""
    done = 0
    for number, failure in enumerate(steps):
        if number < done or not isinstance(failure, Ran) or not failure.run.errors:
            continue
        if known.intersection(map(signature, failure.run.errors)):
            continue
        ahead = steps[number + 1 : number + _MOST_STEPS_TO_PASS]
        passes = (s for s in ahead if isinstance(s, Ran) and s.run.makes_good(failure.run))
        if (success := next(passes, None)) is None:
            continue
        between = ahead[: ahead.index(success)]
        if not _is_one_failure(failure, between) or was_intended(_words(between)[:1]):
            continue
        done = number + len(between) + 1
        errors = failure.run.errors
        about = prose.topic(" ".join(errors))
        edits = [step for step in between if isinstance(step, Edited)]
        cause = cause_in(_around_edit(between)[0], (), about)
        if not edits or not cause or cause.score < _CLEAR_CAUSE or _only_repeats_us(between):
            continue
        fix = fix_in(*_around_edit(between), about | prose.topic(cause.text), cause)
        if not fix or not prose.topic(fix.text) & (about | prose.topic(cause.text)):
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


def _is_one_failure(failure: Ran, between: Sequence[Step]) -> bool:
    """If the error changed on the way, the cause that is told may be another's."""
    first = signature(failure.run.errors[0])
    others = (step.run.errors for step in between if isinstance(step, Ran) and step.run.errors)
    return all(first in map(signature, errors) for errors in others)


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
    return [_up_to_advice(attempt) for attempt in attempts]


def _up_to_advice(attempt: list[Exchange]) -> list[Exchange]:
    """With no edit, the fix is the first whole answer's advice; later talk drifts."""
    if any(exchange.has_edits for exchange in attempt):
        return attempt
    answers = (n for n, e in enumerate(attempt) if e.steps and isinstance(e.steps[-1], Said))
    return attempt[: next(answers, len(attempt)) + 1]


def _around_edit(steps: Sequence[Step]) -> tuple[list[Said], list[Said]]:
    """What was said before the first edit, and after it."""
    first = next((n for n, step in enumerate(steps) if isinstance(step, Edited)), len(steps))
    return _words(steps[:first]), _words(steps[first:])


def _problem(message: Message, cause: Told | None) -> tuple[str, str]:
    """A title, and the problem in full."""
    index = message.complaint
    if index is None and not message.errors:
        about = prose.topic(cause.text if cause else "")
        nearness = [len(prose.topic(sentence) & about) for sentence in message.words]
        index = nearness.index(max(nearness))
    complaint = "" if index is None else prose.finished(without_chatter(message.words[index]))
    if index and prose.leans_back(complaint):
        before = without_chatter(message.words[index - 1])
        if len(prose.topic(before)) >= _TELLING_WORDS and not is_request(before):
            complaint = prose.finished(before)
    said = _stated(message, index) if index is not None else ""
    if message.errors:
        title = prose.plain(message.errors[0])
    else:
        is_telling = message.strength and len(prose.topic(complaint)) >= _TELLING_WORDS
        is_telling = is_telling and not prose.leans_back(complaint) and "maybe" not in complaint
        # Where the agent's first sentence is short enough and the person's is not, it serves.
        if cause and len(complaint) > _TITLE_CHARS >= len(prose.sentences(cause.text)[0]):
            is_telling = False
        title = prose.gist(complaint if is_telling or not cause else cause.text, _TITLE_CHARS)
    parts = (said, *map(_shown, message.errors[:1]), f"Cause: {cause.text}" if cause else "")
    return prose.cut(title, _TITLE_CHARS).rstrip(".:"), " ".join(filter(None, parts))


def _stated(message: Message, complaint: int) -> str:
    """The complaint, with as much of what the person said around it as fits."""
    kept, room = [complaint], _PROBLEM_CHARS - len(message.words[complaint])
    for index in (complaint - 1, complaint + 1, complaint - 2, complaint + 2, complaint + 3):
        sentence = message.words[index] if 0 <= index < len(message.words) else ""
        if len(prose.topic(sentence)) >= 1 and len(sentence) < room and not is_request(sentence):
            kept.append(index)
            room -= len(sentence)
    stated = (prose.finished(without_chatter(message.words[index])) for index in sorted(kept))
    return prose.cut(" ".join(stated), _PROBLEM_CHARS + 10)


def _shown(error: str) -> str:
    return f"The error was “{prose.cut(prose.plain(error), _PROBLEM_CHARS).rstrip('.:')}”."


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
