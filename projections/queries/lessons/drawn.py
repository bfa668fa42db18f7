"""Drawn lessons, rules, decisions and commands, as a view shows them."""

import functools
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.base import Event
from loregraph.events.types.lessons import Cited, DrawnKind, LessonDrawn, LessonsRetired
from loregraph.events.types.registers import key_of
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.edits import file_name
from loregraph.projections.chats.rows import Place
from loregraph.projections.code.file_history import Touch
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.lessons.fold import REVERT_PREFIX_CHARS, Holding
from loregraph.projections.lessons.labelled import added_story, by_label, observations_in
from loregraph.projections.queries.knowledge.adoption import (
    adopter,
    has_private_words,
    origin_of,
    title_of,
)
from loregraph.projections.queries.knowledge.entities import evidence_of
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.support.periods import counted_at
from loregraph.projections.view import View

_SURE_LINK = 0.7
# A fix is committed, reviewed and followed up for a while, and none of that outdates it.
_SETTLING_MS = 30 * DAY_MS


def drawn(view: View, kind: DrawnKind) -> list[Lesson]:
    lessons = view.state.lessons
    names = lessons.holdings.keys() - lessons.mishaps if kind == "lesson" else lessons.kinds
    return _named(view, names, kind)


def drawn_lesson(view: View, event_id: str) -> Lesson | None:
    """Of any kind. None unless it stands in this view."""
    revision = view.state.lessons.revisions.get(event_id)
    return _Reader(view).lesson(revision.name, event_id) if revision else None


def with_id(view: View, lesson_id: str) -> Lesson | None:
    kind, _, name = lesson_id.partition(":")
    return _Reader(view).lesson(name) if view.state.lessons.kind_of(name) == kind else None


def adopted_by(view: View, entity: Entity) -> Lesson | None:
    """The lesson or rule that an entity stands for, if this clone has drawn it too."""
    origin = origin_of(entity)
    own = adopter(view, origin) if origin else None
    return with_id(view, origin) if own and own.key == entity.key else None


def drawn_from(view: View, transcripts: Iterable[str], *kinds: DrawnKind) -> list[Lesson]:
    lessons = view.state.lessons
    names = {
        name
        for key in transcripts
        for name in (lessons.chats[key].names if key in lessons.chats else ())
        if any(
            h.transcript == key and counted_at(h.periods, view.at) for h in lessons.holdings[name]
        )
    }
    return _named(view, (name for name in names if name not in lessons.mishaps), *kinds)


def titled(view: View, title: str) -> list[Lesson]:
    names = view.state.lessons.by_title.get(key := key_of(title), ())
    return [one for one in _named(view, names, "lesson", "rule") if key_of(one.title) == key]


def with_hash(view: View, start: str, *kinds: DrawnKind) -> list[Lesson]:
    held = view.state.lessons.holdings
    names = [start] if start in held else [name for name in held if name.startswith(start)]
    return _named(view, names, *kinds)


def with_signature(view: View, signature: str) -> list[Lesson]:
    names = view.state.lessons.by_signature.get(signature, ())
    return [lesson for lesson in _named(view, names, "lesson") if signature in lesson.signatures]


def written_to(view: View, path: str) -> list[Lesson]:
    """The lessons and decisions that changed a file."""
    names = view.state.lessons.by_file.get(file_name(path), ())
    return [one for one in _named(view, names, "lesson", "decision") if path in one.files]


def spanning(view: View, turn_id: str) -> list[Lesson]:
    """The lessons whose stretch of chat, from the problem to the outcome, holds this turn."""
    lessons = view.state.lessons
    names = {
        name: None
        for place in view.places(turn_id)
        if (study := lessons.chats.get(place.transcript))
        for name in study.names
        # A command may be held by every chat.
        if lessons.kind_of(name) == "lesson" and name not in lessons.mishaps
        for held in lessons.holdings[name]
        if held.first <= place.index <= held.last
        and held.transcript == place.transcript
        and counted_at(held.periods, view.at)
    }
    return _named(view, names, "lesson")


def retirement(lesson_ids: Iterable[str]) -> Event:
    """The event that keeps these lessons out of answers, even if they are drawn again."""
    return LessonsRetired(tuple(sorted({name.partition(":")[2] for name in lesson_ids})))


def _named(view: View, names: Iterable[str], *kinds: DrawnKind) -> list[Lesson]:
    # A snapshot does not keep a dictionary's order.
    wanted = sorted(name for name in names if view.state.lessons.kind_of(name) in kinds)
    return list(filter(None, map(_Reader(view).lesson, wanted)))


