"""Words an episode as a lesson, and judges whether it is one."""

import re
from collections.abc import Sequence

from loregraph.daemon.analysers.lessons import clues, outcomes
from loregraph.daemon.analysers.lessons.clues import Clues
from loregraph.daemon.analysers.lessons.episodes import Episode
from loregraph.daemon.analysers.lessons.lesson import (
    ANALYSER,
    MOST_FILES,
    Candidate,
    PlacedLesson,
    is_ci_only,
    lesson_name,
)
from loregraph.daemon.analysers.lessons.quoting import Quote, quote, without_lead_in
from loregraph.daemon.analysers.lessons.reading import Reading
from loregraph.daemon.analysers.lessons.steps import Ran, Where
from loregraph.events.types.lessons import CAUSE_LABEL, LessonDrawn
from loregraph.projections.chats.edits import file_name
from loregraph.projections.learned.features import word_features
from loregraph.projections.text.sentences import finished, leans_back, plain
from loregraph.projections.text.shortening import cut, gist
from loregraph.projections.text.words import topic_of

_TITLE_CHARS = 140
_ERROR_CHARS = 400
_THIN_FIX_CHARS = 160
_NAMED_FILES = 3
_TELLING_WORDS = 4
_LEAST_CAUSE, _LEAST_PROBLEM, _SURE = 0.15, 0.2, 0.4
_MOST_STEPS_TO_CAUSE = 3
_PLACE = re.compile(r"^\S+\.\w{1,5}:\d+(?::\d+)?: +")
_THAT_CLAUSE = re.compile(
    r"^(?:\w+ing [^,]{1,40}, )?(?:(?:[Tt]he (?:[a-z]+ ){1,3}(?:is|was)|I (?:can )?\w+) that )?"
)


def repair_in(episode: Episode, family: str) -> Candidate | None:
    """The last try is the fix, with the last cause that was told. Earlier ones did not hold."""
    if not (tries := episode.tries):
        return None
    opening, last = episode.readings[0], tries[-1]
    cause = _cause(episode, tries)
    if (fix := quote(last, "fix", cause)) is None:
        return None
    problem = _likely(quote(opening, "problem", cause), _LEAST_PROBLEM)
    failure = None if opening.exchange.errors else _failure_behind(last, cause or fix)
    errors = failure.run.errors if failure else opening.exchange.errors
    is_brought = any(max(r.verdict("new"), r.verdict("still")) >= 0.5 for r in episode.readings)
    if not (is_brought or errors or cause):
        return None
    judgement = outcomes.judge(last, episode.after(last))
    failed = [told for one in tries[:-1] if (told := quote(one, "fix"))]
    edits = last.exchange.edits
    written = last.exchange.written[:MOST_FILES]
    quotes = [told for told in (fix, problem, cause, *failed) if told]
    cited = [fix.best.where, opening.exchange.said.where]
    cited += [one.where for told in quotes for one in told.spoken]
    cited += [shown.where for shown in (failure, judgement) if shown and shown.where]
    lesson = LessonDrawn(
        ANALYSER,
        name_at(opening.exchange.said.where, family),
        _title(errors if not failure or not cause else (), problem, cause, opening),
        _problem(errors, problem, cause) or finished(opening.exchange.opening.text),
        _with_files(fix.text, written),
        judgement.outcome,
        judgement.basis,
        tuple(dict.fromkeys(told.text for told in failed if told.text != fix.text)),
        errors,
        written,
        tuple(dict.fromkeys(where.cited for where in cited)),
        tuple(dict.fromkeys(edit.where.cited.turn for edit in edits))[:MOST_FILES],
        is_ci_only(written),
    )
    end = max(where.index for where in [*cited, *(edit.where for edit in edits)])
    placed = PlacedLesson(lesson, opening.exchange.said.where.index, end)
    return Candidate(placed, _clues(episode, lesson, problem, cause, fix))


def name_at(opening: Where, family: str) -> str:
    # As with turns: the same words at the same time were said once; with no time, once a chat.
    cited = opening.cited
    return lesson_name(f"{'' if opening.is_timed else family} {cited.turn} {cited.first}")


def error_title(error: str) -> str:
    return cut(_PLACE.sub("", plain(error)), _TITLE_CHARS).rstrip(".:")


