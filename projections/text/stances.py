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
    "any more": "now",
    "decided to": "now",
    "going to": "now",
    "want to": "now",
    "from now on": "now",
    "going forward": "now",
    "go with": "use",
    "stick with": "use",
    "so that": "because",
}
_AGAINST = word_list("not dont never no avoid stop drop instead-of shouldnt mustnt")
_CHOOSING = word_list("use uses using used prefer in-favour")
_INSTEAD = word_list("instead instead-of")
_REHOUSING = word_list("move moved")
_MOVING = word_list("switch switched migrate migrated") | _REHOUSING
_REPLACING = word_list("replace replaced")
_TOWARDS = word_list("to with by")
_PLACES = word_list("for in on at as inside within to from during")
_LIMITS = word_list("if unless until without except before after only but when where while")
_REASONS = word_list("because since so otherwise")
_EVERYWHERE = word_list("always never everywhere anywhere ever throughout")
_FILLERS = word_list(
    """a an the our my your all any we you i lets let please should must will shall be is are do
    with just now again anymore instead actually ok okay also and back"""
)


def stem_of(word: str) -> str:
    """Also the same for "run" and "running"."""
    return short[:-1] if (short := stem(word))[-2:] == short[-1:] * 2 and short[2:] else short


def _stems(words: str) -> Words:
    return frozenset(map(stem_of, words.split()))


# Each with the words for its topic. With none, they are rivals only for one named purpose.
_RIVALS = [
    (_stems(topic), [_stems(choice.replace("/", " ")) for choice in choices.split()])
    for topic, choices in {
        "spelling english spell write": "british/uk american/us",
        "indent indentation 2 4 two four": "tabs spaces",
        "quotes strings": "single double",
        "case names naming": "camelcase snake_case kebab-case pascalcase",
        "package manager": "npm pnpm yarn bun",
        "python package manager": "pip poetry uv pipenv",
        "test runner": "jest vitest mocha",
        "": "postgres/postgresql mysql sqlite mongodb redis rabbitmq kafka",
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
        if self.scope & _LIMITS != old.scope & _LIMITS:
            return False
        is_opposite = (self.rejected and self.rejected == old.chosen) or (
            self.chosen and self.chosen == old.rejected
        )
        is_replaced = (
            self.is_change and self.is_choice and old.is_choice and self.scope and not self.rejected
        )
        is_other = self.chosen and old.chosen and self.chosen.isdisjoint(old.chosen)
        if (is_opposite or (is_replaced and is_other)) and self._covers(old):
            return True
        return self._swaps(old) or self._rivals(old)

    def _covers(self, old: "Stance", aside: Words = frozenset()) -> bool:
        """What holds elsewhere, or only in a part, is an exception and overturns nothing."""
        ours, theirs = self.scope - aside, old.scope - aside
        if not ours:
            return self.is_general or not theirs
        return ours <= theirs and len(theirs - ours) <= 1

    def _swaps(self, old: "Stance") -> bool:
        """It says what the old one said, with something else in place of one thing."""
        ours, theirs = self.chosen | self.scope, old.chosen | old.scope
        is_named = self.is_change and self.chosen and self.rejected and self.rejected < theirs
        return bool(is_named) and theirs - self.rejected < ours and self.rejected.isdisjoint(ours)

    def _rivals(self, old: "Stance") -> bool:
        for topic, choices in _RIVALS:
            ours, theirs = ([c for c in choices if c & one.chosen] for one in (self, old))
            if len(ours) == len(theirs) == 1 and ours != theirs:
                rest = (self.chosen - ours[0]) ^ (old.chosen - theirs[0])
                return bool(topic or self.scope) and rest <= topic and self._covers(old, topic)
        return False


@functools.lru_cache(20_000)
def stances_in(text: str) -> tuple[Stance, ...]:
    sentences = split_sentences(text[:_MOST_CHARS])[:_MOST_SENTENCES]
    said = (one.rpartition(": ")[2] if _is_aside(one) else one for one in sentences)
    found = (_stance(list(_words(one))) for one in said if not one.endswith("?"))
    return tuple(stance for stance in found if stance.chosen or stance.rejected)


def _is_aside(sentence: str) -> bool:
    """As "Change of plan:" is, where "In tests:" and "Docs:" say where it holds."""
    lead = sentence.partition(": ")[0].lower().split()
    return len(lead) > 1 and _PLACES.union(_LIMITS, _AGAINST).isdisjoint(lead)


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
        elif awaits_choice and word in _TOWARDS:
            part = chosen
        elif word in _CHOOSING and (rejected or part is not rejected):
            # What uses a thing is where the choice holds.
            if part is chosen and word != "using":
                scope |= chosen
                chosen.clear()
            part = chosen
        elif word in _PLACES or word in _LIMITS:
            part = scope
            scope |= {word} & _LIMITS
        elif word not in _FILLERS | _CHOOSING | _EVERYWHERE:
            part.add(stem_of(word))
    is_choice, is_instead = (not one.isdisjoint(words) for one in (_CHOOSING, _INSTEAD))
    return Stance(
        frozenset(chosen),
        frozenset(rejected),
        frozenset(scope),
        is_general=is_replacing or not _EVERYWHERE.isdisjoint(words),
        is_choice=is_choice or (is_moving and _REHOUSING.isdisjoint(words)),
        is_change=is_moving or is_replacing or is_instead or bool(is_choice and rejected),
    )