class _Reader:
    """Keeps what the lessons of one query share."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._resolve = functools.cache(view.resolver.resolve)
        self._last_change = functools.cache(functools.partial(_last_change, view))
        self._places: dict[str, dict[str, list[Place]]] = {}

    def lesson(self, name: str, revision: str | None = None) -> Lesson | None:
        """Of its copies, that in the chat which a turn's hit would cite, or the first commit.

        None if no copy stands, or if that copy is not of the given revision.
        """
        view, lessons = self._view, self._view.state.lessons
        if name in lessons.retired and counted_at((lessons.retired[name],), view.at):
            return None
        read = self._learnt if lessons.kind_of(name) == "lesson" else self._said
        if (found := read(name, revision)) and (entity := adopter(view, found.id)):
            if found.stale and entity.confirmed_ms:
                since = replace(found, time_ms=entity.confirmed_ms)
                found = replace(found, stale=self._is_stale(since))
            return _as_corrected(view, found, entity)
        return found

    def _learnt(self, name: str, revision: str | None) -> Lesson | None:
        copy = next(self._copies(name), None)
        if copy is None or revision not in (None, copy[0]):
            return None
        return replace(copy[1], stale=True) if self._is_stale(copy[1]) else copy[1]

    def _said(self, name: str, revision: str | None) -> Lesson | None:
        """Once, in its latest words, with the evidence of each time that it was said."""
        copies = list(self._copies(name))
        if not copies or revision not in (None, *dict(copies)):
            return None
        # The same turn at the same time was said once, in whichever chats it was copied to.
        by_chat = {(held, one.time_ms or one.session): one for held, one in reversed(copies)}
        times = sorted(by_chat.values(), key=lambda one: (one.time_ms or 0, one.session or ""))
        return replace(
            times[-1],
            evidence=tuple(dict.fromkeys(item for one in times[::-1] for item in one.evidence)),
            problem=next((one.problem for one in times[::-1] if one.problem), ""),
            chats=len({one.session for one in times}),
            private=any(one.private for one in times),
        )

    def _copies(self, name: str) -> Iterator[tuple[str, Lesson]]:
        """Those that stand, each with its revision. The one to cite comes first."""
        view, lessons = self._view, self._view.state.lessons
        held = [h for h in lessons.holdings.get(name, ()) if counted_at(h.periods, view.at)]
        if len(held) > 1:
            held.sort(key=lambda holding: _preference(view, holding))
        for holding in held:
            revision = lessons.revisions[holding.revision]
            event = revision.event
            lesson = _as_drawn(event, revision.signatures)
            placed = [(one, p) for one in event.cited if (p := self._place(holding, one.turn))]
            if holding.sha:
                if view.commit(holding.sha):
                    yield holding.revision, _in_commit(view, lesson, holding.sha)
            elif placed and len(placed) == len(event.cited):
                # These are shown to agents as what to do.
                is_advice = event.kind in ("rule", "command")
                if is_advice and view.is_strangers(view.chat_of(placed[0][1])):
                    continue
                lesson = self._in_chat(lesson, holding, placed)
                yield holding.revision, _with_commits(view, lesson, event)

    def _place(self, holding: Holding, turn_id: str) -> Place | None:
        # By transcript, as thousands of chats may share a turn such as "Thanks".
        if (places := self._places.get(turn_id)) is None:
            places = self._places[turn_id] = {}
            turn = self._view.state.sessions.turns.get(turn_id)
            for place in turn.places if turn else ():
                places.setdefault(place.transcript, []).append(place)
        for place in places.get(holding.transcript, ()):
            if holding.first <= place.index <= holding.last and self._view.has_place(place):
                return place
        return None

    def _in_chat(
        self, lesson: Lesson, holding: Holding, placed: list[tuple[Cited, Place]]
    ) -> Lesson:
        transcript = self._view.state.sessions.transcripts[holding.transcript]
        turns = self._view.state.sessions.turns
        times = {place.time_ms for _, place in placed if place.time_ms is not None}
        files = [self._resolve(path, transcript.path) for path in lesson.files]
        cited = dict.fromkeys([transcript.cite(at, one.first, one.last) for one, at in placed])
        return replace(
            lesson,
            files=tuple(dict.fromkeys(filter(None, files))),
            time_ms=placed[0][1].time_ms or transcript.started_ms,
            minutes=round((max(times) - min(times)) / 60_000, 1) if len(times) > 1 else None,
            evidence=tuple([Evidence(path=transcript.path, lines=lines) for lines in cited]),
            session=transcript.session_id,
            is_reported=any(turns[one.turn].by_person for one, _ in placed),
            private=self._view.is_private(transcript),
        )

    def _is_stale(self, lesson: Lesson) -> bool:
        """All its files have moved on: a change log or a busy test goes along with many a fix."""
        changes = [change for path in lesson.files if (change := self._last_change(path))]
        if not changes or lesson.time_ms is None:
            return False
        own = {item.commit for item in lesson.evidence}
        return all(
            touch.sha not in own and touch.time_ms >= lesson.time_ms + (not is_gone) * _SETTLING_MS
            for touch, is_gone in changes
        )


def _last_change(view: View, path: str) -> tuple[Touch, bool] | None:
    """With whether it deleted the file. A rename or a sweep changes nothing of a fix."""
    past, commits = view.file_history, view.state.history.commits
    touches = past.of(path)
    if touches and not view.has_file(past.latest_name(path)):
        return touches[-1], True
    for touch in reversed(touches):
        if not touch.is_sweep and not any(
            change.old_path and past.of(change.path) is touches
            for change in commits[touch.sha].changes
        ):
            return touch, False
    return None


def _preference(view: View, holding: Holding) -> tuple[bool, int, str]:
    if holding.sha:
        commit = view.commit(holding.sha)
        return (False, commit.time_ms if commit else 0, holding.sha)
    return view.chat_preference(holding.transcript)


def _as_drawn(drawn: LessonDrawn, signatures: tuple[str, ...]) -> Lesson:
    return Lesson(
        id=f"{drawn.kind}:{drawn.hash}",
        kind=drawn.kind,
        title=drawn.title,
        problem=drawn.problem,
        fix=drawn.fix,
        outcome=drawn.outcome,
        basis=drawn.basis,
        failed_attempts=drawn.failed_attempts,
        error="\n".join(drawn.errors),
        signatures=signatures,
        files=drawn.written,
        time_ms=drawn.time_ms,
        branch=drawn.branch,
        is_reverted=bool(drawn.reverted),
        is_mishap=drawn.is_mishap,
        edits=drawn.edits,
    )


def _as_corrected(view: View, lesson: Lesson, entity: Entity) -> Lesson:
    """In its entity's words, with its own id, time and evidence."""
    story = added_story(entity)
    told = "\n".join(observations_in(entity))
    corrected = replace(
        lesson,
        title=title_of(entity),
        problem="; ".join(by_label(observations_in(entity))["problem"]),
        fix=story.fix,
        outcome=story.outcome,
        basis=story.basis,
        failed_attempts=tuple(story.failed_attempts),
        error="\n".join(line for line in lesson.error.split("\n") if line in told),
        template=" ".join([*story.templates, *story.insights]),
        files=tuple(story.files),
        evidence=tuple(dict.fromkeys([*lesson.evidence, *evidence_of(entity)])),
        private=has_private_words(view, entity),
    )
    # What happened to its commit since is news to whoever corrected it.
    if lesson.is_reverted and corrected.fix == lesson.fix and not _knows(entity, lesson):
        return replace(corrected, outcome=lesson.outcome, basis=lesson.basis)
    return corrected


