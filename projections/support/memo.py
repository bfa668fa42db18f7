"""Remembers what a function makes of each word, as a text is mostly words that were seen before."""

from collections.abc import Callable, Sized
from typing import TypeVar

Word = TypeVar("Word", bound=Sized)
Made = TypeVar("Made")

_MOST_WORDS = 50_000
_LONGEST_WORD = 200


class Memo(dict[Word, Made]):
    """Map its `__getitem__` over the words: that is twice as fast as an `lru_cache`."""

    def __init__(self, make: Callable[[Word], Made]) -> None:
        self._make = make

    def __missing__(self, word: Word) -> Made:
        made = self._make(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[word] = made
        return made
