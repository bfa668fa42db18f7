"""Finds the sentences in Markdown that people and agents write."""

import itertools
import re
from collections.abc import Iterator

_LINE_CHARS = 2000

_BULLET = re.compile(r"^[\s>]*(?:#{1,6} |[-*•] |\d{1,2}[.)] |[✅❌⚠️✓🐛🔍🎯] ?)*")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)")
_IMAGE = re.compile(r"\[Image[^\]\n]{0,300}\]")
_LONG_PATH = re.compile(r"(?<![\w:/.])@?(?:~|[A-Z]:)?(?:/[\w.@-]+){3,}/([\w.@-]+)")
# After an operator, a question mark is a placeholder of SQL.
_END = re.compile(
    r"(?<!\.\.)(?<!e\.g)(?<!i\.e)(?<! vs)(?<!etc)"
    r"(?<![=<>(,])(?<![=<>,] )[.!?]+[)\"]?(?= +[^a-z ]| {2})"
)
_CODE = re.compile(r"`[^`\n]*`")
_LEANS_BACK = re.compile(r"(?:it|this|that|these|they|so|but|which|both|same|instead|once)\b", re.I)
_CLAUSE_END = re.compile(r",? (?:so|which|because|even though|since|causing) |; | — | \(")
_BRACKETED = re.compile(r" \([^()]*\)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[a-z]{3,}")
_COMMON = frozenset(
    "about after again also because been before being both could does doesn done each even from"  # noqa: SIM905
    " have here into just like look looks make more need only other same seems should some still"
    " sure take than that their them then there these they thing think this those user users want"
    " all and any are but can did don for get got had has how isn its let may new not now off one"
    " our out own run see set the too try two use via was way who why yes yet you didn"
    " were what when where which while will with would your".split()
)


def unfenced(text: str) -> Iterator[tuple[int, str]]:
    """The lines outside code fences, with their numbers."""
    is_code = False
    for number, line in enumerate(text.split("\n")):
        if line.lstrip().startswith("```"):
            is_code = not is_code
        elif not is_code and line.strip():
            yield number, line[:_LINE_CHARS]


def plain(line: str) -> str:
    """Without bullets, emphasis and the folders of somebody's machine. Backticks stay."""
    line = _IMAGE.sub("", _LINK.sub(r"\1", _BULLET.sub("", line.replace("**", ""), count=1)))
    return " ".join(_LONG_PATH.sub(r"\1", line).split())


def sentences(line: str) -> list[str]:
    hidden = _hide_code(line)
    ends = [0, *(found.end() for found in _END.finditer(hidden)), len(line)]
    return [part for a, b in itertools.pairwise(ends) if (part := line[a:b].strip())]


def without_code(text: str) -> str:
    return _CODE.sub("X", text)


def finished(sentence: str) -> str:
    """With a capital and a full stop."""
    sentence = sentence.strip().rstrip(":,;—- ")
    if sentence.partition(" ")[0].replace("'", "").rstrip(",").isalpha():
        first = sentence.partition(" ")[0]
        sentence = sentence[0].upper() + sentence[1:] if first.islower() else sentence
    return sentence if not sentence or sentence.rstrip(')"')[-1:] in ".!?…" else f"{sentence}."


def cut(text: str, most_chars: int) -> str:
    """Shortened between words."""
    if len(text) <= most_chars:
        return text
    head = text[: most_chars - 1].rsplit(" ", 1)[0].rstrip(",;:—-( ")
    return f"{head}{'`' * (head.count('`') % 2)}…"


def gist(text: str, most_chars: int) -> str:
    """The first sentence, or as many of its clauses as fit."""
    sentence = next(iter(sentences(text)), "")
    if len(sentence) > most_chars:
        for aside in reversed(list(_BRACKETED.finditer(_hide_code(sentence)))):
            sentence = sentence[: aside.start()] + sentence[aside.end() :]
    if len(sentence) <= most_chars:
        return sentence
    ends = [found.start() for found in _CLAUSE_END.finditer(_hide_code(sentence), 40, most_chars)]
    return sentence[: ends[-1]] if ends else cut(sentence, most_chars)


def leans_back(sentence: str) -> bool:
    """Whether it needs the sentence before it."""
    return bool(_LEANS_BACK.match(sentence))


def _hide_code(text: str) -> str:
    return _CODE.sub(lambda code: "X" * len(code[0]), text)


def topic(text: str) -> set[str]:
    """The stems of the words that say what a text is about."""
    words = _WORD.findall(_HUMP.sub(" ", text).lower())
    return {word.removesuffix("s")[:5] for word in words if word not in _COMMON}
