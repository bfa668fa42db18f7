"""Turns a match of the index into a candidate for an answer, if it still counts."""

import posixpath
from collections.abc import Iterable, Sequence

import msgspec

from loregraph.events.log.database import LogReader
from loregraph.events.replies import Evidence, Hit
from loregraph.events.support.times import iso, iso_or_none
from loregraph.events.types import registers
from loregraph.events.types.base import Event
from loregraph.events.types.observed import CommitSeen, TurnSeen
from loregraph.projections.audit import BrokenChain
from loregraph.projections.chats.sessions import Place, Transcript, Turn
from loregraph.projections.knowledge.merge import Entity, Stamped
from loregraph.projections.knowledge.privacy import is_private
from loregraph.projections.queries.knowledge.entities import evidence_of, updated_ms
from loregraph.projections.queries.knowledge.staleness import is_stale
from loregraph.projections.queries.lessons.drawn import learnt_lesson
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_lesson
from loregraph.projections.queries.search import code_matches
from loregraph.projections.queries.search.candidate import Candidate
from loregraph.projections.search.documents import is_searched, session_title, text_of
from loregraph.projections.search.index import Match, SearchIndex
from loregraph.projections.search.passages import passage
from loregraph.projections.text.excerpts import Excerpt, shorten
from loregraph.projections.view import View

# A turn this short is cited whole; of a longer one, only the lines that matched.
_SHORT_TURN_LINES = 30
_STALE_WEIGHT = 0.5
_LINKED_WEIGHT = 1.05
_SPEAKERS = {"user": "User", "agent": "Agent", "tool": "Tool result", "note": "Note"}


def in_each_place(view: View, match: Match) -> list[Match]:
    if code_matches.is_code_match(match):
        count = len(code_matches.spots(view, match))
    else:
        count = len(view.places(match.key)) if match.kind == "turn" else 1
    return [msgspec.structs.replace(match, place=place) for place in range(count)]


def identity(view: View, match: Match) -> str | None:
    """The id of the hit that this match would be; None if it does not count in this view."""
    if code_matches.is_code_match(match):
        return code_matches.identity(view, code_matches.spots(view, match)[match.place])
    if match.kind == "commit":
        # A commit is seen again if its message is masked otherwise, or its clone is deepened.
        commit = view.commit(match.key)
        is_current = commit and (view.at is not None or commit.position == match.position)
        return f"commit:{match.key}" if is_current else None
    if match.kind == "file":
        return f"file:{match.key}" if view.shows_file(match.key) else None
    if match.kind == "turn":
        places = view.places(match.key)
        return _turn_id(view, places[match.place], match.key) if places else None
    if match.kind == "entity":
        entity = entity_showing(view, match)
        return None if entity is None else f"entity:{entity.key}"
    if match.kind == "lesson":
        lesson = learnt_lesson(view, match.key)
        return None if lesson is None else lesson.id
    transcript = titled_transcript(view, match)
    return None if transcript is None else f"session:{transcript.session_id}"


def candidates(
    view: View, index: SearchIndex, log: LogReader, matches: Sequence[Match]
) -> list[tuple[Match, Candidate]]:
    events = read_events(log, (m.position for m in matches if m.kind in ("commit", "turn")))
    found = ((m, _candidate(view, index, m, events.get(m.position))) for m in matches)
    return [(match, candidate) for match, candidate in found if candidate]


def read_events(log: LogReader, positions: Iterable[int]) -> dict[int, Event | None]:
    records = log.at(positions)
    for record in records.values():
        if not record.is_intact():
            raise BrokenChain(log, record.position, "its body does not match its hash")
    return {position: log.event(record) for position, record in records.items()}


def _candidate(
    view: View, index: SearchIndex, match: Match, event: Event | None
) -> Candidate | None:
    if code_matches.is_code_match(match):
        return code_matches.candidate(view, index, code_matches.spots(view, match)[match.place])
    if match.kind == "file":
        return code_matches.file_candidate(view, match.key)
    if match.kind == "entity" and (entity := entity_showing(view, match)):
        return _entity(view, entity)
    if match.kind == "lesson" and (lesson := learnt_lesson(view, match.key)):
        return lesson_candidate(lesson)
    if isinstance(event, CommitSeen):
        return _commit(view, event)
    if isinstance(event, TurnSeen):
        return _turn(view, event, match)
    if match.kind == "session" and (transcript := titled_transcript(view, match)):
        return _session(view, transcript)
    return None


