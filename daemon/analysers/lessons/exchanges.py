"""A chat as exchanges: what a person sent, and all that the agent said and did about it."""

import functools
import itertools
from collections.abc import Iterable

import msgspec

from loregraph.daemon.analysers.lessons.steps import Said, Step, Where
from loregraph.projections.text.prose import Sentence, sentences_in

_MOST_SENTENCES = 150


class Spoken(msgspec.Struct, frozen=True, eq=False):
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
