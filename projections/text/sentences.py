"""Finds the sentences in Markdown that people and agents write."""

import itertools
import re

from loregraph.events.support.spelling import words_in
from loregraph.projections.text.fences import hide_code
from loregraph.projections.text.words import word_list

_BULLET = re.compile(r"^[\s>]*(?:#{1,6} |[-*•] |\d{1,2}[.)] |[✅❌⚠️✓🐛🔍🎯] ?)*")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)")
_IMAGE = re.compile(r"\[Image[^\]\n]{0,300}\]")
_LONG_PATH = re.compile(r"(?<![\w:/.])@?(?:~|[A-Z]:)?(?:/[\w.@-]+){3,}/([\w.@-]+)")
# It starts with the mark, for which `re` searches far faster than it looks behind each character.
# After an operator, a question mark is a placeholder of SQL.
_END = re.compile(
    r"[.!?。！？](?:(?<=[。！？])[。！？]*|(?<=[.!?])(?<!etc.)(?<! vs.)"
    r"(?:(?<!\.\..)(?<!e\.g.)(?<!i\.e.)(?<![=<>(,].)(?<![=<>,] .)[.!?]*[)\"]?(?= +[^a-z ]| {2})"
    r"|(?<=[a-z]{2}.)(?= [a-z])))"
)
_MARK = re.compile("[.!?。！？]")
_LEANING_BACK = word_list("it this that these they so but which both same instead once")


def plain(line: str) -> str:
    """Without bullets, emphasis and the folders of somebody's machine. Backticks stay."""
    if "**" in line:
        # In a span of code, two stars are a glob or a power.
        line = "`".join(
            [p if n % 2 else p.replace("**", "") for n, p in enumerate(line.split("`"))]
        )
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    if "[" in line:
        line = _IMAGE.sub("", _LINK.sub(r"\1", line))
    if line.count("/") > 3:
        line = _LONG_PATH.sub(r"\1", line)
    return " ".join(line.split())


def split_sentences(line: str) -> list[str]:
    if not _MARK.search(line, 0, len(line) - 1):
        return [part] if (part := line.strip()) else []
    ends = [0, *map(re.Match.end, _END.finditer(hide_code(line))), len(line)]
    return [part for a, b in itertools.pairwise(ends) if (part := line[a:b].strip())]


def finished(sentence: str) -> str:
    """With a capital and a full stop."""
    sentence = sentence.strip().rstrip(":,;—- ")
    first = sentence.partition(" ")[0]
    if first.islower() and first.replace("'", "").rstrip(",").isalpha():
        sentence = sentence[0].upper() + sentence[1:]
    return sentence if not sentence or sentence.rstrip(')"')[-1:] in ".!?…" else f"{sentence}."


def leans_back(sentence: str) -> bool:
    """Whether it needs the sentence before it."""
    return sentence[:1].isalpha() and words_in(sentence[:20].lower())[0] in _LEANING_BACK
