"""Groups a chat's exchanges into episodes: a problem, and the attempts at it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from loregraph.daemon.sources.lessons import prose
from loregraph.daemon.sources.lessons.messages import Message, read_message
from loregraph.daemon.sources.lessons.steps import Edited, Said, Step
from loregraph.daemon.sources.lessons.telling import admits_fault, names_cause
from loregraph.projections.lessons.signatures import signature

_SHORT_REPLY_CHARS = 300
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
    def is_problem(self) -> bool:
        """People word problems in endless ways, but an agent that names a cause has met one."""
        if self.message.strength or not self.message.words:
            return bool(self.message.strength)
        before_edit = itertools.takewhile(lambda step: not isinstance(step, Edited), self.steps)
        return names_cause(step for step in before_edit if isinstance(step, Said))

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


def recurs(earlier: Sequence[Exchange], message: Message) -> bool:
    """Whether a message says that the problem is still there."""
    if message.verdict:
        return message.verdict == "fails"
    return any(
        signature(line) in message.signatures for e in earlier for line in e.message.errors[:1]
    )


def _goes_on(current: list[Exchange], new: Exchange) -> bool:
    first, last, message = current[0], current[-1], new.message
    if len(current) >= _MOST_EXCHANGES or message.verdict == "works" or not first.is_problem:
        return False
    if any(exchange.message.verdict == "abandoned" for exchange in current[1:]):
        return False
    answer = [step for step in last.steps if isinstance(step, Said)]
    was_cut_short = not last.steps or not isinstance(last.steps[-1], Said)
    # A passing doubt must not swallow the real report that follows it.
    is_doubt = first.message.strength < 2 and len(current) == 1 and not first.has_edits
    if is_doubt and (message.strength or not (was_cut_short or admits_fault(answer))):
        return False
    if recurs(current, message) or message.verdict == "abandoned":
        return True
    untried = next((n for n, e in enumerate(reversed(current)) if e.has_edits), len(current))
    if (not untried and not was_cut_short) or untried >= _MOST_WITHOUT_EDIT:
        return False
    if message.errors and first.message.errors:
        return False
    # Who interrupts is mostly steering the work under way.
    is_steering = was_cut_short and len(new.said.text) < _SHORT_REPLY_CHARS and message.strength < 2
    if message.goes_ahead or is_steering or (was_cut_short and untried == len(current)):
        return True
    if message.errors or not first.message.strength:
        return False
    topic = new.topic
    shared = topic & (first.topic | prose.topic(" ".join(said.text for said in answer[-2:])))
    is_short = len(new.said.text) < _SHORT_REPLY_CHARS
    return is_short if len(topic) < 3 else len(shared) >= len(topic) * (0.4 if is_short else 0.6)
