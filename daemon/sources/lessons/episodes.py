"""Groups a chat's exchanges into episodes: a problem, and the attempts at it."""

from collections.abc import Iterable, Iterator

import msgspec

from loregraph.daemon.sources.lessons import prose
from loregraph.daemon.sources.lessons.messages import Message, read_message
from loregraph.daemon.sources.lessons.steps import Edited, Said, Step

_MOST_EXCHANGES = 10
_MOST_WITHOUT_EDIT = 4


class Exchange(msgspec.Struct):
    """What a person sent, and all that the agent did about it."""

    said: Said
    message: Message
    steps: list[Step] = []

    @property
    def has_edits(self) -> bool:
        return any(isinstance(step, Edited) for step in self.steps)

    @property
    def topic(self) -> set[str]:
        return prose.topic(" ".join((*self.message.words, *self.message.errors)))


class Episode(msgspec.Struct):
    exchanges: list[Exchange]
    following: Exchange | None = None
    """Only its message has a bearing on this episode."""


def episodes_of(steps: Iterable[Step]) -> Iterator[Episode]:
    """Every exchange is in one episode. Where one begins, nothing before it matters."""
    current: list[Exchange] = []
    for step in steps:
        if isinstance(step, Said) and step.by_person:
            exchange = Exchange(step, read_message(step.text))
            if current and not _goes_on(current, exchange):
                yield Episode(current, exchange)
                current = []
            current.append(exchange)
        elif current:
            current[-1].steps.append(step)
    if current:
        yield Episode(current)


def recurs(earlier: Iterable[Exchange], message: Message) -> bool:
    """Whether a message says that the problem is still there."""
    if message.verdict:
        return message.verdict == "fails"
    return any(exchange.message.signatures & message.signatures for exchange in earlier)


def _goes_on(current: list[Exchange], new: Exchange) -> bool:
    first, message = current[0], new.message
    if not first.message.strength or len(current) >= _MOST_EXCHANGES or message.verdict == "works":
        return False
    if first.message.strength == 1 and message.errors and not first.has_edits:
        return False
    if recurs(current, message) or message.verdict == "abandoned":
        return all(exchange.message.verdict != "abandoned" for exchange in current)
    untried = next((n for n, e in enumerate(reversed(current)) if e.has_edits), len(current))
    was_cut_short = not current[-1].steps or not isinstance(current[-1].steps[-1], Said)
    if (not untried and not was_cut_short) or untried >= _MOST_WITHOUT_EDIT:
        return False
    if message.goes_ahead:
        return True
    if message.errors and first.message.errors:
        return False
    answer = " ".join(step.text for step in current[-1].steps[-2:] if isinstance(step, Said))
    topic = new.topic
    shared = topic & (first.topic | prose.topic(answer))
    if was_cut_short:
        return bool(message.words) and (bool(shared) or len(topic) < 8 or bool(message.errors))
    return len(shared) >= max(2, len(topic) / 2)