def lesson_of(view: View, match: Match) -> Lesson | None:
    """Whether an analyser drew it or somebody recorded it."""
    if match.kind == "entity" and (entity := entity_showing(view, match)):
        return recorded_lesson(view, entity)
    return learnt_lesson(view, match.key) if match.kind == "lesson" else None


def lesson_candidate(lesson: Lesson) -> Candidate:
    return Candidate(
        "\n".join(
            (lesson.title, lesson.problem, lesson.error, lesson.fix, *lesson.failed_attempts)
        ),
        lambda _: lesson.hit(),
        weight=_STALE_WEIGHT if lesson.stale else 1.0,
        group=lesson.session,
        time_ms=lesson.time_ms,
    )


def _commit(view: View, event: CommitSeen) -> Candidate:
    def hit(excerpt: Excerpt) -> Hit:
        subject, _, body = event.message.partition("\n")
        paths = ", ".join(change.path for change in event.changes[:20])
        return Hit(
            f"commit:{event.sha}",
            "commit",
            shorten(subject),
            excerpt.snippet
            if excerpt.last
            else shorten(f"{subject} — {body.strip() or paths}").removesuffix(" —"),
            0,
            [Evidence(commit=event.sha)],
            commit=event.sha,
            author=view.state.history.person(event.author),
            time=iso(event.committed_ms),
            branch=event.branch,
        )

    # A merge mostly repeats the words of the commits that it brings.
    weight = 0.6 if len(event.parents) > 1 else 1.0
    return Candidate(event.message, hit, weight, time_ms=event.committed_ms)


def entity_hit(
    view: View, entity: Entity, snippet: str | None = None, quoted: Sequence[Stamped] = ()
) -> Hit:
    """`quoted` are the writes whose words are in `snippet`."""
    if not snippet:
        typed = entity.each(registers.TYPE)
        opening = entity.each(registers.OBSERVATION)[:3] or typed
        texts = [text_of(found.write) for found in opening]
        snippet = shorten(" ".join(texts) or registers.DEFAULT_TYPE)
        quoted = _quoted(snippet, texts, opening)
    carried = [*entity.each(registers.NAME), *entity.each(registers.EVIDENCE), *quoted]
    return Hit(
        f"entity:{entity.key}",
        "entity",
        entity.name,
        snippet,
        0,
        evidence_of(entity),
        author=entity.winners[registers.ALIVE, ""].edit.author,
        time=iso_or_none(updated_ms(entity)),
        stale=is_stale(view, entity),
        private=any(is_private(view.knowledge, found) for found in carried),
    )


def _quoted(snippet: str, texts: Sequence[str], writes: Sequence[Stamped | None]) -> list[Stamped]:
    """The writes that a snippet of their texts, joined and cut short, overlaps."""
    flat = [" ".join(text.split()) for text in texts]
    piece, whole = snippet.strip("…"), " ".join(filter(None, flat))
    start = whole.find(piece)
    first, last = (start, start + len(piece)) if start >= 0 else (0, len(whole))
    overlapped, offset = [], 0
    for text, found in zip(flat, writes, strict=True):
        if found and offset < last and first < offset + len(text):
            overlapped.append(found)
        offset += len(text) + bool(text)
    return overlapped


def _entity(view: View, entity: Entity) -> Candidate:
    searched = [found for found in entity.shown.values() if is_searched(found.write)]
    prose = [found for found in searched if found.write.key]
    parts = [*prose, None, *(found for found in searched if not found.write.key)]
    texts = [text_of(found.write) if found else "·" for found in parts]
    prose_lines = sum(text.count("\n") + 1 for text in texts[: len(prose)])

    def hit(excerpt: Excerpt) -> Hit:
        if excerpt.first >= prose_lines:
            return entity_hit(view, entity)
        return entity_hit(view, entity, excerpt.snippet, _quoted(excerpt.snippet, texts, parts))

    # It counts for more if somebody chose to write it down.
    weight = (0.8 if entity.is_derived else 1.5) * (
        _STALE_WEIGHT if is_stale(view, entity) else 1.0
    )
    text = "\n".join(texts)
    return Candidate(text, hit, weight, names=(entity.name,), time_ms=entity.newest_ms)


