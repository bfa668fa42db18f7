"""What a classifier sees of a text."""

import functools
import itertools
import math
import re

from loregraph.projections.text.fences import without_code
from loregraph.projections.text.prose import Sentence

_MOST_CHARS = 500
_STEM_CHARS = 6
_TOKEN = re.compile(r"\w+(?:[./_]\w+)+|\w+(?:'\w+)?|[?!:,→✅❌]")


def tokens_of(text: str) -> list[str]:
    """Names and numbers are a project's own, so each stands only as its kind."""
    text = without_code(text[:_MOST_CHARS].replace("’", "'"))
    return list(map(_token, _TOKEN.findall(text)))


def word_features(text: str, prefix: str = "") -> dict[str, float]:
    """Its words, their pairs, and how it begins. A long text weighs no more than a short one."""
    tokens = tokens_of(text)
    found = dict.fromkeys((*tokens, *map(" ".join, itertools.pairwise(["^", *tokens, "$"]))))
    weight = 3 / math.sqrt(len(found) + 4)
    return {f"{prefix}={name}": weight for name in found}


def sentence_features(sentence: Sentence) -> dict[str, float]:
    return {
        **word_features(sentence.text),
        **{f"under={token}": 0.5 for token in tokens_of(sentence.lead)},
        f"form:{sentence.form}": 1.0,
        f"ends:{sentence.text[-1] if sentence.text[-1] in '.:?!' else ''}": 1.0,
        f"length:{min(len(sentence.text) // 15, 20).bit_length()}": 1.0,
    }


def foreign_features(sentence: Sentence) -> dict[str, float]:
    """Beside its embedding. Runs of letters need no spaces, and catch a word in any ending."""
    text = without_code(sentence.text[:_MOST_CHARS]).lower()
    sizes = (4,) if len(text.encode()) < 1.5 * len(text) else (1, 2)
    runs = {text[start : start + size] for size in sizes for start in range(len(text) - size + 1)}
    weight = 3 / math.sqrt(len(runs) + 4)
    return {f"~{run}": weight for run in sorted(runs)} | {f"form:{sentence.form}": 1.0}


@functools.lru_cache(1 << 14)
def _token(word: str) -> str:
    if word[0].isdigit():
        return "0"
    if word == "X" or "_" in word or "." in word or "/" in word:
        return "NAME"
    is_camel = not (word.islower() or word.isupper() or word[1:].islower()) and len(word) > 2
    return "NAME" if is_camel else word.lower().replace("'", "")[:_STEM_CHARS]
