"""What an instruction is for and against, and where. It reads English grammar, and no more.

So it tells that "use A, not B" overturns "use B". That A and B exclude each other by their nature,
it knows only of the few choices in `_RIVALS`.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from loregraph.projections.text.sentences import split_sentences
from loregraph.projections.text.words import stem, word_list

Words = frozenset[str]

_MOST_CHARS = 400
_MOST_SENTENCES = 3
_PHRASES = {
    "instead of": "instead-of",
    "rather than": "instead-of",
    "in place of": "instead-of",
    "in favor of": "in-favour",
    "in favour of": "in-favour",
    "no longer": "never",
    "do not": "not",
    "from now on": "now",
    "going forward": "now",
    "go with": "use",
    "stick with": "use",
    "so that": "because",
}
_AGAINST = word_list("not dont never no avoid stop drop instead-of shouldnt mustnt")
_CHOOSING = word_list("use uses using used prefer in-favour")
_MOVING = word_list("switch switched migrate migrated move moved")
_REPLACING = word_list("replace replaced")
_TOWARDS = word_list("to with by")
_PLACES = word_list("for in on at as inside within to from during")
_LIMITS = word_list("if unless until without except before after only but when where while")
_REASONS = word_list("because since so otherwise")
_EVERYWHERE = word_list("always never everywhere anywhere ever throughout")
_FILLERS = word_list(
    """a an the our my your all any we you i lets let please should must will shall be is are do
    with just now again anymore instead actually ok okay also and back want"""
)


def _stems(words: str) -> Words:
    return frozenset(map(stem, words.split()))


_RIVALS = [
    (_stems(topic), [_stems(choice.replace("/", " ")) for choice in choices.split()])
    for topic, choices in {
        "spelling english spell write": "british/uk american/us",
        "indent indentation": "tabs spaces",
        "quotes strings": "single double",
        "case names naming": "camelcase snake_case kebab-case pascalcase",
        "package manager": "npm pnpm yarn bun",
        "python package manager": "pip poetry uv pipenv",
        "test runner": "jest vitest mocha",
        "database": "postgres/postgresql mysql sqlite mongodb redis",
    }.items()
]


class Stance(NamedTuple):
    chosen: Words
    rejected: Words
    scope: Words
    """Where or when it holds."""
    is_general: bool
    """It says that it holds everywhere."""
    is_choice: bool
    """It names a thing to use, and not something to do."""
    is_change: bool
    """It says that it replaces whatever was there."""

    @property
    def cues(self) -> set[str]:
        """Whatever overturns it has one of these words."""
        words = self.chosen | self.rejected | self.scope
        rivals = (c for _, choices in _RIVALS if any(c & words for c in choices) for c in choices)
        return {word[:5] for word in words.union(*rivals)}

    def overturns(self, old: "Stance") -> bool:
        if not self._covers(old):
            return False
        if self.rejected and self.rejected == old.chosen:
            return True
        if self.chosen and self.chosen == old.rejected:
            return True
        is_replaced = self.is_change and old.is_choice and self.scope and not self.rejected
        if is_replaced and self.chosen and old.chosen and self.chosen.isdisjoint(old.chosen):
            return True
        return self._rivals(old)

    def _covers(self, old: "Stance") -> bool:
        """What holds elsewhere, or only in a part, is an exception and overturns nothing."""
        if self.scope:
            return self.scope <= old.scope and self.scope & _LIMITS == old.scope & _LIMITS
        return not old.scope or (self.is_general and old.scope.isdisjoint(_LIMITS))

    def _rivals(self, old: "Stance") -> bool:
        for topic, choices in _RIVALS:
            ours, theirs = ([c for c in choices if c & one.chosen] for one in (self, old))
            if len(ours) == len(theirs) == 1 and ours != theirs:
                return self.chosen - ours[0] - topic == old.chosen - theirs[0] - topic
        return False


@functools.lru_cache(20_000)
def stances_in(text: str) -> tuple[Stance, ...]:
    sentences = split_sentences(text[:_MOST_CHARS])[:_MOST_SENTENCES]
    found = (_stance(list(_words(one))) for one in sentences if not one.endswith("?"))
    return tuple(stance for stance in found if stance.chosen or stance.rejected)


def _words(sentence: str) -> Iterator[str]:
    words = sentence.lower().replace(", as ", " because ").split()
    text = " ".join(word.strip('`*"“”()[].,;:!') for word in words)
    text = f" {text} ".replace("’", "").replace("'", "")
    for phrase, word in _PHRASES.items():
        text = text.replace(f" {phrase} ", f" {word} ")
    for word in text.split():
        if word in _REASONS:
            return
        yield word


def _stance(words: list[str]) -> Stance:
    """Small words say which part the words after them belong to."""
    chosen, rejected, scope = set[str](), set[str](), set[str]()
    part, is_moving, is_replacing = chosen, False, False
    for word in words:
        is_first = not (chosen or rejected or scope)
        awaits_choice = (is_moving or is_replacing) and not chosen
        leaving = "from" if is_moving else "over" if "prefer" in words else None
        if word in _MOVING and is_first:
            part, is_moving = scope, True
        elif word in _REPLACING and is_first:
            part, is_replacing = rejected, True
        elif word in _AGAINST or word == leaving:
            part = rejected
        elif (awaits_choice and word in _TOWARDS) or (rejected and word in _CHOOSING):
            part = chosen
        elif word in _PLACES or word in _LIMITS:
            part = scope
            scope |= {word} & _LIMITS
        elif word not in _FILLERS | _CHOOSING | _EVERYWHERE:
            part.add(stem(word))
    return Stance(
        frozenset(chosen),
        frozenset(rejected),
        frozenset(scope),
        is_general=is_replacing or not _EVERYWHERE.isdisjoint(words),
        is_choice=is_moving or not _CHOOSING.isdisjoint(words),
        is_change=is_moving or "instead" in words,
    )
