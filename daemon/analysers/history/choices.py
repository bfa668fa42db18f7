"""Finds a choice with its reason in what a person said, or in advice that they accepted."""

import re
from collections.abc import Iterator

import msgspec

from loregraph.daemon.analysers.history.naming import SENTENCE_CHARS, name_of
from loregraph.daemon.analysers.lessons.messages import without_chatter
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.text.fences import unfenced
from loregraph.projections.text.sentences import finished, plain, split_sentences

_VERBS = (
    r"use|switch|go with|stick (?:with|to)|keep|store|adopt|drop|replace|migrate|move|split|cache"
    r"|avoid|pin|standardi[sz]e|not use|never|always|default to|require"
)
_STATED = re.compile(
    r"(?:let['’]?s|we(?:['’]ll| will| should| must| want to|(?: are|['’]re) going to)"
    r"|(?:i|we)(?:['’]ve| have)? decided to|i want (?:us )?to|decision:|please|) ?(?:just )?"
    rf"(?P<choice>(?:{_VERBS}|don['’]t use|do not use) .+)"
    r"|(?:we|i)(?: chose| picked| prefer| decided on| went with|(?:['’]re| are) going with)"
    r" (?P<thing>.+)",
    re.I,
)
_ADVISED = re.compile(
    r"(?:I(?:['’]d| would)? (?:recommend|suggest|propose|go with)|(?:my )?recommendation(?::| is))"
    rf" (?:that )?(?:we |to )?(?:(?P<choice>(?:{_VERBS}) .+)|(?:using |going with )?(?P<thing>.+))",
    re.I,
)
_REASON = re.compile(
    r",? \b(?:because|since|so that|so (?:we|it|the|they)|as (?:it|they)|to (?:avoid|prevent))\b"
    r"(?=(?: \S+){2})",
    re.I,
)
_NEXT_REASON = re.compile(r"(?:because|that way|otherwise|the reason|(?:it|they)(?:['’]s)? )", re.I)
_UNSURE = re.compile(r"\?|\b(?:maybe|perhaps|might|not sure|i wonder|for now|temporar\w+)\b", re.I)
_POINTS = re.compile(
    r"\b(?:it|that|this|these|those|them|both|all|here|there|you|your|me|i|one|option \w|going|on"
    r" to|in mind|tests?|commit|branch|line \d+|the \d|(?:up|working|trying)$)\b|#\d",
    re.I,
)
_ACCEPTS = re.compile(
    r"\W*(?:(?:yes|yup|yep|yeah|ok(?:ay)?|sure|agreed?|great|perfect|sounds (?:good|great|right)"
    r"|(?:let['’]?s |we['’]ll )?(?:go (?:ahead|for it)|(?:go with|do|use) (?:it|that|this))"
    r"|please|proceed|thanks|makes sense)\b\W*)+",
    re.I,
)


class Choice(msgspec.Struct, frozen=True):
    name: str
    words: str
    line: int
    """Counted from its turn's first."""


def stated_in(turn: TurnSeen) -> Iterator[Choice]:
    return _choices(turn, _STATED)


def advised_in(turn: TurnSeen) -> Choice | None:
    """A bare "yes" tells nothing of which among several was meant."""
    choices = list(_choices(turn, _ADVISED))
    return choices[0] if len(choices) == 1 else None


def accepts(turn: TurnSeen) -> bool:
    text = turn.text.strip()
    return len(text) < 80 and "?" not in text and bool(_ACCEPTS.fullmatch(text))


def _choices(turn: TurnSeen, pattern: re.Pattern[str]) -> Iterator[Choice]:
    for block in turn.blocks:
        # A pasted plan or template gives orders that nobody here chose.
        if block.kind != "prose" or (turn.role == "user" and "\n#" in f"\n{block.text}"):
            continue
        for number, line in unfenced(block.text):
            sentences = [] if line.startswith(">") else split_sentences(plain(line))
            for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
                found = pattern.fullmatch(without_chatter(sentence))
                if found and (worded := _worded(found, following)):
                    yield Choice(*worded, block.offset + number)


def _worded(found: re.Match[str], following: str) -> tuple[str, str] | None:
    choice, words = found["choice"] or f"use {found['thing']}", finished(found[0])
    if reason := _REASON.search(choice):
        choice = choice[: reason.start()]
    elif _NEXT_REASON.match(following):
        words += f" {finished(following)}"
    else:
        return None
    name = name_of(re.sub(r"^(?:go|stick) with", "use", choice, flags=re.I))
    name = re.sub(r"^Not ", "Do not ", name)
    is_clear = " " in name and not _POINTS.search(name) and not _UNSURE.search(words)
    return (name, words) if is_clear and len(words) <= SENTENCE_CHARS else None
