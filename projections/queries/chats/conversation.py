"""What was said around an edit: the person's request, and the agent's reason."""

import math
from collections import Counter
from collections.abc import Iterator

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.support.spelling import words_in
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.chats.edits import bare, file_name
from loregraph.projections.chats.rows import Place, Turn
from loregraph.projections.learned.roles import roles_of
from loregraph.projections.search.terms import index_text
from loregraph.projections.text.fences import unfenced
from loregraph.projections.text.prose import Sentence
from loregraph.projections.text.requests import NOT_TYPED, as_typed
from loregraph.projections.view import View

FEWEST_REQUEST_CHARS = 25
_MOST_REQUESTS_BACK = 3
_MOST_TURNS_AROUND = 40
_MOST_READINGS = 30
_MOST_TURN_CHARS = 50_000
_FEWEST_REASON_WORDS = 4
_MAY_EXPLAIN = 0.1


class Paragraph(msgspec.Struct, frozen=True):
    turn_id: str
    index: int
    offset: int
    """In lines, from its turn's first."""
    text: str
    words: frozenset[str]


def words_of(text: str) -> frozenset[str]:
    """A name counts whole and by its parts."""
    return frozenset(w.removesuffix("s") for w in words_in(index_text(text).lower(), 3))


class Conversations:
    """Reads each turn once for one answer."""

    def __init__(self, view: View, log: LogReader) -> None:
        self._view, self._log = view, log
        self._sessions = view.state.sessions
        self._read: dict[tuple[str, int], list[Paragraph]] = {}

    def event(self, turn_id: str) -> TurnSeen:
        event = self._log.event_at(self._sessions.turns[turn_id].position)
        assert isinstance(event, TurnSeen)
        return event

    def place(self, turn_id: str, transcript: str, index: int) -> Place:
        places = self._sessions.turns[turn_id].places
        return next(p for p in reversed(places) if (p.transcript, p.index) == (transcript, index))

    def request(self, edit: Place) -> tuple[str, Place, str] | None:
        """The last thing that the person asked, or one before it if that was only a "yes"."""
        asked = []
        for index in range(edit.index - 1, -1, -1):
            turn_id, turn = self._turn(edit, index)
            if turn and self._is_typed(edit, index):
                asked.append((turn_id, index))
                if turn.chars >= FEWEST_REQUEST_CHARS or len(asked) == _MOST_REQUESTS_BACK:
                    break
        if not asked:
            return None
        texts = [self.event(t).text for t, _ in asked]
        *replies, request = map(as_typed, texts)
        text = " … ".join([request, *(reply for reply in reversed(replies) if " " in reply)])
        return asked[-1][0], self.place(asked[-1][0], edit.transcript, asked[-1][1]), text

    def reasons(
        self, edits: list[Place], own: frozenset[str], around: frozenset[str]
    ) -> list[tuple[float, Paragraph | None]]:
        """For each edit, the paragraph near it that says most of the code's words, and how well.

        `own` are the words of the lines themselves, and `around` those of their neighbours.
        """
        nearby = [self._near(edit) for edit in edits]
        paragraphs = {paragraph for near in nearby for paragraph, _ in near}
        about = own | around
        counts = Counter(word for paragraph in paragraphs for word in paragraph.words & about)
        weights = {
            word: math.log(1 + len(paragraphs) / count) * (1.0 if word in own else 0.3)
            for word, count in counts.items()
        }
        worth = {
            p: (0.5 + math.fsum(weights[word] for word in p.words & about))
            * (1.3 if _explains(p.text) else 1.0)
            / math.log(20 + len(p.words))
            for p in paragraphs
        }
        rated = ([(worth[one] * nearness, one) for one, nearness in near] for near in nearby)
        return [max(each, key=lambda pair: pair[0], default=(0.0, None)) for each in rated]

    def first_reading(self, last: Place, name: str, lines: set[str]) -> int:
        """The turn, up to `last`, by which the chat had read all these lines in that file."""
        turns = ((index, *self._turn(last, index)) for index in range(last.index))
        readings = [
            (index, turn_id)
            for index, turn_id, turn in turns
            if turn and not turn.written and name in map(file_name, turn.read)
        ]
        unseen = lines
        for index, turn_id in readings[:_MOST_READINGS] if lines else ():
            shown = bare("".join(b.text for b in self.event(turn_id).blocks if b.kind == "output"))
            if not (unseen := {line for line in unseen if line not in shown}):
                return index
        return last.index

    def _is_typed(self, edit: Place, index: int) -> bool:
        """An agent's program also speaks as the person, as when it spells out a slash command."""
        turn = self._turn(edit, index)[1]
        if turn is None or not turn.by_person or turn.opening.startswith(NOT_TYPED):
            return False
        before, after = self._turn(edit, index - 1)[1], self._turn(edit, index + 1)[1]
        is_spelled_out = before is not None and before.opening.startswith("<command-message>")
        is_setting = after is not None and after.opening.startswith("<local-command-std")
        return not (is_spelled_out or is_setting)

    def _near(self, edit: Place) -> list[tuple[Paragraph, float]]:
        """From the proposal that the person answered to the report. Other edits set them apart."""
        found = [(paragraph, 1.0) for paragraph in self._said(edit, edit.index)]
        for step, nearness, requests_left in ((-1, 1.0, 1), (+1, 0.7, 0)):
            for distance in range(1, _MOST_TURNS_AROUND):
                turn = self._turn(edit, index := edit.index + step * distance)[1]
                requests_left -= self._is_typed(edit, index)
                if turn is None or requests_left < 0:
                    break
                nearness *= 0.85 if turn.written else 0.99
                found += [(paragraph, nearness) for paragraph in self._said(edit, index)]
        return found

    def _said(self, edit: Place, index: int) -> list[Paragraph]:
        turn_id, turn = self._turn(edit, index)
        if turn is None or turn.role != "agent":
            return []
        if turn.chars > _MOST_TURN_CHARS and index != edit.index:
            return []
        if (turn_id, index) not in self._read:
            self._read[turn_id, index] = [
                Paragraph(turn_id, index, block.offset + offset, text, words_of(text))
                for block in self.event(turn_id).blocks
                if block.kind in ("prose", "thinking")
                for offset, text in _paragraphs(block.text)
            ]
        return self._read[turn_id, index]

    def _turn(self, edit: Place, index: int) -> tuple[str, Turn | None]:
        """None unless the view has it."""
        turns = self._sessions.transcripts[edit.transcript].turns
        if 0 <= index < len(turns) and (self._view.is_now or self._view.places(turns[index])):
            return turns[index], self._sessions.turns[turns[index]]
        return "", None


def _explains(text: str) -> bool:
    chances = roles_of(Sentence(0, text))
    return max(chances["cause"], chances["reason"]) >= _MAY_EXPLAIN


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Each line of prose, without code, tables and headings."""
    for offset, line in unfenced(text, most_chars=None):
        plain = line.strip().removeprefix("- ").replace("**", "")
        is_long = plain.count(" ") + 1 >= _FEWEST_REASON_WORDS or not plain.isascii()
        if is_long and not line.lstrip().startswith(("|", "#", "<")):
            yield offset, plain
