"""Finds a quote in the text that it is said to be from."""

import unicodedata

_FEWEST_BYTES = 20
_FEWEST_WORDS = 3
# What differs between a text, its drawing as markdown, and a faithful copy of that.
_LAYOUT = frozenset("\\`*\"'“”„‟‘’‚«»‹›´")
_DASHES = str.maketrans("‐‑‒–—―−", "-------")


def is_long_enough(quote: str) -> bool:
    """A script that has no spaces counts by its bytes alone."""
    letters = "".join(filter(str.isalnum, quote))
    has_words = len(quote.split()) >= _FEWEST_WORDS or len(letters.encode()) > 2 * len(letters)
    return has_words and len(letters.encode()) >= _FEWEST_BYTES


def found_in(quote: str, text: str) -> str | None:
    """The text's own spelling of it. Case, white space, quote marks and emphasis may differ."""
    wanted = "".join(map(_bare, quote)).strip(".,;:")
    letters = [(at, letter) for at, char in enumerate(text) for letter in _bare(char)]
    start = "".join(letter for _, letter in letters).find(wanted)
    if start < 0 or not wanted:
        return None
    first, last = letters[start][0], letters[start + len(wanted) - 1][0] + 1
    # Whole words, so that "safe" is not cut out of "unsafe", and no span of code is left open.
    while first and _is_in_word(text[first - 1]):
        first -= 1
    while last < len(text) and _is_in_word(text[last]):
        last += 1
    return text[first:last]


def _bare(char: str) -> str:
    plain = "" if char in _LAYOUT else unicodedata.normalize("NFKD", char).casefold()
    return "".join(plain.translate(_DASHES).split())


def _is_in_word(char: str) -> bool:
    return char.isascii() and not char.isspace()
