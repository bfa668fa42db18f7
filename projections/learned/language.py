"""Tells text in English from text in any other language, by its runs of letters."""

import functools
import itertools
import math
import string
from collections import Counter

from loregraph.projections.learned.classifier import classifier
from loregraph.projections.text.fences import unfenced

_READ_CHARS = 2000
_MOST_WORDS = 40
# A Chinese character may say as much as a whole word.
_LETTERS_A_CHARACTER = 6
_PUNCTUATION = string.punctuation + "„“”‘’«»¿¡…"
_OTHER_SCRIPT = "文"
_ACCENTED = "ä"


def is_foreign(text: str) -> bool:
    """Whether it opens with prose that is not English. Code, paths and names count for nothing."""
    return bool(verdict_on(text))


def verdict_on(text: str, fewest_letters: int = 12) -> bool | None:
    """As `is_foreign`, but None if it has too little prose to tell."""
    words = prose_words(text)
    letters = "".join(words).replace(_OTHER_SCRIPT, _OTHER_SCRIPT * _LETTERS_A_CHARACTER)
    if len(letters) < fewest_letters:
        return None
    return classifier("language").chances(letter_runs(words))["foreign"] > 0.5


def prose_words(text: str) -> list[str]:
    """In lower case, with one letter for all accented ones and one for all of other scripts."""
    lines = (line for _, line in unfenced(text[:_READ_CHARS]))
    prose = " ".join(part for line in lines for part in line.split("`")[::2])
    if not prose.isascii():
        prose = "".join(map(_folded, prose))
        runs = itertools.groupby(prose, _OTHER_SCRIPT.__eq__)
        prose = " ".join("".join(run) for _, run in runs)
    words = (chunk.strip(_PUNCTUATION).replace("'", "") for chunk in prose.split())
    plain = (word.lower() for word in words if word.isalpha() and word[1:] == word[1:].lower())
    return list(itertools.islice(plain, _MOST_WORDS))


def letter_runs(words: list[str]) -> dict[str, float]:
    """Each word's runs of three, and a short word whole. Repeating a word adds nothing."""
    runs: Counter[str] = Counter()
    for word in {f" {word} " for word in words if _OTHER_SCRIPT not in word}:
        runs.update(word[at : at + 3] for at in range(len(word) - 2))
        runs[word] += 3 < len(word) <= 7
    others = "".join(words).count(_OTHER_SCRIPT)
    scale = math.sqrt(runs.total() + others)
    return {run: n / scale for run, n in (*runs.items(), (_OTHER_SCRIPT, others)) if n}


@functools.lru_cache(4096)
def _folded(character: str) -> str:
    if character.isascii():
        return character
    if not character.isalpha():
        return "'" if character == "’" else " "
    is_latin = character < "\u0250" or "\u1e00" <= character <= "\u1eff"
    return _ACCENTED if is_latin else _OTHER_SCRIPT
