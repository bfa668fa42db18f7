"""The stretches of an exchange that answer: the agent's account, more than the complaint."""

import functools
from collections.abc import Callable, Iterator, Mapping

import msgspec

from loregraph.events.replies import Hit
from loregraph.events.types.base import Event
from loregraph.events.types.observed import Block, TurnSeen
from loregraph.projections.chats.sessions import Place
from loregraph.projections.queries.chats.exchanges import Exchanges
from loregraph.projections.queries.recall.clues import Clue, Topic
from loregraph.projections.queries.search.hits import turn_hit
from loregraph.projections.search.passages import passage
from loregraph.projections.text.excerpts import Finder
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_CLUES_READ = 5
_MOST_LINES = 200
_MOST_LINES_BEFORE = 150
_LAST_TURNS_READ = 3
_NEXT_TURNS_READ = 3
_QUOTE_CHARS = 500
_OWN_SHARE, _CHAT_SHARE, _CLOSING_SHARE = 0.5, 0.5, 0.4
_TOOL_WEIGHT, _PERSON_WEIGHT = 0.6, 0.8

Events = Mapping[int, Event | None]


class Stretch(msgspec.Struct, frozen=True):
    score: float
    line: int
    """What it was chosen for."""
    lines: tuple[int, int]
    hit: Callable[[], Hit]
    is_closing: bool
    """It holds the agent's last word before the person spoke again."""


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
    def line(self) -> int:
        if self.clue is None:
            offset = self.prose[-1].offset
        elif self.clue.line is not None:
            offset = self.clue.line
        else:
            offset = passage(self.event, self.clue.match.part)[0].offset
        return min(self.place.first_line + offset, self.place.last_line)


class ExchangeReader:
    def __init__(self, view: View, exchanges: Exchanges, topic: Topic) -> None:
        assert topic.exchange is not None
        self._view, self._topic = view, topic
        self._turns = exchanges.turns(topic.exchange)
        self._clues = {clue.match.key: clue for clue in topic.clues}
        ending = [(turn_id, place) for turn_id, turn, place in self._turns if turn.role == "agent"]
        self._ending = ending[-_LAST_TURNS_READ:]
        self._reply = exchanges.reply(topic.exchange)
        self._best = [(c.match.key, c.place) for c in topic.clues[:_CLUES_READ] if c.place]
        turn_ids = [turn_id for turn_id, _, _ in self._turns]
        after = turn_ids.index(best) + 1 if (best := topic.clues[0].match.key) in turn_ids else 0
        self._next = [
            (key, place) for key, _, place in self._turns[after : after + _NEXT_TURNS_READ]
        ]

    def positions(self) -> list[int]:
        """Of the events that `stretches` needs."""
        turns = self._view.state.sessions.turns
        opening = [turn.position for _, turn, _ in self._turns[:1]]
        return [
            *opening,
            *(
                turns[key].position
                for key, _ in (*self._best, *self._next, *self._ending, *self._reply)
            ),
        ]

    def best_positions(self) -> list[int]:
        """Of the events that `texts` needs."""
        return [self._view.state.sessions.turns[key].position for key, _ in self._best]

    def texts(self, events: Events) -> list[str]:
        """Of the passages that matched best."""
        return [
            "\n".join(block.text for block in passage(said.event, said.clue.match.part))
            for said in self._read(self._best, events)
            if said.clue
        ]

    def stretches(
        self, events: Events, strength: Callable[[Clue], float], finder: Finder
    ) -> Iterator[Stretch]:
        topic, found = self._topic, self._read(self._best, events)
        closing = [said for said in self._read(self._ending, events) if said.is_account][-1:]
        # What follows an error is its diagnosis, though it may repeat none of its words.
        heirs = [said for said in self._read(self._next, events) if said.is_account][:1]
        heirs *= bool(found) and not found[0].is_account
        scored = []
        for said in {said.turn_id: said for said in (*found, *heirs, *closing)}.values():
            score = topic.strength * (1 + _CLOSING_SHARE * (said in closing))
            score += _CHAT_SHARE * topic.chat_strength
            clue = topic.clues[0] if said in heirs else said.clue
            score += _OWN_SHARE * strength(clue) if clue else 0
            weight = 1.0 if said.is_account else _PERSON_WEIGHT if said.prose else _TOOL_WEIGHT
            weight = 1.0 if said.clue and said.clue.phrase else weight
            scored.append((score * weight, said))
        for score, said in scored:
            lines = self._window(said)
            hit = functools.partial(self._hit, said, lines, events, finder)
            yield Stretch(score, said.line, lines, hit, any(c.line <= lines[1] for c in closing))

    def _read(self, placed: list[tuple[str, Place]], events: Events) -> list[_Said]:
        turns = self._view.state.sessions.turns
        return [
            _Said(turn_id, place, event, self._clues.get(turn_id))
            for turn_id, place in placed
            if isinstance(event := events.get(turns[turn_id].position), TurnSeen)
        ]

    def _window(self, said: _Said) -> tuple[int, int]:
        """From the turn on, as a fix follows its diagnosis, and then back, within the exchange."""
        places = [place for _, _, place in self._turns] or [said.place]
        is_deep = said.line - said.place.first_line > _MOST_LINES_BEFORE
        first = said.line if is_deep else said.place.first_line
        last = min(places[-1].last_line, first + _MOST_LINES - 1)
        starts = (p.first_line for p in places if last - p.first_line < _MOST_LINES)
        return min(first, next(starts, first)), last

    def _hit(self, said: _Said, lines: tuple[int, int], events: Events, finder: Finder) -> Hit:
        hit = turn_hit(self._view, said.turn_id, said.place, _quote(said, finder), lines)
        opening = self._read(
            [(key, place) for key, turn, place in self._turns[:1] if turn.by_person], events
        )
        if opening and opening[0].turn_id != said.turn_id:
            asked = " ".join(block.text for block in opening[0].event.blocks)
            hit.related = [f"Asked: {shorten(asked, 160)}"]
        # An agent says "fixed" either way. What the person said next tells more.
        for reply in self._read(self._reply, events) if said.is_account else ():
            replied = " ".join(block.text for block in reply.event.blocks)
            hit.related = [*hit.related, f"Then the user said: {shorten(replied, 160)}"]
        return hit


def _quote(said: _Said, finder: Finder) -> str:
    """With the phrase that it was found by."""
    quote = _best_words(said, finder)
    if not (said.clue and (phrase := said.clue.phrase)):
        return quote
    exact = Finder(phrase.text, [phrase])
    if exact.exactness(quote) > 1:
        return quote
    text = "\n".join(block.text for block in passage(said.event, said.clue.match.part))
    around = exact.excerpt(text, all_terms=False).snippet
    return around if said.clue.line is None else f"{around} … {quote}"


def _best_words(said: _Said, finder: Finder) -> str:
    if said.clue and said.clue.line is None:
        text = "\n".join(block.text for block in passage(said.event, said.clue.match.part))
        first = finder.excerpt(text, all_terms=False).first
    else:
        offset = said.clue.line or 0 if said.clue else said.prose[-1].offset
        block = next((b for b in reversed(said.prose) if b.offset <= offset), said.prose[0])
        text, first = block.text, max(offset - block.offset, 0)
    return shorten(text.split("\n", first)[-1].replace("**", ""), _QUOTE_CHARS)
