"""What a classifier sees of a text."""

import itertools
import math
import re

from loregraph.projections.learned.classifier import Group
from loregraph.projections.support.memo import Memo
from loregraph.projections.text.fences import without_code
from loregraph.projections.text.prose import Sentence

_MOST_CHARS = 500
_STEM_CHARS = 6
_TOKEN = re.compile(r"\w+(?:[./_]\w+)+|\w+(?:'\w+)?|[?!:,→✅❌]")


def tokens_of(text: str) -> list[str]:
    """Names and numbers are a project's own, so each stands only as its kind."""
    text = without_code(text[:_MOST_CHARS].replace("’", "'"))
    return [*itertools.chain.from_iterable(map(_TOKENS.__getitem__, text.split()))]


def word_features(text: str, prefix: str = "") -> dict[str, float]:
    return _spelled([_words(text, prefix)])


def sentence_features(sentence: Sentence) -> dict[str, float]:
    return _spelled(sentence_groups(sentence))


def sentence_groups(sentence: Sentence) -> list[Group]:
    text = sentence.text
    shape = (
        f"form:{sentence.form}",
        f"ends:{text[-1] if text[-1] in '.:?!' else ''}",
        f"length:{min(len(text) // 15, 20).bit_length()}",
    )
    return [_words(text, ""), ("under=", _LEADS[sentence.lead], 0.5), ("", shape, 1.0)]


def _words(text: str, prefix: str) -> Group:
    """Its words, their pairs, and how it begins. A long text weighs no more than a short one."""
    tokens = tokens_of(text)
    found = dict.fromkeys([*tokens, *map(" ".join, itertools.pairwise(["^", *tokens, "$"]))])
    return f"{prefix}=", found, 3 / math.sqrt(len(found) + 4)


def _spelled(groups: list[Group]) -> dict[str, float]:
    return {prefix + name: value for prefix, names, value in groups for name in names}


def foreign_features(sentence: Sentence) -> dict[str, float]:
    """Beside its embedding. Runs of letters need no spaces, and catch a word in any ending."""
    text = without_code(sentence.text[:_MOST_CHARS]).lower()
    sizes = (4,) if len(text.encode()) < 1.5 * len(text) else (1, 2)
    runs = {text[start : start + size] for size in sizes for start in range(len(text) - size + 1)}
    weight = 3 / math.sqrt(len(runs) + 4)
    return {f"~{run}": weight for run in sorted(runs)} | {f"form:{sentence.form}": 1.0}


def _token(word: str) -> str:
    if word[0].isdigit():
        return "0"
    if word == "X" or "_" in word or "." in word or "/" in word:
        return "NAME"
    is_camel = not (word.islower() or word.isupper() or word[1:].islower()) and len(word) > 2
    return "NAME" if is_camel else word.lower().replace("'", "")[:_STEM_CHARS]


_TOKENS = Memo[str, tuple[str, ...]](lambda unspaced: tuple(map(_token, _TOKEN.findall(unspaced))))
_LEADS = Memo[str, tuple[str, ...]](lambda lead: tuple(dict.fromkeys(tokens_of(lead))))
