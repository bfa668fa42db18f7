"""Drawn lessons, as a view shows them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from loregraph.events.base import Event
from loregraph.events.lessons import Cited, LessonDrawn, LessonsRetired
from loregraph.events.replies import Evidence
from loregraph.projections.flips import counted_at
from loregraph.projections.lessons.fold import REVERT_PREFIX_CHARS, Holding
from loregraph.projections.lessons.lesson import Lesson
from loregraph.projections.paths import PathResolver
from loregraph.projections.sessions import Place
from loregraph.projections.view import View

_ID_PREFIX = "lesson:"
_SURE_LINK = 0.7


def learnt_lessons(view: View) -> Iterator[Lesson]:
    return iter(_named(view, view.state.lessons.holdings))


def learnt_lesson(view: View, event_id: str) -> Lesson | None:
    """None unless it stands in this view."""
    revision = view.state.lessons.revisions.get(event_id)
    holding = revision and _standing(view, revision.name)
    return _lesson(view, holding) if holding and holding.revision == event_id else None


def with_signature(view: View, signature: str) -> list[Lesson]:
    names = view.state.lessons.by_signature.get(signature, ())
    return [lesson for lesson in _named(view, names) if signature in lesson.signatures]


def spanning(view: View, turn_id: str) -> list[Lesson]:
    """The lessons whose stretch of chat, from the problem to the outcome, holds this turn."""
    lessons = view.state.lessons
    names = {
        name: None
        for place in view.places(turn_id)
        if (study := lessons.chats.get(place.transcript))
        for name in study.names
        for held in lessons.holdings[name]
        if held.first <= place.index <= held.last
        and held.transcript == place.transcript
        and counted_at(held.flips, view.at)
    }
    return _named(view, names)


def retirement(lesson_ids: Iterable[str]) -> Event:
    """The event that keeps these lessons out of answers, even if they are drawn again."""
    return LessonsRetired(tuple(sorted({name.removeprefix(_ID_PREFIX) for name in lesson_ids})))


def _named(view: View, names: Iterable[str]) -> list[Lesson]:
    # A snapshot does not keep a dictionary's order.
    return [_lesson(view, held) for name in sorted(names) if (held := _standing(view, name))]


def _standing(view: View, name: str) -> Holding | None:
    """Of a lesson's copies, that in the chat which a turn's hit would cite, or the first commit."""
    lessons = view.state.lessons
    if name in lessons.retired and counted_at((lessons.retired[name],), view.at):
        return None
    held = [h for h in lessons.holdings.get(name, ()) if counted_at(h.flips, view.at)]
    if len(held) > 1:
        held.sort(key=lambda holding: _preference(view, holding))
    return next((holding for holding in held if _stands(view, holding)), None)


def _preference(view: View, holding: Holding) -> tuple[bool, int, str]:
    if holding.sha:
        commit = view.commit(holding.sha)
        return (False, commit.time_ms if commit else 0, holding.sha)
    transcript = view.state.sessions.transcripts[holding.transcript]
    return (transcript.checkout != view.checkout, -len(transcript.turns), holding.transcript)


def _stands(view: View, holding: Holding) -> bool:
    if holding.sha:
        return view.commit(holding.sha) is not None
    cited = view.state.lessons.revisions[holding.revision].event.cited
    return all(_place(view, holding, one.turn) for one in cited)


def _place(view: View, holding: Holding, turn_id: str) -> Place | None:
    turn = view.state.sessions.turns.get(turn_id)
    for place in turn.places if turn else ():
        is_within = holding.first <= place.index <= holding.last
        if is_within and place.transcript == holding.transcript and view.stands(place):
            return place
    return None


def _lesson(view: View, holding: Holding) -> Lesson:
    revision = view.state.lessons.revisions[holding.revision]
    drawn = revision.event
    lesson = Lesson(
        id=_ID_PREFIX + drawn.hash,
        title=drawn.title,
        problem=drawn.problem,
        fix=drawn.fix,
        outcome=drawn.outcome,
        basis=drawn.basis,
        failed_attempts=drawn.failed_attempts,
        error="\n".join(drawn.errors),
        signatures=revision.signatures,
        files=drawn.written,
        time_ms=drawn.time_ms,
        branch=drawn.branch,
    )
    if not holding.sha:
        return _with_commits(view, _in_chat(view, lesson, drawn, holding), drawn)
    author = view.state.history.person(view.state.history.commits[holding.sha].author)
    lesson = replace(lesson, author=author, evidence=(Evidence(commit=holding.sha),))
    if revert := _revert_of(view, holding.sha):
        evidence = (*lesson.evidence, Evidence(commit=revert))
        if drawn.reverted:
            basis = f"The revert was itself reverted by {revert[:8]}."
            return replace(lesson, outcome="unknown", basis=basis, evidence=evidence)
        basis = f"It was reverted by {revert[:8]}."
        return replace(lesson, outcome="failed", basis=basis, evidence=evidence)
    return lesson


def _in_chat(view: View, lesson: Lesson, drawn: LessonDrawn, holding: Holding) -> Lesson:
    transcript = view.state.sessions.transcripts[holding.transcript]
    placed = [(one, place) for one in drawn.cited if (place := _place(view, holding, one.turn))]
    times = [place.time_ms for _, place in placed if place.time_ms is not None]
    resolver = PathResolver(view.state.checkout(view.checkout).flips)
    files = (resolver.resolve(path, transcript.path) for path in drawn.written)
    evidence = (Evidence(path=transcript.path, lines=_lines(*pair)) for pair in placed)
    return replace(
        lesson,
        files=tuple(dict.fromkeys(filter(None, files))),
        time_ms=placed[0][1].time_ms or transcript.started_ms,
        minutes=round((max(times) - min(times)) / 60_000, 1) if len(set(times)) > 1 else None,
        evidence=tuple(dict.fromkeys(evidence)),
        session=transcript.session_id,
    )


def _lines(cited: Cited, place: Place) -> tuple[int, int]:
    # A record of a JSONL chat is one line, however many its text has.
    first, last = (min(place.first_line + n, place.last_line) for n in (cited.first, cited.last))
    return first, last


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
        return replace(lesson, outcome="failed", basis=basis, evidence=evidence)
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
