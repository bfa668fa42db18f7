"""Draws a lesson from a commit whose message tells a problem and its fix, or that is a revert."""

from collections.abc import Sequence

from loregraph.daemon.analysers.commits.messages import CommitMessage
from loregraph.daemon.analysers.commits.titles import reverted_subject, title_of
from loregraph.daemon.analysers.lessons.lesson import (
    ANALYSER,
    LEAST_BODY_CHARS,
    MOST_FILES,
    PlacedLesson,
    is_ci_only,
    lesson_name,
)
from loregraph.events.types.lessons import LessonDrawn
from loregraph.events.types.observed import CommitSeen
from loregraph.events.types.values import Outcome
from loregraph.projections.git.history import reverted_by
from loregraph.projections.learned.classifier import Chances, classifier
from loregraph.projections.learned.subjects import may_be_fix
from loregraph.projections.text.error_signatures import rated_errors
from loregraph.projections.text.sentences import finished
from loregraph.projections.text.shortening import cut, gist
from loregraph.projections.text.words import topic_of

# `benchmarks/learning/fit_commits.py` reports the precision at these.
_LEAST_LESSON = 0.85
_LEAST_BRIEF_LESSON = 0.78
_LEAST_ROLE = 0.35
_LEAST_EXPECTED_ROLE = 0.15
"""For what a message is already taken to tell: a revert's reason, or a brief fix's remedy."""
_SURE_ROLE = 0.6
_SURE_CAUSE = 0.5

_FEWEST_TOPICS = 2
_TITLE_CHARS = 120
_MESSAGE_CHARS = 4000
_TEXT_CHARS = 520


def commit_lessons(
    commits: Sequence[tuple[str, CommitSeen]],
) -> tuple[list[PlacedLesson], tuple[tuple[str, str], ...]]:
    """Takes each with its event's id. Also returns each reverted commit, with its revert."""
    drawn = (commit_lesson(commit, event_id) for event_id, commit in commits)
    reverts = tuple((sha, one.sha) for _, one in commits for sha in reverted_by(one.message))
    return [PlacedLesson(lesson) for lesson in drawn if lesson], reverts


def commit_lesson(commit: CommitSeen, event_id: str) -> LessonDrawn | None:
    subject, _, body = commit.message[:_MESSAGE_CHARS].partition("\n")
    reverted = reverted_by(commit.message)
    if len(commit.parents) > 1 or len(body) < LEAST_BODY_CHARS:
        return None
    if not reverted and not may_be_fix(subject):
        return None
    message = CommitMessage(commit.message, commit.changes)
    if (told := _revert(message) if reverted else told_fix(message)) is None:
        return None
    if not (reverted or is_lesson(message, classifier("commit_lessons").chances(message.features))):
        return None
    title, problem, fix = (cut(text, _TEXT_CHARS) for text in told)
    written = tuple(change.path for change in commit.changes[:MOST_FILES])
    is_ci, short = is_ci_only(written), commit.sha[:8]
    outcome: Outcome
    if reverted:
        outcome, basis = "failed", f"It was reverted by {short}."
    elif is_ci:
        outcome, basis = "unknown", f"Committed as {short}; no run of CI is known."
    else:
        outcome, basis = "fixed", f"Committed as {short}, and not reverted."
    return LessonDrawn(
        ANALYSER,
        # A rebase or a cherry-pick keeps these, and so the lesson.
        lesson_name(f"{commit.authored_ms} {commit.message}"),
        cut(title, _TITLE_CHARS),
        problem,
        fix,
        outcome,
        basis,
        errors=tuple(line for rating, line in rated_errors(body) if rating >= 4)[:3],
        written=written,
        only_ci_can_tell=is_ci,
        sha=commit.sha,
        origin=event_id,
        reverted=reverted,
        time_ms=commit.committed_ms,
        branch=commit.branch,
    )


def _revert(message: CommitMessage) -> tuple[str, str, str] | None:
    change = reverted_subject(message.subject)
    reason = message.quoted(message.best(2, _LEAST_EXPECTED_ROLE, "problem", "cause", "reason"))
    change = title_of(change) or message.title.removeprefix("Revert ")
    if not reason or change.lower().startswith(("revert", "reapply")):
        return None
    return (
        f"Reverted: {change}",
        f"The change “{change}” was taken back. {reason}",
        finished(change),
    )


def is_lesson(message: CommitMessage, chances: Chances) -> bool:
    return chances["lesson"] >= (_LEAST_BRIEF_LESSON if message.is_brief else _LEAST_LESSON)


def told_fix(message: CommitMessage) -> tuple[str, str, str] | None:
    """Its title, problem and fix, if it tells a problem with its cause or its remedy."""
    if not message.has_prose:
        return None
    roles = message.roles
    least = _LEAST_EXPECTED_ROLE if message.is_brief else _LEAST_ROLE
    remedies = _remedies(message, 2, _SURE_ROLE) or _remedies(message, 1, least)
    faults = {*message.best(1, _LEAST_ROLE, "problem"), *message.best(2, _LEAST_ROLE, "cause")}
    faults.difference_update(remedies)
    if not (faults or remedies):
        return None
    problem, title = message.quoted(faults, without=remedies), finished(message.title)
    if not problem and remedies and roles[0]["problem"] >= _SURE_ROLE:
        problem = title
    signs = (remedies or roles[0]["fix"] >= _LEAST_ROLE, message.best(1, _SURE_CAUSE, "cause"))
    # Among many sentences, one may well only look like a remedy or a cause.
    if not (problem and (any(signs) if message.is_brief else all(signs))):
        return None
    fix = message.quoted(remedies, without=faults) or title
    is_telling = len(topic_of(title)) >= _FEWEST_TOPICS or not title.isascii()
    return (title if is_telling else gist(problem, _TITLE_CHARS)).removesuffix("."), problem, fix


def _remedies(message: CommitMessage, most: int, least: float) -> list[int]:
    rated = ((number, message.roles[number]) for number in message.best(most, least, "fix"))
    return [number for number, its in rated if its["fix"] > max(its["problem"], its["cause"])]
