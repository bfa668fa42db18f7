"""Draws the lessons of one chat."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from loregraph.daemon.analysers.lessons import outcomes, wording
from loregraph.daemon.analysers.lessons.commands import commands_in
from loregraph.daemon.analysers.lessons.episodes import (
    LOOK_AHEAD,
    Episode,
    StudiedExchange,
    episodes_of,
    exchanges_of,
    recurs,
    steps_in,
)
from loregraph.daemon.analysers.lessons.explanations import (
    SURE_CAUSE,
    Account,
    account_in,
    admits_fault,
    aside_in,
    cause_in,
    credit_in,
    fix_in,
    is_brief,
    is_side_work,
    states_fault,
    was_intended,
)
from loregraph.daemon.analysers.lessons.lesson import (
    ANALYSER,
    MOST_FILES,
    PlacedLesson,
    is_ci_only,
    lesson_name,
)
from loregraph.daemon.analysers.lessons.messages import is_musing, is_question
from loregraph.daemon.analysers.lessons.steps import (
    Consulted,
    FileEdit,
    Ran,
    Said,
    Step,
    Where,
    around_edit,
    edits_in,
    steps_of,
    topic_in,
    words_in,
)
from loregraph.events.types.lessons import LessonDrawn
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.text.error_signatures import signature
from loregraph.projections.text.words import topic_of

_ACCOUNT_CHARS = 1500
_SHORT_REPORT_WORDS = 10
_MOST_STEPS_TO_PASS = 25
# Scores, as `explanations` gives them.
_NAMED_CAUSE = 1.5
_CLEAR_CAUSE = 2.7
_CLEAR_ADVICE = 2.0
_FAIR_FIX = 4.0
_CLEAR_FIX = 5.0
_SURE_REPAIR = 4.5


def chat_lessons(
    turns: Iterable[tuple[str, TurnSeen]], family: str, start: int = 0
) -> tuple[list[PlacedLesson], tuple[int, int] | None]:
    """The lessons, and where to resume with how many turns must stay the same for that."""
    found: list[PlacedLesson] = []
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
        steps = steps_in(episode.exchanges)
        found += commands_in(steps)
        if reported := _reported(episode, family) or _repaired(episode, family):
            found += reported
            # Until the first edit, what fails is the reported problem.
            steps = list(itertools.dropwhile(lambda step: not isinstance(step, FileEdit), steps))
        known = episode.exchanges[0].message.signatures if reported else frozenset()
        found += _met_on_the_way(steps, known, family)
    return found, resumption


def _reported(episode: Episode, family: str) -> list[PlacedLesson]:
    """The lessons of a problem that a person brought."""
    exchanges = episode.exchanges
    if not (exchanges[0].is_problem or len(exchanges) > 1) or _only_repeats_us(steps_in(exchanges)):
        return []
    attempts = _attempts(exchanges)
    tries = _tries(episode, attempts)
    if not tries:
        return []
    name = _name(exchanges[0].said.where, family)
    whole = _sound_lesson(episode, tries, name)
    if len(tries) == 1 or all(is_brief(words_in(steps_in(one.exchanges))) for one in tries):
        return [whole] if whole else []
    if whole and whole.lesson.outcome == "fixed":
        return [whole]
    # A long hunt with no sure end: what did not help is the one thing known, so each try stands.
    found = []
    for one, after in itertools.zip_longest(tries, tries[1:]):
        end = _place(exchanges, after.exchanges[0]) if after else len(exchanges)
        stretch = Episode(exchanges[:end], exchanges[end : end + 1] or episode.following)
        own = _name(one.fix.said.where, family) if after else name
        found.append(_sound_lesson(stretch, [one], own))
    return list(filter(None, found))


class _Try(msgspec.Struct, frozen=True):
    exchanges: list[StudiedExchange]
    cause: Account | None
    fix: Account
    about: set[str]
    is_judged: bool
    """The person said what came of it."""


def _repaired(episode: Episode, family: str) -> list[PlacedLesson]:
    """Where the person's words lead nowhere, the agent's own account may still tell a repair."""
    exchanges = episode.exchanges
    start = max((n for n, exchange in enumerate(exchanges) if exchange.has_change), default=None)
    if start is None:
        return []
    # The cause is often told first, and the change made once the person agrees.
    while start and not exchanges[start].is_diagnosed and not exchanges[start - 1].has_change:
        start -= 1
    stretch = Episode(exchanges[start:], episode.following)
    one = _repair(_up_to_fix(stretch.exchanges))
    return [_lesson(stretch, [one], _name(exchanges[start].said.where, family))] if one else []


def _repair(attempt: list[StudiedExchange]) -> _Try | None:
    """A cause and a change that are about one thing."""
    steps, opening = steps_in(attempt), attempt[0]
    signs = any(e.is_diagnosed for e in attempt) + any(e.is_repair for e in attempt)
    is_wish = opening.message.opens_with_request and signs < 2
    if not signs or is_wish or _only_documents(steps) or _only_repeats_us(steps):
        return None
    around, reported = around_edit(steps), opening.topic
    closing = topic_of(" ".join(said.text[:_ACCOUNT_CHARS] for said in words_in(steps)[-1:]))
    cause = cause_in(*around, reported | closing)
    if not cause or cause.score + signs < _SURE_REPAIR or not states_fault(cause):
        return None
    if not (cause.is_named or any(exchange.is_diagnosed for exchange in attempt)):
        return None
    fix, explained = fix_in(*around, reported, cause), topic_of(cause.text)
    if not fix or is_side_work(fix) or len(topic_of(fix.text) & explained) < 2:
        return None
    return _Try(attempt, cause, fix, reported | explained, is_judged=False)


def _tries(episode: Episode, attempts: list[list[StudiedExchange]]) -> list[_Try]:
    opening, tries, cause = episode.exchanges[0], list[_Try](), None
    reported = opening.topic or topic_of(opening.said.text[: wording.PROBLEM_CHARS])
    ends = (episode.exchanges[-1].message.verdict == "abandoned") or any(
        exchange.message.verdict for exchange in episode.following[:1]
    )
    for attempt in attempts:
        around = around_edit(steps_in(attempt))
        told = cause_in(*around, reported)
        cause = told if told and _explains(told, opening) else cause
        about = reported | topic_of(cause.text if cause else "")
        is_judged = ends or attempt is not attempts[-1]
        has_change = any(exchange.has_change for exchange in attempt)
        is_short = is_brief(around[0] + around[1])
        fix = fix_in(*around, reported, cause)
        # An answer that was judged, or came with a change, was an attempt however it is worded.
        if not fix and (has_change or (is_judged and is_short)):
            last = reversed(words_in(steps_in(attempt))[-2:])
            fix = next(filter(None, (account_in(said, cause) for said in last)), None)
        if fix and (has_change or (is_judged and is_short) or fix.score >= _CLEAR_ADVICE):
            tries.append(_Try(attempt, cause, fix, about, is_judged))
    return tries


def _sound_lesson(episode: Episode, tries: list[_Try], name: str) -> PlacedLesson | None:
    is_sound = _hangs_together(episode.exchanges[0], tries[-1], was_retried=_was_retried(episode))
    return _lesson(episode, tries, name) if is_sound else None


def _lesson(episode: Episode, tries: list[_Try], name: str) -> PlacedLesson:
    """The last try is the fix, and those before it failed."""
    opening, last = episode.exchanges[0], tries[-1]
    message, cause, fix = opening.message, last.cause, last.fix
    edits = edits_in(steps_in(last.exchanges))
    written = _paths(edits)
    is_ci = message.is_about_ci or is_ci_only(written)
    made_in = [e for e in last.exchanges if edits_in(e.steps) or fix.said in e.steps][-1]
    attempt = _place(episode.exchanges, made_in)
    judgement = outcomes.judge(episode, attempt, last.about | topic_of(fix.text), is_ci)
    failed = [one.fix for one in tries[:-1]]
    title, problem = wording.problem_of(opening, cause, fix)
    quoted = [fix.said.where, opening.said.where, *(t.said.where for t in [cause, *failed] if t)]
    quoted += [told.also.where for told in (fix, *failed) if told.also]
    quoted += [judgement.where] if judgement.where else []
    lesson = LessonDrawn(
        ANALYSER,
        name,
        title,
        problem,
        wording.with_files(fix, written),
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
    return PlacedLesson(lesson, opening.said.where.index, end)


def _was_retried(episode: Episode) -> bool:
    replies = (*episode.exchanges[1:], *episode.following[:1])
    return any(exchange.message.verdict in ("fails", "abandoned") for exchange in replies)


def _place(exchanges: list[StudiedExchange], exchange: StudiedExchange) -> int:
    return next(number for number, other in enumerate(exchanges) if other is exchange)


def _explains(cause: Account, opening: StudiedExchange) -> bool:
    """The agent's certainty or the person's own words tie a cause to the problem."""
    shared = len(opening.topic & topic_of(cause.text))
    if cause.is_named:
        is_tied = shared or opening.message.errors or len(opening.topic) <= _SHORT_REPORT_WORDS
        return bool(is_tied) and cause.score >= _NAMED_CAUSE
    return cause.score >= _CLEAR_CAUSE and (shared >= 2 or bool(opening.message.errors))


def _hangs_together(opening: StudiedExchange, one: _Try, *, was_retried: bool) -> bool:
    """Whether the parts are of one matter. The vaguer the report, the clearer the rest must be."""
    message, cause, fix, steps = opening.message, one.cause, one.fix, steps_in(one.exchanges)
    changed, explained = topic_of(fix.text), topic_of(cause.text if cause else "")
    answered, tied = len(changed & opening.topic), len(changed & (opening.topic | explained))
    is_short, is_named = is_brief(words_in(steps)), bool(cause and cause.is_named)
    # A question that the agent finds no fault behind was only a question.
    complaint = message.words[message.complaint] if message.complaint is not None else ""
    if message.strength < 2 and is_question(complaint) and not (cause or fix.score):
        return False
    if is_short and (was_retried or (one.is_judged and (message.strength >= 2 or is_named))):
        return True
    if not any(exchange.has_change for exchange in one.exchanges):
        if message.strength == 3:
            return is_short or (tied >= 2 and bool(cause)) or fix.score >= _CLEAR_FIX
        return message.strength == 2 and is_named and (is_short or fix.score >= _CLEAR_FIX)
    if message.strength == 3:
        return True
    if _only_documents(steps) or is_side_work(fix):
        return False
    if is_short and (message.strength == 2 or is_named):
        return True
    if is_named and any(exchange.is_diagnosed for exchange in (opening, *one.exchanges)):
        return tied >= 1
    if message.complaint is None or not message.strength or not fix.score:
        return False
    # With no cause, only a shared subject shows that a long answer is to this complaint.
    if not (cause or is_short) and answered < 2:
        return False
    # A question or a remark, with no sure cause, is mostly talk about the design.
    is_talk = is_musing(complaint) and not (was_retried and (cause or message.strength == 2))
    is_talk = is_talk and not (message.strength == 2 and one.exchanges[-1].is_repair)
    if is_talk and not (cause and cause.score >= SURE_CAUSE):
        return False
    if was_retried or any(exchange.is_diagnosed for exchange in one.exchanges):
        is_clear = bool(cause) or fix.score >= _FAIR_FIX
        return (tied >= 1 and is_clear) or (was_retried and message.strength == 2)
    if message.strength == 2:
        return tied >= 2 and (bool(cause) or fix.score >= _FAIR_FIX)
    is_admitted = one.is_judged or admits_fault(opening.words + words_in(steps))
    return is_admitted and (tied >= 2 if cause else answered >= 3 and fix.score >= _CLEAR_FIX)


def _met_on_the_way(
    steps: list[Step], known: frozenset[str], family: str
) -> Iterator[PlacedLesson]:
    """The lessons of runs that failed while the agent worked, and got on after it explained why."""
    done = 0
    for number, failure in enumerate(steps):
        if number < done or not isinstance(failure, Ran) or not failure.run.errors:
            continue
        errors, ahead = failure.run.errors, steps[number + 1 : number + _MOST_STEPS_TO_PASS]
        ended = outcomes.end_of(failure, ahead)
        if not ended or known.intersection(map(signature, errors)):
            continue
        between, judgement = ahead[: ended[0]], ended[1]
        done = number + len(between) + 1
        edits = edits_in(between)
        if not edits or was_intended(words_in(between)[:1]) or _only_repeats_us(between):
            continue
        remark = next(iter(words_in(ahead[ended[0] + 1 : ended[0] + 2])), None)
        told = _diagnosis(between, remark, errors)
        if not told and not outcomes.is_slip(errors):
            told = aside_in(around_edit(between)[0])
        if not told:
            continue
        cause, fix = told
        quoted = [fix.said.where, failure.where, cause.said.where, ahead[ended[0]].where]
        quoted += [fix.also.where] if fix.also else []
        lesson = LessonDrawn(
            ANALYSER,
            _name(failure.where, family),
            *wording.failure(errors[0], cause),
            wording.with_files(fix, _paths(edits)),
            judgement.outcome,
            judgement.basis,
            errors=errors,
            written=_paths(edits),
            cited=tuple(dict.fromkeys(where.cited for where in quoted)),
            edits=_turns(edits),
        )
        yield PlacedLesson(lesson, failure.where.index, max(where.index for where in quoted))


def _diagnosis(
    between: Sequence[Step], remark: Said | None, errors: Sequence[str]
) -> tuple[Account, Account] | None:
    """What is said between a failure and the next edit is about it, in whatever words."""
    before, after = around_edit(between)
    about = topic_of(" ".join(errors))
    cause = cause_in(before, (), about | topic_in(before))
    if not cause or cause.score < _CLEAR_CAUSE:
        return None
    fix = fix_in(before[-1:], after, about, cause) or (credit_in(remark) if remark else None)
    if not fix or fix.text[-60:] in cause.text:
        return None
    return (cause, fix) if topic_of(fix.text) & (about | topic_of(cause.text)) else None


def _only_repeats_us(steps: Sequence[Step]) -> bool:
    """An agent that asked loregraph and changed nothing has only retold a lesson."""
    kinds = set(map(type, steps))
    return Consulted in kinds and FileEdit not in kinds


def _attempts(exchanges: list[StudiedExchange]) -> list[list[StudiedExchange]]:
    """A new attempt starts each time the person says that the problem is still there."""
    attempts = [[exchanges[0]]]
    for number, exchange in enumerate(exchanges[1:], start=1):
        if exchange.message.verdict == "abandoned":
            break
        if recurs(exchanges[:number], exchange.message):
            attempts.append([])
        attempts[-1].append(exchange)
    return [_up_to_fix(attempt) for attempt in attempts]


def _up_to_fix(attempt: list[StudiedExchange]) -> list[StudiedExchange]:
    """It ends with its last change, or else its first whole answer; later talk drifts."""
    if changes := [n for n, exchange in enumerate(attempt) if exchange.has_change]:
        rest = itertools.takewhile(lambda e: e.message.goes_ahead, attempt[changes[-1] + 1 :])
        return [*attempt[: changes[-1] + 1], *rest]
    answers = (n for n, e in enumerate(attempt) if e.steps and isinstance(e.steps[-1], Said))
    return attempt[: next(answers, len(attempt)) + 1]


def _name(opening: Where, family: str) -> str:
    # As with turns: the same words at the same time were said once; with no time, once a chat.
    cited = opening.cited
    return lesson_name(f"{'' if opening.is_timed else family} {cited.turn} {cited.first}")


def _only_documents(steps: Iterable[Step]) -> bool:
    edits = edits_in(steps)
    return bool(edits) and not any(edit.changes_code for edit in edits)


def _paths(edits: Iterable[FileEdit]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for edit in edits for path in edit.paths))[:MOST_FILES]


def _turns(edits: Iterable[FileEdit]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(edit.where.cited.turn for edit in edits))[:MOST_FILES]
