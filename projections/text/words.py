"""The words of a text: how names split into them, which tell nothing, and their stems."""

import itertools
import re
import string
from collections.abc import Container, Set

from loregraph.events.support.spelling import ALPHANUMERIC, words_in
from loregraph.projections.support.memo import Memo


def word_list(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOP_WORDS = word_list(
    """a an and are as at be by for from in is it its of on or so that the this to was we when
    with"""
)
"""They tell nothing anywhere. A caller adds those that tell nothing in its kind of text."""

_OF_TITLES = STOP_WORDS | word_list("instead into our over s than")
_OF_TALK = STOP_WORDS | word_list(
    """about after again all also any because been before being both but can could did didn does
    doesn don done each even get got had has have here how into isn just let like look looks make
    may more need new not now off one only other our out own run same see seems set should some
    still sure take than their them then there these they thing think those too try two use user
    users via want way were what where which while who why will would yes yet you your"""
)
_HUMP = re.compile(r"(?=[A-Z])(?:(?<=[a-z0-9])|(?<=[A-Z])(?=.[a-z]{2}))")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+(?:\.\d+)*|[^\W\x00-\x7f]")
_LONG_WORD = re.compile(r"[a-z]{3,}")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ies|ied|ed|es|ly|[sye])$")
_COMPARED_CHARS = 1000
ALIKE = 0.6
"""Two texts say the same if both have this share of all their words."""


def split_humps(text: str) -> str:
    """`HTTPServer` becomes `HTTP Server`."""
    return _HUMP.sub(" ", text)


def name_parts(name: str) -> list[str]:
    """Of `parse_utf8Text`: `parse`, `utf8` and `Text`."""
    return ALPHANUMERIC.findall(split_humps(name))


def split_words(text: str, without: Container[str] = ()) -> list[str]:
    """In lower case, and names by their parts. A number is a word, as is a letter outside ASCII."""
    return [word for word in map(str.lower, _WORD.findall(text)) if word not in without]


def telling_words(text: str, empty_words: Container[str]) -> set[str]:
    """Without those that tell nothing in the caller's kind of text, and without lone letters."""
    return set(split_words(text, empty_words)).difference(string.ascii_lowercase)


def stem(word: str) -> str:
    """How its other forms begin. Snowball's stem of "retry" is "retri", which no text holds."""
    return _ENDING.sub("", word)


def stems(text: str) -> list[str]:
    """Of the words that tell something, in their order."""
    return [stem(word) for word in split_words(text, _OF_TITLES)]


def topic_of(text: str) -> set[str]:
    """The beginnings of the words that say what a piece of talk is about."""
    return set(itertools.chain.from_iterable(map(_TOPICS.__getitem__, text.split())))


def _topics(unspaced: str) -> tuple[str, ...]:
    words = _LONG_WORD.findall(split_humps(unspaced).lower())
    return tuple([word.removesuffix("s")[:5] for word in words if word not in _OF_TALK])


_TOPICS = Memo(_topics)


def word_set(text: str, fewest_chars: int = 1) -> set[str]:
    """The words of a text's opening, for `are_alike`."""
    return set(words_in(text[:_COMPARED_CHARS].lower(), fewest_chars))


def are_alike(ours: Set[str], theirs: Set[str]) -> bool:
    return len(ours & theirs) >= ALIKE * len(ours | theirs)
