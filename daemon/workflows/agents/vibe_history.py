"""Problems with their solutions, and decisions, in chats."""

from collections.abc import Iterable, Iterator

import pydantic
from msgspec.structs import replace

from loregraph.daemon.analysers.history.naming import NAME_CHARS, day_of, name_of
from loregraph.daemon.workflows.agents.chat_versions import (
    ChatVersion,
    versions,
)
from loregraph.daemon.workflows.task import Agent, Task, mean, present_files
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Finding, Output
from loregraph.events.types.lessons import CAUSE_LABEL, LessonDrawn
from loregraph.events.types.values import Evidence
from loregraph.projections.lessons.fold import REVERT_PREFIX_CHARS
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.knowledge.derivation import FROM_CHAT, chat_prefix, without_chat
from loregraph.projections.text.shortening import cut
from loregraph.projections.text.words import topic_of
from loregraph.projections.view import View

_SURE_LINK = 0.7
_TELLING_WORDS = 2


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
        rated = [
            ((chat.private, -len(chat.turns), chat.transcript.path), list(_findings(task, chat)))
            for chat in versions(world, new)
        ]
        found: dict[str, Finding] = {}
        for _, its in sorted(rated, key=lambda pair: pair[0]):
            for finding in its:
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


def _findings(task: Task, chat: ChatVersion) -> Iterator[Finding]:
    for drawn in chat.lessons:
        cited = [(n, one) for one in drawn.cited if (n := chat.index_of(one.turn)) is not None]
        if drawn.outcome == "failed" or not cited:
            continue
        with task.world.reading() as view:
            sha, reverts = _commit_of(view, drawn, task.scope.history), view.state.lessons.reverts
            undone = task.scope.history.intersection(reverts.get(sha[:REVERT_PREFIX_CHARS], ()))
            # What a person corrected is theirs now, and has its own entity.
            is_adopted = adopter(view, f"lesson:{drawn.hash}") is not None
            if undone or is_adopted or drawn.hash in view.state.lessons.retired:
                continue
            named = [word.strip("`.,:()") for word in drawn.fix.split() if "." in word[1:-1]]
            about = _places(view, chat, [*named, *drawn.written])
        lines = dict.fromkeys(chat.evidence(*pair) for pair in cited)
        finding = Finding(
            id=chat_prefix(chat.transcript.session_id) + drawn.hash,
            name=_name(drawn.title),
            type="Decision",
            observations=(),
            evidence=(*lines, *([Evidence(commit=sha)] if sha else [])),
            confidence=0.8,
            significance=6 + (len(about) > 1),
            time_ms=max(chat.time_ms(index) for index, _ in cited),
            about=about,
            private=chat.private,
        )
        if drawn.kind == "decision":
            words = f"{drawn.fix} {drawn.problem}".strip()
            told = f"In a chat{_on(finding.time_ms)}, {drawn.basis}: “{words}”"
            yield replace(finding, observations=(told,))
        elif drawn.is_clear and (drawn.outcome == "fixed" or (sha and not drawn.only_ci_can_tell)):
            yield _solution(finding, drawn, sha)


def _name(title: str) -> str:
    """The main clause may be a mere label, as in "Option 2: keep the cache"."""
    name = name_of(title)
    is_telling = len(topic_of(name)) >= _TELLING_WORDS or not name.isascii()
    return name if is_telling else cut(title.replace("`", ""), NAME_CHARS)


def _solution(finding: Finding, lesson: LessonDrawn, sha: str) -> Finding:
    proof = [lesson.basis] * (lesson.outcome == "fixed")
    proof += [f"It was committed as {sha[:8]}."] * bool(sha)
    return replace(
        finding,
        type="Solution",
        observations=(
            f"Problem: {lesson.problem}",
            f"Solution: {lesson.fix}",
            *(f"Tried in vain: {attempt}" for attempt in lesson.failed_attempts[:2]),
            " ".join([f"Solved in a chat{_on(finding.time_ms)}.", *proof]),
        ),
        confidence=round(0.6 + 0.15 * len(proof), 2),
        significance=4 + bool(sha) + (CAUSE_LABEL in lesson.problem) + bool(lesson.failed_attempts),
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


def _places(view: View, chat: ChatVersion, mentions: Iterable[str]) -> tuple[str, ...]:
    resolver = view.resolver
    paths = filter(None, (resolver.resolve(mention, chat.transcript.path) for mention in mentions))
    return present_files(view, paths)


def _on(time_ms: int) -> str:
    return f" on {day_of(time_ms)}" if time_ms else ""