def _knows(entity: Entity, lesson: Lesson) -> bool:
    return {item.commit for item in lesson.evidence} <= {e.commit for e in evidence_of(entity)}


def _in_commit(view: View, lesson: Lesson, sha: str) -> Lesson:
    author = view.state.history.person(view.state.history.commits[sha].author)
    lesson = replace(lesson, author=author, evidence=(Evidence(commit=sha),))
    if revert := _revert_of(view, sha):
        evidence = (*lesson.evidence, Evidence(commit=revert))
        if lesson.is_reverted:
            basis = f"The revert was itself reverted by {revert[:8]}."
            return replace(lesson, outcome="unknown", basis=basis, evidence=evidence)
        basis = f"It was reverted by {revert[:8]}."
        return replace(lesson, outcome="failed", basis=basis, evidence=evidence, is_reverted=True)
    return lesson


def _with_commits(view: View, lesson: Lesson, drawn: LessonDrawn) -> Lesson:
    """A fix that was committed was accepted, and one whose commit was reverted was not."""
    links = [
        (commit.time_ms, sha)
        for turn_id in drawn.edits
        for sha, confidence in view.state.links.commits_of(turn_id, view.at)
        if confidence >= _SURE_LINK and (commit := view.commit(sha))
    ]
    if not links or lesson.outcome == "failed":
        return lesson
    _, sha = min(links)
    lesson = replace(lesson, evidence=(*lesson.evidence, Evidence(commit=sha)))
    if revert := _revert_of(view, sha):
        basis = f"Committed as {sha[:8]}, and reverted by {revert[:8]}."
        evidence = (*lesson.evidence, Evidence(commit=revert))
        return replace(lesson, outcome="failed", basis=basis, evidence=evidence, is_reverted=True)
    if lesson.outcome == "fixed" or drawn.only_ci_can_tell:
        return lesson
    return replace(lesson, outcome="fixed", basis=f"Committed as {sha[:8]}, and not reverted.")


def _revert_of(view: View, sha: str) -> str | None:
    """The revert that is in force: one that was not reverted in its turn."""
    for revert in sorted(view.state.lessons.reverts.get(sha[:REVERT_PREFIX_CHARS], ())):
        commit = view.commit(revert) if revert != sha else None
        if commit and sha.startswith(commit.reverts) and not _revert_of(view, revert):
            return revert
    return None
