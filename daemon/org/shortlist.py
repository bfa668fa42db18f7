"""Of many repositories, those worth a whole `recall`: it costs twenty times a look at the index."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Annotated

import msgspec
from msgspec import Meta

from loregraph.events.requests.base import several
from loregraph.events.requests.search import Recall
from loregraph.events.support.errors import bad_request
from loregraph.events.wire import frames
from loregraph.projections.queries.recall.question import MOST_ALSO, Question, phrasings_of
from loregraph.projections.search.terms import Term

SOUNDING = "sounding"
"""The op that asks for a `Promise`. Its arguments are a `Sounding`."""
_ALWAYS_READ = 8
_FEWEST = 3
_FOR_EACH_RESULT = 0.3


_Terms = Annotated[
    list[Annotated[list[str], Meta(min_length=1, max_length=8)]], Meta(max_length=32)
]


class Phrasing(msgspec.Struct, frozen=True):
    """A question as the asker has read it, which spares each repository that work."""

    gist: str
    embedding: bytes
    terms: _Terms
    phrases: _Terms
    signatures: Annotated[tuple[str, ...], Meta(max_length=200)]
    errors: list[str]

    def question(self) -> Question:
        terms, phrases = (list(map(Term.of, some)) for some in (self.terms, self.phrases))
        return Question(self.gist, terms, self.signatures, self.errors, [], phrases)


class Sounding(msgspec.Struct, frozen=True):
    phrasings: Annotated[list[Phrasing], Meta(min_length=1, max_length=1 + MOST_ALSO)]

    @classmethod
    def of(cls, request: Recall, signed: Callable[[str], bytes]) -> "Sounding":
        return cls(
            [
                Phrasing(
                    one.gist,
                    signed(one.gist) if number else request.embedding,
                    [term.spellings for term in one.terms],
                    [term.spellings for term in one.phrases],
                    one.signatures,
                    one.errors,
                )
                for number, one in enumerate(phrasings_of(request))
            ]
        )

    @classmethod
    def sent_in(cls, envelope: frames.Envelope) -> "Sounding":
        try:
            return msgspec.convert(envelope.args, cls)
        except msgspec.ValidationError as error:
            raise bad_request(f"Not a sounding: {error}.") from error

    def frame(self) -> bytes:
        arguments = msgspec.to_builtins(self)
        return msgspec.json.encode(frames.Envelope(frames.WIRE_VERSION, SOUNDING, arguments))


class Promise(msgspec.Struct, frozen=True):
    """How near a repository's best match comes."""

    is_exact: bool
    """It has met that very error, or holds those very words."""
    by_words: float
    by_meaning: float
    model: str
    """Cosines of different models cannot be compared."""


def is_worth_sounding(request: Recall, repositories: int) -> bool:
    is_narrowed = request.branch or several(request.file) or request.since or request.as_of
    return not is_narrowed and repositories > max(_ALWAYS_READ, 2 * _room(request.limit))


def shortlist(promises: Mapping[str, Promise], limit: int) -> list[str]:
    """The exact ones, and in turns the nearest by meaning and by words."""
    by_meaning = sorted(promises, key=lambda name: -promises[name].by_meaning)
    models = dict.fromkeys(promises[name].model for name in by_meaning)
    orders = [[name for name in by_meaning if promises[name].model == one] for one in models]
    orders.append(sorted(promises, key=lambda name: -promises[name].by_words))
    in_turns = [*dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*orders))))]
    exact = [name for name in in_turns if promises[name].is_exact][:limit]
    return [*dict.fromkeys([*exact, *in_turns])][: max(_room(limit), len(exact))]


def _room(limit: int) -> int:
    return max(_FEWEST, math.ceil(_FOR_EACH_RESULT * limit))
