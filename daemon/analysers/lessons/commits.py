"""Draws a lesson from a commit whose message tells a problem and its fix, or that is a revert."""

import re
from collections.abc import Sequence

from loregraph.daemon.analysers.lessons.lesson import (
    ANALYSER,
    MOST_FILES,
    PlacedLesson,
    is_ci_only,
    lesson_name,
)
from loregraph.events.types.lessons import LessonDrawn
from loregraph.events.types.observed import CommitSeen
from loregraph.events.types.values import Outcome
from loregraph.projections.text.error_signatures import rated_errors
from loregraph.projections.text.fences import without_fences
from loregraph.projections.text.fix_subjects import is_fix
from loregraph.projections.text.sentences import finished, plain, split_sentences
from loregraph.projections.text.shortening import cut

_MESSAGE_CHARS = 4000
_LEAST_BODY_CHARS = 60
_TEXT_CHARS = 520
_LATEST_FAULT = 2
_FEWEST_WORDS = 4

_REVERTS = re.compile(
    r"This reverts commit ([0-9a-f]{7,64})\b(?:, reversing\s+changes made to \w+)?\.?"
)
_REVERT_SUBJECT = re.compile(r'Revert:? "?(.+?)"?(?: \(#\d+\))?$', re.I)
_TRAILER = re.compile(
    r"[\w-]+-by:|Change-Id:|🤖|\(cherry picked|(?:refs?|closes|fixes):? \S+$", re.I
)
_PREFIX = re.compile(r"^(?:\w+(?:\([^)]*\))?!?: |(?:fix(?:e[sd])?|closes?) #\d+\W+)+", re.I)
_NO_REMEDY = re.compile(
    r"verified|test(?:ed| plan)|(?:fix(?:e[sd])?|closes?|resolves?):? \S*\d", re.I
)
_TELLS_HOW = re.compile(
    r"^(?:don't|do not|use|add|make|move|remove|replace|switch|skip|check|pass|set|drop|treat|keep"
    r"|apply|match|guard|stop|close|escape|allow|raise|retry|pin|wait|ignore|catch|always|only)\b"
    r"|\bby \w+ing\b",
    re.I,
)
_PROBLEM = re.compile(
    r"\b(?:crash(?:e[sd]|ing)|fail(?:s|ed|ing)|br(?:oke|oken|eaks)|hangs|hung|deadlock\w*"
    r"|leak(?:s|ed)"
    r"|panic(?:s|ked)|raise[sd]|thr(?:ew|ows)|caus(?:e[sd]|ing)|result(?:s|ed|ing) in"
    r"|le(?:d|ads) to"
    r"|incorrectly|wrongly|silently|mistakenly|regression|(?:was|were)(?:n't| not| never| being)"
    r"|(?:did|could|would)(?:n't| not| never)|does(?:n't| not) work)\b",
    re.I,
)
_REMEDY = re.compile(
    r"^(?:so (?!far)|instead,? |this (?:commit|patch|change|fix\w*)|we now|now |to (?:fix|avoid"
    r"|prevent|solve)|fix"
    r"|(?:use|add|make|move|remove|replace|switch|skip|check|pass|set|drop|change|treat"
    r"|keep|only)\b)"
    r"|\bnow\b(?! pas)|\binstead[.,]",
    re.I,
)


def commit_lessons(
    commits: Sequence[tuple[str, CommitSeen]],
) -> tuple[list[PlacedLesson], tuple[tuple[str, str], ...]]:
    """Takes each with its event's id. Also returns each reverted commit, with its revert."""
    drawn = (commit_lesson(commit, event_id) for event_id, commit in commits)
    reverts = tuple((sha, commit.sha) for _, commit in commits for sha in _reverted_by(commit))
    return [PlacedLesson(lesson) for lesson in drawn if lesson], reverts


def commit_lesson(commit: CommitSeen, event_id: str) -> LessonDrawn | None:
    subject, _, body = commit.message[:_MESSAGE_CHARS].partition("\n")
    reverted = _reverted_by(commit)
    if len(commit.parents) > 1 or (not reverted and len(body) < _LEAST_BODY_CHARS):
        return None
    told = _revert(subject, body) if reverted else _fix(subject, body)
    if told is None:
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
        cut(title, 120),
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


def _reverted_by(commit: CommitSeen) -> tuple[str, ...]:
    return tuple(_REVERTS.findall(commit.message)) if "This reverts" in commit.message else ()


def _revert(subject: str, body: str) -> tuple[str, str, str] | None:
    """With no reason given, only the failure of a fix is worth knowing."""
    change = found[1] if (found := _REVERT_SUBJECT.match(subject)) else subject
    reason = " ".join(_sentences(_REVERTS.sub("", body))[:2])
    is_telling = len(change.split()) >= _FEWEST_WORDS and is_fix(change)
    if change.startswith(("Revert", "Reapply")) or not (reason or is_telling):
        return None
    problem = f"The change “{change}” was taken back. {reason}".strip()
    return f"Reverted: {change}", problem, finished(change)


def _fix(subject: str, body: str) -> tuple[str, str, str] | None:
    # A list of several changes, as in a squashed branch, is no one lesson.
    is_list = len(re.findall(r"^[-*] ", body, re.M)) > 2
    if is_list or not (_PROBLEM.search(body) and is_fix(subject, tells_of_a_fault=True)):
        return None
    sentences = _sentences(body)
    faults = (n for n, s in enumerate(sentences) if _PROBLEM.search(s) and not _REMEDY.match(s))
    if (fault := next(faults, _LATEST_FAULT + 1)) > _LATEST_FAULT:
        return None
    title = finished(_PREFIX.sub("", subject) or subject)
    later = sentences[fault + 1 :]
    remedies = [s for s in later if _REMEDY.search(s) and not _NO_REMEDY.match(s)][:2]
    if not remedies and not _TELLS_HOW.search(title):
        return None
    problem = sentences[fault]
    if fault and len(sentences[fault - 1]) + len(problem) < _TEXT_CHARS:
        problem = f"{sentences[fault - 1]} {problem}"
    return title.removesuffix("."), problem, " ".join(remedies) or title


def _sentences(body: str) -> list[str]:
    lines = without_fences(body, "\n\n").split("\n")
    prose = "\n".join(line for line in lines if not _TRAILER.match(line.strip()))
    paragraphs = re.split(r"\n\s*\n|\n(?=\s*[-*] )", prose)
    return [
        finished(sentence)
        for paragraph in paragraphs
        if not paragraph.startswith(("    ", "\t", "```"))
        for sentence in split_sentences(plain(" ".join(paragraph.split())))
        if len(sentence.split()) >= _FEWEST_WORDS
    ]
