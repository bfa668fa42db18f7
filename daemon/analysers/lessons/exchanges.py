"""A chat as exchanges: what a person sent, and all that the agent said and did about it."""

import functools
import itertools
from collections.abc import Iterable

import msgspec

from loregraph.daemon.analysers.lessons.steps import Consulted, FileEdit, Said, Step, Where
from loregraph.events.support.wording import flat
from loregraph.events.types.lessons import Cited
from loregraph.projections.text.diffs import diff_lines
from loregraph.projections.text.error_signatures import MARKED, ranked_errors, signatures_of
from loregraph.projections.text.prose import Sentence, sentences_in
from loregraph.projections.text.words import topic_of

_MOST_SENTENCES = 150
_TOPIC_SENTENCES = 12
_OPENING_SENTENCES = 3
_OPENING_CHARS = 300
_MOST_ERRORS = 3


class Spoken(msgspec.Struct, dict=True, eq=False):
    """A sentence in its place. It equals only itself."""

    sentence: Sentence
    said: Said
    step: int
    """Which of its exchange's steps it is in; -1 for the person's message."""

    @property
    def text(self) -> str:
        return self.sentence.text

    @property
    def where(self) -> Where:
        return self.said.where

    @property
    def cited(self) -> Cited:
        """Its own line."""
        block = self.where.cited
        return Cited(block.turn, line := block.first + self.sentence.line, line)

    @functools.cached_property
    def topic(self) -> set[str]:
        return topic_of(self.text)


class Exchange(msgspec.Struct, dict=True, eq=False):
    said: Said
    steps: list[Step] = []

    @functools.cached_property
    def asked(self) -> list[Spoken]:
        """The person's sentences."""
        return _spoken(self.said, -1)

    @functools.cached_property
    def told(self) -> list[Spoken]:
        """The agent's."""
        said = ((n, step) for n, step in enumerate(self.steps) if isinstance(step, Said))
        return [spoken for number, step in said for spoken in _spoken(step, number)]

    @functools.cached_property
    def opening(self) -> Sentence:
        """The start of the message, which tells what kind it is."""
        words = " ".join(one.text for one in self.asked[:_OPENING_SENTENCES])
        return Sentence(0, words or flat(self.said.text[:_OPENING_CHARS]))

    @functools.cached_property
    def edits(self) -> list[FileEdit]:
        return [step for step in self.steps if isinstance(step, FileEdit)]

    @functools.cached_property
    def written(self) -> tuple[str, ...]:
        """Each edited path once."""
        return tuple(dict.fromkeys(path for edit in self.edits for path in edit.paths))

    @property
    def only_repeats_us(self) -> bool:
        """An agent that asked loregraph and changed nothing has only retold what is known."""
        return not self.edits and any(isinstance(step, Consulted) for step in self.steps)

    @functools.cached_property
    def is_document(self) -> bool:
        """The message has headings, as a pasted plan, review or template does."""
        return sum(one.sentence.form == "heading" for one in self.asked) > 1

    def is_own_word(self, spoken: Spoken) -> bool:
        """Whoever sent it says it: it is no heading, quotation, code or line of a diff."""
        is_pasted = spoken.step < 0 and spoken.sentence.line in self._diff_lines
        return spoken.sentence.form in ("text", "item") and not is_pasted

    @functools.cached_property
    def _diff_lines(self) -> set[int]:
        return diff_lines(self.said.text)

    @functools.cached_property
    def errors(self) -> tuple[str, ...]:
        """The most telling that the person pasted."""
        rated = ranked_errors(self.said.text)
        return tuple(line for rating, line in rated if rating >= MARKED)[:_MOST_ERRORS]

    @functools.cached_property
    def signatures(self) -> frozenset[str]:
        return frozenset(signatures_of(self.errors))

    @functools.cached_property
    def topic(self) -> set[str]:
        return topic_of(" ".join(one.text for one in self.asked[:_TOPIC_SENTENCES]))

    @functools.cached_property
    def answer_topic(self) -> set[str]:
        return topic_of(" ".join(one.text for one in self.told[-_TOPIC_SENTENCES:]))


def exchanges_of(steps: Iterable[Step]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for step in steps:
        if isinstance(step, Said) and step.by_person:
            exchanges.append(Exchange(step))
        elif exchanges:
            exchanges[-1].steps.append(step)
    return exchanges


def _spoken(said: Said, step: int) -> list[Spoken]:
    sentences = itertools.islice(sentences_in(said.text), _MOST_SENTENCES)
    return [Spoken(sentence, said, step) for sentence in sentences]
