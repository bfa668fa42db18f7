"""Draws the lessons of one chat."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from loregraph.daemon.sources.lessons import outcomes, prose
from loregraph.daemon.sources.lessons.episodes import (
    LOOK_AHEAD,
    Episode,
    Exchange,
    episodes_of,
    exchanges_of,
    recurs,
)
from loregraph.daemon.sources.lessons.messages import (
    is_chatty,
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
    account_in,
    admits_fault,
    cause_in,
    fix_in,
    is_brief,
    is_side_work,
    was_intended,
)
from loregraph.events.lessons import LessonDrawn
from loregraph.events.observed import TurnSeen
from loregraph.projections.lessons.signatures import signature

_TITLE_CHARS = 140
_PROBLEM_CHARS = 400
_MOST_FILES = 20
_SHORT_REPORT_WORDS = 10
_THIN_FIX_CHARS = 160
_NAMED_FILES = 3
_TELLING_WORDS = 4
_MOST_STEPS_TO_PASS = 25
# Scores, as `telling` gives them.
_NAMED_CAUSE = 1.5
_CLEAR_CAUSE = 2.7
_SURE_CAUSE = 4.0
_CLEAR_ADVICE = 2.0
_CLEAR_FIX = 5.0

_PLACE = re.compile(r"^\S+\.\w{1,5}:\d+(?::\d+)?: +")


def chat_lessons(
    turns: Iterable[tuple[str, TurnSeen]], family: str, start: int = 0
) -> tuple[list[Found], tuple[int, int] | None]:
    """The lessons, and where to resume with how many turns must stay the same for that."""
    found: list[Found] = []
    exchanges = exchanges_of(steps_of(turns, start))
    resumption, number = None, 0
    for episode in episodes_of(exchanges):
        # What came before depends on the chat up to this message, and the last may yet change.
        if (horizon := number + LOOK_AHEAD - 1) < len(exchanges) - 1:
            resumption = (
                exchanges[number].said.where.index,
                exchanges[horizon].said.where.index + 1,
            )
        number += len(episode.exchanges)
        steps = _steps(episode.exchanges)
        if reported := _reported(episode, family):
            found += reported
            # Until the first edit, what fails is the reported problem.
            steps = list(itertools.dropwhile(lambda step: not isinstance(step, Edited), steps))
        known = episode.exchanges[0].message.signatures if reported else frozenset()
        found += _met_on_the_way(steps, known, family)
    return found, resumption


def _reported(episode: Episode, family: str) -> list[Found]:
    """The lessons of a problem that a person brought."""
    exchanges = episode.exchanges
    if not (exchanges[0].is_problem or len(exchanges) > 1) or _only_repeats_us(_steps(exchanges)):
        return []
    attempts = _attempts(exchanges)
    tries = _tries(episode, attempts)
    if not tries:
        return []
    name = _name(exchanges[0].said.where, family)
    whole = _lesson(episode, tries, name)
    if len(tries) == 1 or all(is_brief(_words(_steps(one.exchanges))) for one in tries):
        return [whole] if whole else []
    if whole and whole.lesson.outcome == "fixed":
        return [whole]
    # A long hunt with no sure end: what did not help is the one thing known, so each try stands.
    found = []
    for one, after in itertools.zip_longest(tries, tries[1:]):
        end = _place(exchanges, after.exchanges[0]) if after else len(exchanges)
        stretch = Episode(exchanges[:end], exchanges[end : end + 1] or episode.following)
        own = _name(one.fix.said.where, family) if after else name
        found.append(_lesson(stretch, [one], own))
    return list(filter(None, found))


class _Try(msgspec.Struct, frozen=True):
    exchanges: list[Exchange]
    cause: Told | None
    fix: Told
    about: set[str]
    is_judged: bool
    """The person said what came of it."""


def _tries(episode: Episode, attempts: list[list[Exchange]]) -> list[_Try]:
    opening, tries, cause = episode.exchanges[0], list[_Try](), None
    reported = opening.topic or prose.topic(opening.said.text[:_PROBLEM_CHARS])
    ends = (episode.exchanges[-1].message.verdict == "abandoned") or any(
        exchange.message.verdict for exchange in episode.following[:1]
    )
    for attempt in attempts:
        around = _around_edit(_steps(attempt))
        told = cause_in(*around, reported)
        cause = told if told and _explains(told, opening) else cause
        about = reported | prose.topic(cause.text if cause else "")
        is_judged = ends or attempt is not attempts[-1]
        has_change = any(exchange.has_change for exchange in attempt)
        is_short = is_brief(around[0] + around[1])
        fix = fix_in(*around, reported, cause)
        # An answer that was judged, or came with a change, was an attempt however it is worded.
        if not fix and (has_change or (is_judged and is_short)):
            accounts = (account_in(said, cause) for said in reversed(_words(_steps(attempt))[-2:]))
            fix = next(filter(None, accounts), None)
        if fix and (has_change or (is_judged and is_short) or fix.score >= _CLEAR_ADVICE):
            tries.append(_Try(attempt, cause, fix, about, is_judged))
    return tries


def _lesson(episode: Episode, tries: list[_Try], name: str) -> Found | None:
    """The last try is the fix, and those before it failed."""
    opening, last = episode.exchanges[0], tries[-1]
    message, cause, fix = opening.message, last.cause, last.fix
    if not _hangs_together(opening, last, was_retried=_was_retried(episode)):
        return None
    edits = [step for step in _steps(last.exchanges) if isinstance(step, Edited)]
    written = _paths(edits)
    is_ci = message.is_about_ci or outcomes.is_ci_only(written)
    made_in = [e for e in last.exchanges if e.has_edits or any(s is fix.said for s in e.steps)][-1]
    attempt = _place(episode.exchanges, made_in)
    judgement = outcomes.judge(episode, attempt, last.about | prose.topic(fix.text), is_ci)
    failed = [one.fix for one in tries[:-1]]
    title, problem = _problem(opening, cause, fix)
    is_sure = (
        cause or message.errors or _was_retried(episode) or is_brief(_words(_steps(last.exchanges)))
    )
    if not is_sure and (is_musing(title) or is_request(title)):
        return None
    quoted = [fix.said.where, opening.said.where, *(t.said.where for t in [cause, *failed] if t)]
    quoted += [judgement.where] if judgement.where else []
    lesson = LessonDrawn(
        ANALYSER,
        name,
        title,
        problem,
        _with_files(fix, written),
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


def _was_retried(episode: Episode) -> bool:
    return any(
        exchange.message.verdict in ("fails", "abandoned") for exchange in episode.exchanges[1:]
    )


def _place(exchanges: list[Exchange], exchange: Exchange) -> int:
    return next(number for number, other in enumerate(exchanges) if other is exchange)


def _explains(cause: Told, opening: Exchange) -> bool:
    """The agent's certainty or the person's own words tie a cause to the problem."""
    shared = len(opening.topic & prose.topic(cause.text))
    if cause.is_named:
        is_tied = shared or opening.message.errors or len(opening.topic) <= _SHORT_REPORT_WORDS
        return bool(is_tied) and cause.score >= _NAMED_CAUSE
    return cause.score >= _CLEAR_CAUSE and (shared >= 2 or bool(opening.message.errors))


def _hangs_together(opening: Exchange, one: _Try, *, was_retried: bool) -> bool:
    """Whether the parts are of one matter. The vaguer the report, the clearer the rest must be."""
    message, cause, fix, steps = opening.message, one.cause, one.fix, _steps(one.exchanges)
    changed, explained = prose.topic(fix.text), prose.topic(cause.text if cause else "")
    answered, tied = len(changed & opening.topic), len(changed & (opening.topic | explained))
    is_short, is_named = is_brief(_words(steps)), bool(cause and cause.is_named)
    if is_short and (was_retried or (one.is_judged and (message.strength >= 2 or is_named))):
        return True
    if not any(exchange.has_change for exchange in one.exchanges):
        if message.strength == 3:
            return is_short or (tied >= 2 and bool(cause)) or fix.score >= _CLEAR_FIX
        return message.strength == 2 and is_named and (is_short or fix.score >= _CLEAR_FIX)
    if message.strength == 3:
        return True
    edits = [step for step in steps if isinstance(step, Edited)]
    if (edits and not any(map(outcomes.is_code_edit, edits))) or is_side_work(fix):
        return False
    if is_short and (message.strength == 2 or is_named):
        return True
    if is_named and any(exchange.is_diagnosed for exchange in (opening, *one.exchanges)):
        return tied >= 1
    if message.complaint is None or not message.strength or not fix.score:
        return False
    if was_retried or any(exchange.is_diagnosed for exchange in one.exchanges):
        return tied >= 1 and (bool(cause) or was_retried or fix.score >= _CLEAR_ADVICE)
    if message.strength == 2:
        return tied >= 2 and (bool(cause) or fix.score >= _SURE_CAUSE)
    if is_musing(message.words[message.complaint]) and not (cause and cause.score >= _SURE_CAUSE):
        return False
    is_admitted = one.is_judged or admits_fault(opening.words + _words(steps))
    return is_admitted and (tied >= 2 if cause else answered >= 3 and fix.score >= _CLEAR_FIX)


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
        cause = cause if cause and cause.score >= _CLEAR_CAUSE else None
        if not edits or _only_repeats_us(between):
            continue
        fix = fix_in(*_around_edit(between), about, cause)
        about |= prose.topic(cause.text) if cause else set()
        if not fix or len(prose.topic(fix.text) & about) < (1 if cause else 2):
            continue
        judgement = outcomes.passed(success, "What had failed then passed")
        quoted = (fix.said.where, failure.where, (cause or fix).said.where, success.where)
        lesson = LessonDrawn(
            ANALYSER,
            _name(failure.where, family),
            _error_title(errors[0]),
            _shown(errors[0]) + (f" Cause: {cause.text}" if cause else ""),
            _with_files(fix, _paths(edits)),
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
        if exchange.message.verdict == "abandoned":
            break
        if recurs(exchanges[:number], exchange.message):
            attempts.append([])
        attempts[-1].append(exchange)
    return [_up_to_advice(attempt) for attempt in attempts]


def _up_to_advice(attempt: list[Exchange]) -> list[Exchange]:
    """It ends with its last change, or else its first whole answer; later talk drifts."""
    if changes := [n for n, exchange in enumerate(attempt) if exchange.has_change]:
        rest = itertools.takewhile(lambda e: e.message.goes_ahead, attempt[changes[-1] + 1 :])
        return [*attempt[: changes[-1] + 1], *rest]
    answers = (n for n, e in enumerate(attempt) if e.steps and isinstance(e.steps[-1], Said))
    return attempt[: next(answers, len(attempt)) + 1]


def _around_edit(steps: Sequence[Step]) -> tuple[list[Said], list[Said]]:
    """What was said before the first edit, and after it."""
    first = next((n for n, step in enumerate(steps) if isinstance(step, Edited)), len(steps))
    return _words(steps[:first]), _words(steps[first:])


def _problem(opening: Exchange, cause: Told | None, fix: Told) -> tuple[str, str]:
    """A title, and the problem in full."""
    message = opening.message
    about = prose.topic(f"{cause.text if cause else ''} {fix.text}")
    words = [prose.finished(without_chatter(sentence)) for sentence in message.words]
    index = message.complaint
    if cause and cause.is_named and not message.errors and not opening.topic & about:
        index = None
    if index is None and not message.errors:
        nearness = [len(prose.topic(sentence) & about) for sentence in words]
        index = nearness.index(max(nearness)) if words and max(nearness) >= 2 else None
    said = _stated(words, index, about) if index is not None else ""
    if not (message.errors or cause) and len(prose.topic(said)) < 2:
        # What was pasted may be an error of a kind that we do not know.
        lines = opening.said.text[:_PROBLEM_CHARS].split("\n")
        said = " ".join(prose.plain(line) for line in lines if line.strip() and "```" not in line)
    why = f"Cause: {cause.text}" if cause and (said or message.errors) else cause and cause.text
    problem = " ".join(filter(None, (said, *map(_shown, message.errors[:1]), why)))
    if message.errors:
        return _error_title(message.errors[0]), problem
    titles = [words[index]] if index is not None and message.strength else []
    if cause and (cause.is_named or cause.score >= _SURE_CAUSE or not titles):
        titles.insert(0 if titles and is_chatty(titles[0]) else 1, cause.text)
    gists = [prose.gist(text, _TITLE_CHARS) for text in (*titles, problem) if text]
    return prose.cut(min(gists, key=_flaws, default=""), _TITLE_CHARS).rstrip(".:"), problem


def _flaws(title: str) -> int:
    is_vague = len(prose.topic(title)) < _TELLING_WORDS
    return is_chatty(title) + is_vague + prose.leans_back(title) + title.endswith("…")


def _error_title(error: str) -> str:
    return prose.cut(_PLACE.sub("", prose.plain(error)), _TITLE_CHARS).rstrip(".:")


def _stated(words: list[str], complaint: int, about: set[str]) -> str:
    """The complaint, with as much of what the person said on the matter around it as fits."""
    kept, room = [complaint], _PROBLEM_CHARS - len(words[complaint])
    for index in (complaint - 1, complaint + 1, complaint - 2, complaint + 2, complaint + 3):
        sentence = words[index] if 0 <= index < len(words) else ""
        is_apt = prose.topic(sentence) & about or (sentence and abs(index - complaint) == 1)
        if is_apt and len(sentence) < room and not is_request(sentence):
            kept.append(index)
            room -= len(sentence)
    return prose.cut(" ".join(words[index] for index in sorted(kept)), _PROBLEM_CHARS + 10)


def _with_files(fix: Told, written: Sequence[str]) -> str:
    """Prose that is thin, or not worded as a change, is told where the change was made."""
    names = list(dict.fromkeys(re.split(r"[/\\]", path)[-1] for path in written))[:_NAMED_FILES]
    is_full = fix.score and (len(fix.text) >= _THIN_FIX_CHARS or "`" in fix.text)
    if not names or is_full or any(name in fix.text for name in names):
        return fix.text
    return f"{fix.text} Edited: {', '.join(names)}."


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
