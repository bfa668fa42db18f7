"""The fixes, reverts and choices of the past that a change takes back or repeats."""

from collections.abc import Container, Iterator, Mapping
from typing import Literal, NamedTuple

from msgspec.structs import replace

from loregraph.events.code_replies import AtRisk, Threat
from loregraph.events.log.reader import LogReader
from loregraph.events.types.observed import CommitSeen
from loregraph.projections.code.effects import Effect, effect_on, repetition
from loregraph.projections.code.patches import FileChange, Patch
from loregraph.projections.git.history import Commit
from loregraph.projections.learned.subjects import is_fix, may_be_fix, subject_chances
from loregraph.projections.queries.code.hits import commit_hit
from loregraph.projections.queries.lessons.drawn import written_to
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.written import as_patch, by_earlier_tries, by_its_fix
from loregraph.projections.queries.review.hits import at_risk
from loregraph.projections.text.error_signatures import error_lines
from loregraph.projections.text.shortening import shorten
from loregraph.projections.text.trailers import without_trailers
from loregraph.projections.view import View

Purpose = Literal["fix", "revert", "choice"]

_MOST_COMMITS = 200
_LIKELY = 0.5
_THREATS: dict[tuple[Purpose, str], tuple[Threat, str]] = {
    ("fix", "undoes"): ("undoes", "It takes back this fix"),
    ("fix", "rewrites"): ("rewrites", "It removes or rewrites lines of this fix"),
    ("revert", "undoes"): ("repeats", "It brings back what was reverted"),
    ("choice", "undoes"): ("contradicts", "It takes back this decision"),
    ("choice", "rewrites"): ("concerns", "It rewrites lines that this decision led to"),
}


class FilePast(NamedTuple):
    """What may be at risk in one file."""

    names: set[str]
    commits: dict[str, Purpose]
    """The newest first."""
    lessons: list[Lesson]


def past_of(view: View, change: FileChange, earlier: Container[str]) -> FilePast:
    """`earlier` are the commits that the change starts from."""
    # History follows a renamed file only once the rename is committed, and found to be one.
    paths = (change.old_path, change.path)
    touches = {one.sha: one for path in paths for one in view.file_history.of(path)}
    names = {name for path in paths for name in view.file_history.names_of(path) | {path}}
    found = (lesson for name in sorted(names) for lesson in written_to(view, name))
    lessons = list({lesson.id: lesson for lesson in found}.values())
    taught = {sha: _purpose_of(lesson) for lesson in lessons if (sha := _commit_of(lesson))}
    commits: dict[str, Purpose] = {}
    for touch in reversed(touches.values()):
        commit = view.state.history.commits[touch.sha]
        # The oldest commit of a shallow clone seems to have written everything.
        if touch.sha in earlier and commit.parents and not touch.is_sweep:
            if purpose := _announced(commit) or taught.get(touch.sha):
                commits[touch.sha] = purpose
            if len(commits) == _MOST_COMMITS:
                break
    return FilePast(names, commits, lessons)


def threatened(
    view: View,
    log: LogReader,
    change: FileChange,
    past: FilePast,
    patches: Mapping[str, Patch],
    earlier: Container[str],
) -> Iterator[AtRisk]:
    """`patches` are what each of the past's commits did to the file."""
    lessons = [_before_the_change(lesson, earlier) for lesson in past.lessons]
    told: set[str | None] = set()
    for lesson in lessons:
        if found := _in_chat(view, log, change, lesson):
            told.add(_commit_of(lesson))
            yield found
    commits, content = view.state.history.commits, view.code.files.get(change.path)
    is_code = content is None or content.is_code
    by_commit = {_commit_of(one): one for one in lessons if one.kind == "lesson"}
    for sha, purpose in past.commits.items():
        effect = None if sha in told else effect_on(change, patches[sha])
        # Code moves on from most commits, and that is news only of a sure fix. Versions always do.
        is_sure = purpose == "fix" and (sha in by_commit or is_fix(commits[sha].subject))
        if effect and ((is_sure and is_code) or effect.verb == "undoes"):
            yield _of_commit(view, log, change, effect, sha, purpose, by_commit.get(sha))


def _announced(commit: Commit) -> Purpose | None:
    if commit.reverts or commit.subject.lower().startswith("revert"):
        return "revert"
    if may_be_fix(commit.subject):
        return "fix"
    return "choice" if subject_chances(commit.subject)["choice"] >= _LIKELY else None


def _purpose_of(lesson: Lesson) -> Purpose:
    return "fix" if lesson.kind == "lesson" else "choice"


def _commit_of(lesson: Lesson) -> str | None:
    return next((item.commit for item in lesson.evidence if item.commit), None)


def _before_the_change(lesson: Lesson, earlier: Container[str]) -> Lesson:
    """A revert on the branch under review is what is asked about, and no verdict on the fix."""
    commits = [item.commit for item in lesson.evidence if item.commit]
    if not (lesson.is_reverted and commits[1:] and commits[-1] not in earlier):
        return lesson
    evidence = tuple(item for item in lesson.evidence if item.commit != commits[-1])
    return replace(lesson, outcome="fixed", basis="", evidence=evidence, is_reverted=False)


def _in_chat(view: View, log: LogReader, change: FileChange, lesson: Lesson) -> AtRisk | None:
    if lesson.session is None:
        return None
    last = as_patch(change.before, by_its_fix(view, log, lesson, change.path))
    if lesson.outcome != "failed" and (effect := effect_on(change, last)):
        threat, reason = _THREATS[_purpose_of(lesson), effect.verb]
        return at_risk(lesson.hit(), threat, reason, change.path, effect.hunk.line, lesson.error)
    tries = [
        as_patch(change.before, [one]) for one in by_earlier_tries(view, log, lesson, change.path)
    ]
    # What an early try wrote may have become a part of the fix.
    kept = set(last.added) if lesson.outcome != "failed" else set()
    failed = [Patch([], [line for line in one.added if line not in kept]) for one in tries]
    for patch in [*failed, *[last] * (lesson.outcome == "failed")]:
        if effect := repetition(change, patch):
            reason = "It repeats what was tried here, and did not work"
            line = effect.hunk.line
            return at_risk(lesson.hit(), "repeats", reason, change.path, line, lesson.error)
    return None


def _of_commit(
    view: View,
    log: LogReader,
    change: FileChange,
    effect: Effect,
    sha: str,
    purpose: Purpose,
    lesson: Lesson | None,
) -> AtRisk:
    threat, reason = _THREATS[purpose, effect.verb]
    if lesson:
        return at_risk(lesson.hit(), threat, reason, change.path, effect.hunk.line, lesson.error)
    hit, event = commit_hit(view, sha), log.event_at(view.state.history.commits[sha].position)
    body = event.message.partition("\n")[2] if isinstance(event, CommitSeen) else ""
    hit.snippet = shorten(without_trailers(body.split("\n")), 400)
    errors = "\n".join(error_lines(body))
    return at_risk(hit, threat, reason, change.path, effect.hunk.line, errors)
