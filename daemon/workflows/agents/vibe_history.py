"""Problems with their solutions, and decisions, in chats."""

import hashlib
import re
from collections.abc import Iterable, Iterator

import pydantic

from loregraph.daemon.analysers.history import choices
from loregraph.daemon.analysers.history.naming import day_of
from loregraph.daemon.analysers.history.solutions import solution_of
from loregraph.daemon.analysers.lessons.wording import split_problem
from loregraph.daemon.workflows.agents.chat_versions import (
    ChatVersion,
    chat_of,
    turn_events,
    versions,
)
from loregraph.daemon.workflows.task import Agent, Task, mean, present_files
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Finding, Output
from loregraph.events.types.lessons import Cited, LessonDrawn
from loregraph.events.types.values import Evidence
from loregraph.projections.lessons.fold import REVERT_PREFIX_CHARS
from loregraph.projections.queries.knowledge.derivation import FROM_CHAT, chat_prefix, without_chat
from loregraph.projections.view import View

_MOST_TYPED_CHARS = 3000
_SURE_LINK = 0.7


class VibeHistory(Agent):
    min_significance: int = pydantic.Field(1, ge=1, le=10)

    brings_findings = True

    def why_idle(self, task: Task) -> str | None:
        return None if task.scope.sessions else "No chat is new."

    def run(self, task: Task) -> Output:
        world, wanted = task.world, set(task.scope.sessions)
        with world.reading() as view:
            present = [t for t in view.state.sessions.transcripts.values() if t.family is not None]
            gone = without_chat(view.state).values()
        new = sorted((t for t in present if t.session_id in wanted), key=lambda t: t.key)
        chats = versions(world, world.read_each(chat_of, new))
        found: dict[str, Finding] = {}
        for chat in sorted(chats, key=lambda c: (c.private, -len(c.turns), c.transcript.path)):
            for finding in (*_solutions(task, chat), *_decisions(task, chat)):
                found.setdefault(finding.id, finding)
        sound = (found[finding_id] for finding_id in sorted(found.keys() - task.faulty))
        findings = [finding for finding in sound if finding.significance >= self.min_significance]
        read_again = tuple(sorted({*map(chat_prefix, wanted), *gone}))
        return Output(
            confidence=mean(finding.confidence for finding in findings),
            summary=f"{counted(len(findings), 'finding')} in {counted(len(wanted), 'chat')}.",
            findings=tuple(findings),
            covers=(FROM_CHAT,) if task.scope.full else read_again,
            counts={"sessions": len(wanted)},
        )


def _solutions(task: Task, chat: ChatVersion) -> Iterator[Finding]:
    for lesson in chat.lessons:
        cited = [(n, one) for one in lesson.cited if (n := chat.index_of(one.turn)) is not None]
        if lesson.outcome == "failed" or not cited or not (told := solution_of(lesson)):
            continue
        with task.world.reading() as view:
            sha, reverts = _commit_of(view, lesson, task.scope.history), view.state.lessons.reverts
            undone = task.scope.history.intersection(reverts.get(sha[:REVERT_PREFIX_CHARS], ()))
            if undone or lesson.hash in view.state.lessons.retired:
                continue
            about = _places(view, chat, lesson.written)
        is_tried = lesson.outcome == "fixed"
        if not (is_tried or (sha and not lesson.only_ci_can_tell)):
            continue
        name, problem, fix = told
        _, cause = split_problem(lesson)
        time_ms = max(chat.time_ms(index) for index, _ in cited)
        proof = [lesson.basis] * is_tried + [f"It was committed as {sha[:8]}."] * bool(sha)
        lines = dict.fromkeys(chat.evidence(*pair) for pair in cited)
        yield Finding(
            id=chat_prefix(chat.transcript.session_id) + lesson.hash[:16],
            name=name,
            type="Solution",
            observations=(
                f"Problem: {problem}",
                f"Solution: {fix}",
                *(f"Tried in vain: {attempt}" for attempt in lesson.failed_attempts[:2]),
                " ".join([f"Solved in a chat{_on(time_ms)}.", *proof]),
            ),
            evidence=(*lines, *([Evidence(commit=sha)] if sha else [])),
            confidence=round(0.6 + 0.15 * len(proof), 2),
            significance=4 + bool(sha) + bool(cause) + bool(lesson.failed_attempts),
            time_ms=time_ms,
            about=about,
            private=chat.private,
        )


def _commit_of(view: View, lesson: LessonDrawn, history: frozenset[str]) -> str:
    """The first that holds the fix, if any does."""
    linked = [
        (view.state.history.commits[sha].time_ms, sha)
        for turn_id in lesson.edits
        for sha, confidence in view.state.links.commits_of(turn_id)
        if confidence >= _SURE_LINK and sha in history
    ]
    return min(linked, default=(0, ""))[1]


def _decisions(task: Task, chat: ChatVersion) -> Iterator[Finding]:
    typed = [n for n, t in enumerate(chat.turns) if t.by_person and t.chars <= _MOST_TYPED_CHARS]
    events = turn_events(task.world, [chat.turns[index] for index in typed])
    for index, event in zip(typed, events, strict=True):
        for choice in choices.stated_in(event):
            yield _decision(task, chat, choice, index, index)
        if index and chat.turns[index - 1].role == "agent" and choices.accepts(event):
            (advice,) = turn_events(task.world, [chat.turns[index - 1]])
            if advised := choices.advised_in(advice):
                yield _decision(task, chat, advised, index - 1, index)


def _decision(
    task: Task, chat: ChatVersion, choice: choices.Choice, said: int, settled: int
) -> Finding:
    written: list[str] = []
    for turn in chat.turns[settled + 1 :]:
        if turn.by_person:
            break
        written += turn.written
    with task.world.reading() as view:
        about = _places(view, chat, [*re.findall(r"[\w./-]+\.\w+", choice.words), *written])
    evidence = [chat.evidence(said, Cited("", choice.line, choice.line))]
    if is_advice := said != settled:
        evidence.append(chat.evidence(settled, Cited("", 0, 2)))
    how = "accepted the agent's advice" if is_advice else "decided"
    time_ms = chat.time_ms(settled)
    return Finding(
        id=chat_prefix(chat.transcript.session_id)
        + hashlib.sha256(choice.words.encode()).hexdigest()[:16],
        name=choice.name,
        type="Decision",
        observations=(f"In a chat{_on(time_ms)}, the user {how}: “{choice.words}”",),
        evidence=tuple(evidence),
        confidence=round(0.8 - 0.1 * is_advice + 0.1 * bool(written), 2),
        significance=6 + (len(set(written)) > 1),
        time_ms=time_ms,
        about=about,
        private=chat.private,
    )


def _places(view: View, chat: ChatVersion, mentions: Iterable[str]) -> tuple[str, ...]:
    resolver = view.resolver
    paths = filter(None, (resolver.resolve(mention, chat.transcript.path) for mention in mentions))
    return present_files(view, paths)


def _on(time_ms: int) -> str:
    return f" on {day_of(time_ms)}" if time_ms else ""