def _likely(told: Quote | None, least: float) -> Quote | None:
    return told if told and told.chance >= least else None


def _cause(episode: Episode, tries: list[Reading]) -> Quote | None:
    """It is often told first, and the change made once the person agrees."""
    start = episode.readings.index(tries[-2]) + 1 if tries[1:] else 0
    told = (
        quote(one, "cause")
        for one in episode.readings[start : episode.readings.index(tries[-1]) + 1]
    )
    causes = [one for one in told if one and one.chance >= _LEAST_CAUSE]
    return next(
        (one for one in reversed(causes) if one.chance >= _SURE),
        max(causes, key=lambda one: one.chance, default=None),
    )


def _failure_behind(tried: Reading, told: Quote) -> Ran | None:
    """The run that had just failed when the agent said this."""
    steps = tried.exchange.steps[: max(told.best.step, 0)] if told.best in tried.sentences else []
    runs = [step for step in steps[-_MOST_STEPS_TO_CAUSE:] if isinstance(step, Ran)]
    return next((ran for ran in reversed(runs) if ran.run.errors), None)


def _title(
    errors: Sequence[str], problem: Quote | None, cause: Quote | None, opening: Reading
) -> str:
    if errors:
        return error_title(errors[0])
    told = [_likely(problem, _SURE), cause, problem]
    texts = [one.best.text for one in told if one] or [opening.exchange.opening.text]
    titles = [gist(_statement(text), _TITLE_CHARS) for text in texts]
    return finished(min(titles, key=_flaws)).rstrip(".")


def _statement(text: str) -> str:
    return _THAT_CLAUSE.sub("", without_lead_in(text))


def _flaws(title: str) -> int:
    is_thin = len(topic_of(title)) < _TELLING_WORDS and title.isascii()
    return leans_back(title) + is_thin + title.endswith(("…", "?"))


def _problem(errors: Sequence[str], problem: Quote | None, cause: Quote | None) -> str:
    error = cut(plain(errors[0]), _ERROR_CHARS).rstrip(".:") if errors else ""
    said = problem.text if problem and not (cause and problem.best in cause.spoken) else ""
    parts = [said, f"The error was “{error}”." if error and error[:60] not in said else ""]
    if cause:
        parts.append((CAUSE_LABEL if any(parts) else "") + finished(_statement(cause.text)))
    return " ".join(filter(None, parts))


def _with_files(fix: str, written: Sequence[str]) -> str:
    """Thin prose is told where the change was made."""
    names = list(map(file_name, written))
    if not names or len(fix) >= _THIN_FIX_CHARS or "`" in fix or any(n in fix for n in names):
        return fix
    return f"{fix} Edited: {', '.join(list(dict.fromkeys(names))[:_NAMED_FILES])}."


def _clues(
    episode: Episode, lesson: LessonDrawn, problem: Quote | None, cause: Quote | None, fix: Quote
) -> Clues:
    opening, last = episode.readings[0], episode.tries[-1]
    found = {
        **clues.as_odds("opening", opening.chances),
        **clues.as_odds("last", last.chances),
        **clues.as_odds("any", clues.highest(one.chances for one in episode.tries)),
        **clues.size("tries", len(episode.tries)),
        **clues.size("exchanges", len(episode.readings)),
        **clues.size("told", len(last.exchange.told)),
        **clues.size("title", len(lesson.title.encode()) // 16),
        **clues.size("files", len(lesson.written)),
        f"outcome:{lesson.outcome}": 1.0,
        "error": float(bool(lesson.errors)),
        "title's flaws": _flaws(lesson.title),
        "one subject": 2 * clues.shared(topic_of(lesson.problem), topic_of(fix.text)),
        "fix is the cause": float(bool(cause and fix.best in cause.spoken)),
    }
    for name, told in (("problem", problem), ("cause", cause), ("fix", fix)):
        found[f"{name}:chance"] = told.chance * 2 if told else 0.0
        if told:
            found |= clues.size(name, len(told.text.encode()) // 24)
            found |= word_features(told.text, name) | {f"{name}:code": float("`" in told.text)}
    if problem and cause:
        found["cause of it"] = 2 * clues.shared(topic_of(problem.text), topic_of(cause.text))
    return found
