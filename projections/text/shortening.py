"""Makes a text fit: cut at a character, between words, or after a clause or a sentence."""

import re

from loregraph.events.support.wording import flat, shortened
from loregraph.projections.text.fences import hide_code
from loregraph.projections.text.sentences import split_sentences

SNIPPET_CHARS = 240

_CLAUSE_END = re.compile(r",? (?:so|which|because|even though|since|causing) |; | — | \(")
_BRACKETED = re.compile(r" \([^()]*\)")
_DOC_SENTENCE_END = re.compile(r"(?<=[a-z0-9`)]{2}[.!?])\s+(?=[A-Z])|\n\s*\n")
_ROLE_MARKUP = re.compile(r":[\w:]+:`~?(?:[\w.]*\.)?([^`]+)`")
_FIELD_LIST = re.compile(r"\n\s*(?::param|:returns?:|\.\. |@param|Args:|Parameters\n)")


def shorten(text: str, most_chars: int = SNIPPET_CHARS) -> str:
    """On one line, and cut at any character."""
    return shortened(flat(text[: 8 * most_chars]), most_chars)


def cut(text: str, most_chars: int) -> str:
    """Cut between words, with no span of code left open."""
    if len(text) <= most_chars:
        return text
    head = text[: most_chars - 1].rsplit(" ", 1)[0].rstrip(",;:—-( ")
    return f"{head}{'`' * (head.count('`') % 2)}…"


def gist(text: str, most_chars: int) -> str:
    """The first sentence of what somebody said, or as many of its clauses as fit."""
    sentence = next(iter(split_sentences(text)), "")
    if len(sentence) > most_chars:
        for aside in reversed(list(_BRACKETED.finditer(hide_code(sentence)))):
            sentence = sentence[: aside.start()] + sentence[aside.end() :]
    if len(sentence) <= most_chars:
        return sentence
    ends = [found.start() for found in _CLAUSE_END.finditer(hide_code(sentence), 40, most_chars)]
    return sentence[: ends[-1]] if ends else cut(sentence, most_chars)


def first_sentence(doc: str, most_chars: int = 200) -> str:
    """Of a docstring, where a sentence runs over several lines and a blank one ends it."""
    first = _DOC_SENTENCE_END.split(doc.strip(), 1)[0]
    return shorten(_ROLE_MARKUP.sub(r"`\1`", first), most_chars)


def plain_doc(doc: str) -> str:
    """A docstring up to its list of parameters."""
    return shorten(_ROLE_MARKUP.sub(r"`\1`", _FIELD_LIST.split(doc, 1)[0]), 600)
