"""Reads a topic as sentences, with a bound on the work for an exchange of any length."""

import bisect
import itertools
from collections.abc import Iterator

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.chats.rows import Place
from loregraph.projections.queries.events import intact_events
from loregraph.projections.queries.recall.overlap import Held
from loregraph.projections.queries.recall.topics import Topic
from loregraph.projections.queries.search.hit_candidates import (
    HitCandidate,
    candidates,
    lesson_candidate,
)
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.passages import passage
from loregraph.projections.search.pieces import piece_spans
from loregraph.projections.text.prose import Sentence, sentences_in
from loregraph.projections.view import View

_CLUES_READ = 6
_TURNS_AFTER_CLUE = 6
_LAST_TURNS = 30
_MOST_SENTENCES, _MOST_OF_A_MESSAGE = 110, 80
_MESSAGE_CHARS = 30_000
_PIECE_LINES = 60


class Message(msgspec.Struct, eq=False):
    """A stretch of prose, or of a tool's output that matched."""

    text: str
    held: Held
    by_person: bool = False
    turn_id: str = ""
    place: Place | None = None
    offset: int = 0
    """Of its first line, in its turn."""
    is_prose: bool = True
    sentences: list[Sentence] = []
    cosines: list[float] = []
    """Of the piece that holds each sentence."""


def read(
    matcher: Matcher, log: LogReader, topic: Topic
) -> tuple[list[Message], HitCandidate | None]:
    """Of what is no exchange, also what makes its hit."""
    if topic.exchange:
        return _read_exchange(matcher.view, log, topic), None
    if topic.lesson and not topic.commit:
        source, is_wrapped = lesson_candidate(topic.lesson), False
    else:
        ((match, source),) = candidates(matcher, log, [topic.commit or topic.clues[0].match])
        is_wrapped = match.kind in ("commit", "doc")
    prose = "\n".join(source.text[:_MESSAGE_CHARS].split("\n")[: source.prose_lines])
    sentences = list(
        itertools.islice(sentences_in(prose, is_wrapped=is_wrapped), _MOST_OF_A_MESSAGE)
    )
    whole = "\n".join([*source.names, source.text])
    held, cosines = topic.asked.overlap.held_by(whole), [topic.nearness] * len(sentences)
    return [Message(whole, held, sentences=sentences, cosines=cosines)], source


def _read_exchange(view: View, log: LogReader, topic: Topic) -> list[Message]:
    """First what matched, then what was asked, and then from its end backwards."""
    messages = list(_messages(view, log, topic))
    matched, room = {clue.match.key for clue in topic.clues[:_CLUES_READ]}, _MOST_SENTENCES
    prose = [message for message in reversed(messages) if message.is_prose]
    for message in sorted(prose, key=lambda m: (m.turn_id not in matched, not m.by_person)):
        most = min(room, _MOST_OF_A_MESSAGE)
        message.sentences = list(itertools.islice(sentences_in(message.text), most))
        message.cosines = _cosines(message, topic)
        room -= len(message.sentences)
    return messages


def _messages(view: View, log: LogReader, topic: Topic) -> Iterator[Message]:
    assert topic.exchange is not None
    clues = topic.clues[:_CLUES_READ]
    parts = {clue.match.key: clue.match.part for clue in clues if clue.by_words}
    start, end = topic.exchange.start, topic.exchange.end
    around = (range(c.place.index, c.place.index + _TURNS_AFTER_CLUE) for c in clues if c.place)
    wanted = {start, *range(end - _LAST_TURNS, end), *itertools.chain(*around)}
    # A transcript that was rewritten since no longer says what stood near a turn.
    placed = topic.exchange.turns(view, wanted) or [
        (clue.match.key, view.state.sessions.turns[clue.match.key], clue.place)
        for clue in clues
        if clue.place and clue.match.kind == "turn"
    ]
    events = intact_events(log, (turn.position for _, turn, _ in placed))
    for turn_id, turn, place in placed:
        if isinstance(event := events.get(turn.position), TurnSeen):
            is_spoken = event.role in ("user", "agent") and not event.sidechain
            matched = passage(event, parts[turn_id]) if turn_id in parts else []
            blocks = [(b, True) for b in event.blocks if b.kind == "prose" and is_spoken]
            blocks += [(b, False) for b in matched if not (b.kind == "prose" and is_spoken)]
            for block, is_prose in sorted(blocks, key=lambda pair: pair[0].offset):
                text = block.text[:_MESSAGE_CHARS]
                held = topic.asked.overlap.held_by(text)
                yield Message(text, held, turn.by_person, turn_id, place, block.offset, is_prose)


def _cosines(message: Message, topic: Topic) -> list[float]:
    if not (cosines := [topic.asked.faintest] * len(message.sentences)):
        return []
    numbers, lines = [sentence.line for sentence in message.sentences], message.text.split("\n")
    for offset, cosine in sorted(topic.asked.pieces.get(message.turn_id, {}).items()):
        start = offset - message.offset
        # Pieces of a turn's other blocks lie outside these lines.
        if start >= 0 and (span := next(piece_spans(lines[start : start + _PIECE_LINES]), None)):
            first, last = (bisect.bisect_left(numbers, n) for n in (start, start + span[1]))
            cosines[first:last] = [cosine] * (last - first)
    return cosines
