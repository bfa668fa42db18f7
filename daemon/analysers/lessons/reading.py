"""What each exchange and its sentences mean, as the classifiers judge it.

A sentence is judged alone: by its words, or by its embedding if it is not English. Those that may
matter are judged again in their place, and the exchange is judged by them.
"""

from collections.abc import Callable, Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from loregraph.daemon.analysers.lessons import clues
from loregraph.daemon.analysers.lessons.clues import Clues, Rated
from loregraph.daemon.analysers.lessons.exchanges import Exchange, Spoken
from loregraph.projections.learned.classifier import Chances, classifier
from loregraph.projections.learned.features import (
    foreign_features,
    sentence_groups,
    word_features,
)
from loregraph.projections.learned.language import is_foreign
from loregraph.projections.text.prose import Sentence

Speaker = Literal["asked", "told"]
SPEAKERS: tuple[Speaker, ...] = ("asked", "told")

Embed = Callable[[str], bytes]
"""The multilingual model."""

_MOST_JUDGED = {"asked": 8, "told": 10}
_LEAST_CHANCE = 0.05
_SHORT_BYTES = 80
_ERROR_IS_BACK = {"still": 1.0, "goes on": 1.0, "new": 0.0, "works": 0.0}
# Embedding is slow, so only so many are read at the start and at the end.
_FIRST_FOREIGN, _LAST_FOREIGN = 6, 12


class Reading(msgspec.Struct, frozen=True, eq=False):
    exchange: Exchange
    sentences: Rated
    """Those that may matter, in their order."""
    message: Chances
    """What the person's words alone are: a problem, a verdict or neither."""
    chances: Chances = {}

    def best(self, label: str) -> Spoken | None:
        rated = [one for one, chances in self.sentences.items() if label in chances]
        return max(rated, key=lambda one: self.sentences[one][label], default=None)

    def chance(self, spoken: Spoken | None, label: str) -> float:
        return self.sentences.get(spoken, {}).get(label, 0.0) if spoken else 0.0

    def verdict(self, label: str) -> float:
        """The words alone are too quick to see one, and their place too slow."""
        return (self.chances[label] + self.message[label]) / 2

    def highest(self, speaker: Speaker) -> Chances:
        is_told = speaker == "told"
        return clues.highest(p for one, p in self.sentences.items() if (one.step >= 0) == is_told)


def read(exchange: Exchange, before: Reading | None, embed: Embed | None = None) -> Reading:
    closing = " ".join(one.text for one in exchange.told[-3:])
    if embed and not (is_foreign(exchange.said.text) or is_foreign(closing)):
        embed = None
    sentences = {}
    for speaker in SPEAKERS:
        spoken = getattr(exchange, speaker)
        alone = {s: _alone(speaker, s.sentence, embed) for s in (ends(spoken) if embed else spoken)}
        for one, features in in_place(exchange, speaker, alone):
            sentences[one] = alone[one] | classifier(f"{speaker}_in_place").chances(features)
        if speaker == "asked" and exchange.is_document and alone:
            # A plan or a review was written as an agent writes, and may alone tell the cause.
            causes = {one: _alone("told", one.sentence, embed).get("cause", 0.0) for one in alone}
            best = max(causes, key=causes.__getitem__)
            sentences.setdefault(best, dict.fromkeys(alone[best], 0.0))["cause"] = causes[best]
    reading = Reading(exchange, sentences, _alone("message", exchange.opening, embed))
    return judged(reading, before, classifier("exchange").chances(exchange_clues(reading, before)))


def judged(reading: Reading, before: Reading | None, chances: Chances) -> Reading:
    """An error that is pasted again needs no guess."""
    is_back = before is not None and before.exchange.signatures & reading.exchange.signatures
    return replace(reading, chances=chances | _ERROR_IS_BACK if is_back else chances)


def _alone(name: str, sentence: Sentence, embed: Embed | None) -> Chances:
    if embed is None:
        return classifier(name).chances_of(sentence_groups(sentence))
    return classifier(f"foreign_{name}").chances(foreign_features(sentence), embed(sentence.text))


def ends(spoken: list[Spoken]) -> list[Spoken]:
    return list(dict.fromkeys(spoken[:_FIRST_FOREIGN] + spoken[-_LAST_FOREIGN:]))


def in_place(exchange: Exchange, speaker: Speaker, alone: Rated) -> Iterator[tuple[Spoken, Clues]]:
    """Those that may matter."""
    among, promise = list(alone), {one: max(chances.values()) for one, chances in alone.items()}
    likeliest = sorted(among, key=promise.__getitem__, reverse=True)[: _MOST_JUDGED[speaker]]
    chosen = {*likeliest[:2], *(one for one in likeliest if promise[one] >= _LEAST_CHANCE)}
    rivals = {one: alone[one] for one in among if one in chosen}
    best = clues.as_odds("best", clues.highest(rivals.values()))
    for one in rivals:
        beside = clues.of_neighbours(one, among, alone) | best | clues.of_rivals(one, rivals)
        yield one, clues.of_place(exchange, one, among) | beside


def exchange_clues(reading: Reading, before: Reading | None) -> Clues:
    found = clues.of_exchange(reading.exchange, before.exchange if before else None)
    found |= clues.as_odds("message", reading.message)
    if len(reading.exchange.said.text.encode()) <= _SHORT_BYTES:
        found |= {f"short message:{name}": 3 * p for name, p in reading.message.items()}
    found |= {f"message before:{n}": 2 * p for n, p in before.message.items()} if before else {}
    # How the agent takes a message says much of it, and a verdict often follows a pasted log.
    for name, spoken in (
        ("answer", reading.exchange.told[:2]),
        ("end", reading.exchange.asked[-1:]),
    ):
        found |= word_features(" ".join(one.text for one in spoken), name)
    for speaker in SPEAKERS:
        found |= clues.as_odds(speaker, reading.highest(speaker))
        if before:
            found |= {f"{speaker} before:{n}": 2 * p for n, p in before.highest(speaker).items()}
    told = [chances for one, chances in reading.sentences.items() if one.step >= 0]
    for label in ("cause", "fix", "keep"):
        found[f"all:{label}"] = min(sum(chances[label] for chances in told), 4) / 2
    return found