def entity_showing(view: View, match: Match) -> Entity | None:
    """The entity, if it shows the write that matched."""
    row = view.state.knowledge.edits.get(match.key)
    if row is None or row.key is None or not (entity := view.knowledge.entity(row.key)).alive:
        return None
    write = row.edit.writes[match.part]
    shown = entity.shown.get(write.slot)
    return entity if shown and shown.write.hash == write.hash else None


def turn_hit(
    view: View, turn_id: str, place: Place, snippet: str, lines: tuple[int, int] | None = None
) -> Hit:
    """Cites the whole turn, unless given some of its lines."""
    transcript, turn = (
        view.state.sessions.transcripts[place.transcript],
        view.state.sessions.turns[turn_id],
    )
    title, lines = (
        f"{speaker(turn)} in “{chat_name(transcript)}”",
        lines or (place.first_line, place.last_line),
    )
    return _chat_hit(
        view, transcript, _turn_id(view, place, turn_id), title, snippet, lines, place.time_ms
    )


def speaker(turn: Turn) -> str:
    return "Subagent" if turn.role == "user" and not turn.by_person else _SPEAKERS[turn.role]


def _turn(view: View, event: TurnSeen, match: Match) -> Candidate:
    place = view.places(match.key)[match.place]
    transcript = view.state.sessions.transcripts[place.transcript]
    blocks = passage(event, match.part)
    numbers = [
        # A record of a JSONL chat is one line, however many its text has.
        min(place.first_line + block.offset + line, place.last_line)
        for block in blocks
        for line in range(block.text.count("\n") + 1)
    ]

    def hit(excerpt: Excerpt) -> Hit:
        lines = (place.first_line, place.last_line)
        if place.last_line - place.first_line >= _SHORT_TURN_LINES and not transcript.is_agents_own:
            lines = (numbers[excerpt.first], numbers[excerpt.last])
        return turn_hit(view, match.key, place, excerpt.snippet, lines)

    said = any(block.kind == "prose" for block in blocks)
    return Candidate(
        "\n".join(block.text for block in blocks),
        hit,
        weight=(1.0 if said and not event.sidechain else 0.7) * link_weight(view, [match.key]),
        group=transcript.session_id,
        time_ms=place.time_ms,
    )


def session_hit(view: View, transcript: Transcript) -> Hit:
    about = f"{transcript.agent or 'Chat'}, {len(transcript.turns)} turns"
    hit_id, name = f"session:{transcript.session_id}", chat_name(transcript)
    return _chat_hit(view, transcript, hit_id, name, about, None, transcript.started_ms)


def link_weight(view: View, turn_ids: Iterable[str]) -> float:
    """Talk that led to a commit counts for more than talk that came to nothing."""
    links = view.state.links
    linked = (turn_id for turn_id in turn_ids if turn_id in links.by_turn)
    return _LINKED_WEIGHT if any(links.commits_of(turn, view.at) for turn in linked) else 1.0


def _session(view: View, transcript: Transcript) -> Candidate:
    def hit(_: Excerpt) -> Hit:
        return session_hit(view, transcript)

    # A title is mostly the first words of the first turn, which says more.
    return Candidate(chat_name(transcript), hit, weight=0.3, group=transcript.session_id)


def _chat_hit(
    view: View,
    transcript: Transcript,
    hit_id: str,
    title: str,
    snippet: str,
    lines: tuple[int, int] | None,
    time_ms: int | None,
) -> Hit:
    return Hit(
        hit_id,
        "turn" if lines else "session",
        title,
        snippet,
        0,
        [Evidence(path=transcript.path, lines=lines)],
        path=transcript.path,
        lines=lines,
        time=iso_or_none(time_ms),
        session=transcript.session_id,
        branch=transcript.branch,
        private=view.is_private(transcript),
        worktree=None if transcript.checkout == view.checkout else transcript.checkout or "(main)",
    )


def _turn_id(view: View, place: Place, turn_id: str) -> str:
    return f"turn:{view.state.sessions.turn_name(place, turn_id)}"


def chat_name(transcript: Transcript) -> str:
    title = session_title(transcript.title, transcript.path)
    return shorten(title or posixpath.basename(transcript.path), 80)


def titled_transcript(view: View, match: Match) -> Transcript | None:
    key, _, title = match.key.rpartition("\n")
    transcript = view.transcript(key)
    if transcript is None or view.at is not None:
        return transcript if match.position <= (view.at or 0) else None
    return transcript if session_title(transcript.title, transcript.path) == title else None
