"""Groups a chat's exchanges into episodes: a problem, and the attempts at it."""

import functools
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from loregraph.daemon.analysers.lessons.explanations import (
    claims_change,
    diagnoses,
    is_brief,
    tells_repair,
)
from loregraph.daemon.analysers.lessons.messages import (
    UserMessage,
    is_plain_no,
    is_question,
    persists,
    read_message,
)
from loregraph.daemon.analysers.lessons.steps import (
    Ran,
    Said,
    Step,
    around_edit,
    edits_in,
    topic_in,
    words_in,
)
from loregraph.projections.text.error_signatures import signature
from loregraph.projections.text.words import topic_of

_SHORT_REPLY_CHARS = 300
_MOST_EXCHANGES = 10
_MOST_WITHOUT_EDIT = 4
_SUBJECT_WORDS = 3
_DISMAY = topic_of(
    "hmm hmmm nope yup nothing work working help fail failed failing broken wrong error issue"
    " problem getting seeing happening change tried restarted crashes crashed unfortunately"
)
LOOK_AHEAD = 2
"""How many of the messages after an episode bear on it."""


class StudiedExchange(msgspec.Struct, dict=True):
    """What a person sent, and all that the agent did about it."""

    said: Said
    message: UserMessage
    steps: list[Step] = []

    @functools.cached_property
    def words(self) -> list[Said]:
        return words_in(self.steps)

    @functools.cached_property
    def has_change(self) -> bool:
        """Some transcripts leave the tool calls out, so that only the agent's word tells of it."""
        has_runs = any(isinstance(step, Ran) for step in self.steps)
        return bool(edits_in(self.steps)) or (not has_runs and claims_change(self.words[-1:]))

    @functools.cached_property
    def is_diagnosed(self) -> bool:
        """Between its edits, an agent explains its own slips, so those words are left out."""
        has_failure = any(isinstance(step, Ran) and step.run.errors for step in self.steps)
        if has_failure and self.message.opens_with_request:
            return False
        return diagnoses(around_edit(self.steps)[0] + self.words[-1:])

    @functools.cached_property
    def is_repair(self) -> bool:
        """The agent changed something, and closes by calling that a fix."""
        return self.has_change and tells_repair(self.words[-1:])

    @functools.cached_property
    def is_problem(self) -> bool:
        """People word problems in endless ways, but an agent that names a cause has met one."""
        is_met = not self.message.is_agenda and (self.is_diagnosed or self.is_repair)
        return bool(self.message.strength) or is_met

    @functools.cached_property
    def topic(self) -> set[str]:
        return topic_of(" ".join((*self.message.words, *self.message.errors)))


class Episode(msgspec.Struct):
    exchanges: list[StudiedExchange]
    following: list[StudiedExchange]
    """Of the last of a full `LOOK_AHEAD`, only the message has a bearing on this episode."""


def exchanges_of(steps: Iterable[Step]) -> list[StudiedExchange]:
    exchanges: list[StudiedExchange] = []
    for step in steps:
        if isinstance(step, Said) and step.by_person:
            exchanges.append(StudiedExchange(step, read_message(step.text)))
        elif exchanges:
            exchanges[-1].steps.append(step)
    return exchanges


def steps_in(exchanges: Iterable[StudiedExchange]) -> list[Step]:
    return [step for exchange in exchanges for step in exchange.steps]


def episodes_of(exchanges: list[StudiedExchange]) -> Iterator[Episode]:
    """Every exchange is in one episode. Where one begins, nothing before it matters."""
    start = 0
    for end in range(1, len(exchanges) + 1):
        if end == len(exchanges) or not _goes_on(exchanges[start:end], exchanges[end]):
            yield Episode(exchanges[start:end], exchanges[end : end + LOOK_AHEAD])
            start = end


def recurs(earlier: Sequence[StudiedExchange], message: UserMessage) -> bool:
    """Whether a message says that the problem is still there."""
    if message.verdict:
        return message.verdict == "fails" and _is_about(earlier, message.verdict_words)
    return any(
        signature(line) in message.signatures for e in earlier for line in e.message.errors[:1]
    )


def _is_about(earlier: Sequence[StudiedExchange], complaint: str) -> bool:
    """A complaint that names a subject of its own says nothing of the fix before it."""
    subject = topic_of(complaint) - _DISMAY
    if len(subject) < _SUBJECT_WORDS or is_plain_no(complaint):
        return True
    known = topic_in(earlier[-1].words[-1:]).union(*(exchange.topic for exchange in earlier))
    return 2 * len(subject & known) >= len(subject)


def _goes_on(current: list[StudiedExchange], new: StudiedExchange) -> bool:
    first, last, message = current[0], current[-1], new.message
    if len(current) >= _MOST_EXCHANGES or message.verdict == "works":
        return False
    if not first.is_problem:
        # "Still failing" shows that what came before was a problem, however it was put.
        is_wish = first.message.is_agenda or first.message.opens_with_request
        is_sure = persists(message) or is_brief(first.words) or len(current) > 1
        return is_sure and not is_wish and recurs(current, message)
    if any(exchange.message.verdict == "abandoned" for exchange in current[1:]):
        return False
    if recurs(current, message) or message.verdict == "abandoned":
        # A mere question cannot "still" be there.
        if first.message.strength < 2 and not any(e.has_change or e.is_diagnosed for e in current):
            return is_brief(last.words) and bool(last.words)
        # A doubt that the agent saw no fault in is not what it goes on to diagnose.
        is_unexplained = first.message.strength < 2 and not any(e.is_diagnosed for e in current)
        if is_unexplained and new.is_diagnosed and is_question(first.said.text):
            return False
        return not is_another_problem(current, new)
    was_cut_short = not last.steps or not isinstance(last.steps[-1], Said)
    untried = next((n for n, e in enumerate(reversed(current)) if e.has_change), len(current))
    if (not untried and not was_cut_short) or untried >= _MOST_WITHOUT_EDIT:
        return False
    # A passing doubt must not swallow the real report that follows it.
    if message.strength >= 2 and first.message.strength < 2:
        return False
    if message.errors and first.message.errors:
        return False
    # Who interrupts is mostly steering the work under way.
    is_short = len(new.said.text) < _SHORT_REPLY_CHARS
    is_steering = was_cut_short and is_short and message.strength < 2
    if message.goes_ahead or is_steering or (was_cut_short and untried == len(current)):
        return True
    if message.errors:
        return False
    topic = new.topic
    shared = topic & (first.topic | topic_in(last.words[-2:]))
    return is_short if len(topic) < 3 else len(shared) >= len(topic) * (0.4 if is_short else 0.55)


def is_another_problem(current: list[StudiedExchange], new: StudiedExchange) -> bool:
    """It is said to fail still, but with an error that has nothing in common with the first."""
    old, now = (topic_of(" ".join(e.message.errors)) for e in (current[0], new))
    return bool(old and now) and len(old & now) <= 1 < min(len(old), len(now))
