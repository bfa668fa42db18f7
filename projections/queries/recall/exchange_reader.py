"""Reads an exchange for the lines that answer: the agent's account, more than the complaint."""

import functools
from collections.abc import Callable, Iterator, Sequence

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit
from loregraph.events.types.base import Event
from loregraph.events.types.observed import Block, TurnSeen
from loregraph.projections.chats.rows import Place
from loregraph.projections.queries.chats.hits import turn_hit
from loregraph.projections.queries.events import intact_events
from loregraph.projections.queries.recall.topics import Clue, Topic
from loregraph.projections.search.excerpts import Finder
from loregraph.projections.search.passages import passage
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_CLUES_READ = 5
_MOST_LINES = 200
_MOST_LINES_BEFORE = 150
_LAST_TURNS_READ = 3
_NEXT_TURNS_READ = 3
_QUOTE_CHARS = 500
_RELATED_CHARS = 160
_OWN_SHARE, _CHAT_SHARE, _CLOSING_SHARE = 0.5, 0.5, 0.4
_TOOL_WEIGHT, _PERSON_WEIGHT = 0.6, 0.8


class ChatLines(msgspec.Struct, frozen=True):
    score: float
    line: int
    """What they were chosen for."""
    lines: tuple[int, int]
    hit: Callable[[], Hit]
    is_closing: bool
    """They hold the agent's last word before the person spoke again."""


class _Said(msgspec.Struct, frozen=True):
    turn_id: str
    place: Place
    event: TurnSeen
    clue: Clue | None

    @property
    def prose(self) -> list[Block]:
        return [] if self.event.sidechain else [b for b in self.event.blocks if b.kind == "prose"]

    @property
    def is_account(self) -> bool:
        return self.event.role == "agent" and bool(self.prose)

    @property
    def matched(self) -> str:
        """The passage that its clue found."""
        blocks = passage(self.event, self.clue.match.part) if self.clue else ()
        return "\n".join(block.text for block in blocks)

    @property
    def offset(self) -> int:
        """Of the line that it was found by, or else of its last words."""
        if self.clue is None:
            return self.prose[-1].offset
        if self.clue.line is None:
            return passage(self.event, self.clue.match.part)[0].offset
        return self.clue.line

    @property
    def line(self) -> int:
        return self.place.line_at(self.offset)

    @property
    def opening(self) -> str:
        return shorten(self.event.text, _RELATED_CHARS)


class ExchangeReader:
    """It takes a turn from the log only when that is needed, and once."""

    def __init__(self, view: View, log: LogReader, topic: Topic) -> None:
        assert topic.exchange is not None
        self._view, self._log, self._topic = view, log, topic
        self._turns, self._reply = topic.exchange.turns(view), topic.exchange.reply(view)
        self._clues = {clue.match.key: clue for clue in topic.clues}
        self._events: dict[int, Event | None] = {}
        best = topic.clues[:_CLUES_READ]
        self._best = self._read([(clue.match.key, clue.place) for clue in best if clue.place])
        self.texts = [said.matched for said in self._best]
        """Of the passages that matched best."""

    def answers(self, strength: Callable[[Clue], float], finder: Finder) -> Iterator[ChatLines]:
        topic, best = self._topic, self._best
        ending = [(key, place) for key, turn, place in self._turns if turn.role == "agent"]
        closing = [said for said in self._read(ending[-_LAST_TURNS_READ:]) if said.is_account][-1:]
        # What follows an error is its diagnosis, though it may repeat none of its words.
        heirs = self._next_accounts()[:1] if best and not best[0].is_account else []
        for said in {said.turn_id: said for said in (*best, *heirs, *closing)}.values():
            score = topic.strength * (1 + _CLOSING_SHARE * (said in closing))
            score += _CHAT_SHARE * topic.chat_strength
            clue = topic.clues[0] if said in heirs else said.clue
            score += _OWN_SHARE * strength(clue) if clue else 0
            if not (said.is_account or (said.clue and said.clue.phrase)):
                score *= _PERSON_WEIGHT if said.prose else _TOOL_WEIGHT
            lines = self._window(said)
            hit = functools.partial(self._hit, said, lines, finder)
            yield ChatLines(score, said.line, lines, hit, any(c.line <= lines[1] for c in closing))

    def _next_accounts(self) -> list[_Said]:
        """Among the turns right after the best clue."""
        keys, best = [key for key, _, _ in self._turns], self._topic.clues[0].match.key
        after = keys.index(best) + 1 if best in keys else 0
        placed = [(key, place) for key, _, place in self._turns[after : after + _NEXT_TURNS_READ]]
        return [said for said in self._read(placed) if said.is_account]

    def _read(self, placed: Sequence[tuple[str, Place]]) -> list[_Said]:
        turns = self._view.state.sessions.turns
        if unread := {turns[key].position for key, _ in placed} - self._events.keys():
            self._events |= intact_events(self._log, unread)
        return [
            _Said(key, place, event, self._clues.get(key))
            for key, place in placed
            if isinstance(event := self._events.get(turns[key].position), TurnSeen)
        ]

    def _window(self, said: _Said) -> tuple[int, int]:
        """From the turn on, as a fix follows its diagnosis, and then back, within the exchange."""
        places = [place for _, _, place in self._turns] or [said.place]
        is_deep = said.line - said.place.first_line > _MOST_LINES_BEFORE
        first = said.line if is_deep else said.place.first_line
        last = min(places[-1].last_line, first + _MOST_LINES - 1)
        starts = (p.first_line for p in places if last - p.first_line < _MOST_LINES)
        return min(first, next(starts, first)), last

    def _hit(self, said: _Said, lines: tuple[int, int], finder: Finder) -> Hit:
        hit = turn_hit(self._view, said.turn_id, said.place, _quote(said, finder), lines)
        first = [(key, place) for key, turn, place in self._turns[:1] if turn.by_person]
        for asked in self._read(first):
            if asked.turn_id != said.turn_id:
                hit.related = [f"Asked: {asked.opening}"]
        # An agent says "fixed" either way. What the person said next tells more.
        for reply in self._read(self._reply) if said.is_account else ():
            hit.related = [*hit.related, f"Then the user said: {reply.opening}"]
        return hit


def _quote(said: _Said, finder: Finder) -> str:
    """With the phrase that it was found by."""
    clue = said.clue
    if clue and clue.line is None:
        text = said.matched
        first = finder.excerpt(text, all_terms=False).first
    else:
        block = next((b for b in reversed(said.prose) if b.offset <= said.offset), said.prose[0])
        text, first = block.text, max(said.offset - block.offset, 0)
    quote = shorten(text.split("\n", first)[-1].replace("**", ""), _QUOTE_CHARS)
    if not (clue and clue.phrase):
        return quote
    exact = Finder(clue.phrase.text, [clue.phrase])
    if exact.exactness(quote) > 1:
        return quote
    around = exact.excerpt(said.matched, all_terms=False).snippet
    return around if clue.line is None else f"{around} … {quote}"
