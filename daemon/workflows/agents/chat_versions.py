"""A transcript as it is now, and as teammates have it."""

from collections.abc import Iterator, Sequence

import msgspec

from loregraph.daemon.batches import batched
from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.sources.chats.reader import drafted
from loregraph.daemon.workflows.task import World
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.events.types.lessons import Cited, LessonDrawn
from loregraph.events.types.observed import Placement, TurnSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.rows import Transcript, Turn
from loregraph.projections.support.periods import counted_at
from loregraph.projections.view import View

_CHATS_AT_ONCE = 20
_RECORDED_KINDS = ("lesson", "decision")


class ChatVersion(msgspec.Struct, frozen=True):
    transcript: Transcript
    """A copy, as the state's own changes when the file does."""
    blob: str | None
    """Its file's, at HEAD."""
    placed: list[Placement]
    turns: list[Turn]
    lessons: list[LessonDrawn]
    private: bool = True

    def index_of(self, turn_id: str) -> int | None:
        return next((n for n, place in enumerate(self.placed) if place.turn == turn_id), None)

    def time_ms(self, index: int) -> int:
        return self.placed[index].time_ms or self.transcript.started_ms or 0

    def evidence(self, index: int, cited: Cited) -> Evidence:
        start, end = self.placed[index].first_line, self.placed[index].last_line
        # A record of a JSONL chat is one line, however many its text has.
        if not self.transcript.is_agents_own:
            start, end = min(start + cited.first, end), min(start + cited.last, end)
        return Evidence(path=self.transcript.path, lines=(start, end))


def _chat_of(view: View, transcript: Transcript) -> ChatVersion:
    sessions, lessons, key = view.state.sessions, view.state.lessons, transcript.key
    places = [sessions.place_of(transcript, n) for n in range(len(transcript.turns))]
    is_here = transcript.checkout == view.checkout
    return ChatVersion(
        msgspec.structs.replace(transcript),
        view.checked_out.files.get(transcript.path) if is_here else None,
        [
            Placement(turn, place.first_line, place.last_line, place.time_ms)
            for turn, place in zip(transcript.turns, places, strict=True)
        ],
        [sessions.turns[turn] for turn in transcript.turns],
        [
            lessons.revisions[held.revision].event
            for name in (sorted(lessons.chats[key].names) if key in lessons.chats else ())
            if lessons.kind_of(name) in _RECORDED_KINDS and name not in lessons.mishaps
            for held in lessons.holdings[name]
            if held.transcript == key and counted_at(held.periods, None)
        ],
    )


def versions(world: World, transcripts: Sequence[Transcript]) -> Iterator[ChatVersion]:
    """Each as it is committed, and as a private one if it is not wholly so."""
    for batch in batched(transcripts, _CHATS_AT_ONCE):
        chats = world.read_each(_chat_of, batch)
        blobs = [chat.blob for chat in chats if chat.blob]
        contents = world.contents(blobs, limits.TRANSCRIPT_BYTES) if blobs else {}
        for chat in chats:
            content = contents.get(chat.blob or "")
            yield from [chat] if content is None else _versions(world, chat, content)


def _turn_events(world: World, turns: Sequence[Turn]) -> list[TurnSeen]:
    world.check_cancelled()
    found = world.ledger.log.events_at([turn.position for turn in turns])
    events = (found[turn.position] for turn in turns)
    return [event if isinstance(event, TurnSeen) else TurnSeen("note", ()) for event in events]


def _versions(world: World, chat: ChatVersion, content: bytes) -> list[ChatVersion]:
    # Imported here because only a committed chat needs them, and each compiles many patterns.
    from loregraph.daemon.analysers.lessons.chats import study_chat
    from loregraph.daemon.formats.chats import specstory

    parsed = specstory.parse(decode_text(content), KnownChat(hash=chat.transcript.hash))
    if parsed.hash == chat.transcript.hash:
        return [msgspec.structs.replace(chat, private=False)]
    _, placements = drafted(parsed)
    with world.reading() as view:
        known = view.state.sessions.turns
        placed = [place for place in placements if place.turn in known]
        turns = [known[place.turn] for place in placed]
    # The logged lessons have been judged by what was said after the commit.
    said = zip((place.turn for place in placed), _turn_events(world, turns), strict=True)
    drawn = (found.lesson for found in study_chat(said, chat.transcript.family or "").found)
    lessons = [lesson for lesson in drawn if lesson.kind in _RECORDED_KINDS]
    return [ChatVersion(chat.transcript, chat.blob, placed, turns, lessons, private=False), chat]
