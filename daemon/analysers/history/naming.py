"""Names and reasons, as both commits and chats word them."""

import re

from loregraph.events.support.dates import iso
from loregraph.projections.text.fences import hide_code
from loregraph.projections.text.sentences import finished

NAME_CHARS = 80
SENTENCE_CHARS = 420

_TICKETS = re.compile(
    r"[,.;]? ?[(\[]?(?:\b(?:this )?(?:fix(?:e[sd])?|clos(?:e[sd]?)|resolves?|refs?|see|for|issue)"
    r":? ?)*(?:(?:[\w-]+/[\w-]+)?#|\bgh-)\d+\b[)\]]?:?",
    re.I,
)
_NAME_END = re.compile(
    r",? (?:because|since|so that|so(?! far)|as (?:it|they|this|we)|which|in order to|due to"
    r"|now that|to (?:avoid|prevent|allow))\b|; | [—–-]+ |: "
)
_CLAUSE_END = re.compile(r", | \(| (?:and|but|when|while|for|instead of|rather than|to|in) ")


def without_tickets(text: str) -> str:
    may_have_one = "#" in text or "gh-" in text.lower()
    return (_TICKETS.sub("", text) if may_have_one else text).strip(" ,:-")


def name_of(sentence: str) -> str:
    """Its main clause. Empty if that cannot be said briefly."""
    name = finished(without_tickets(sentence)).rstrip(".!")
    # What is quoted as code holds no end of a clause.
    end = _NAME_END.search(hide_code(name), 16)
    name = name[: end.start() if end else None].replace("`", "")
    if len(name) > NAME_CHARS:
        name = re.sub(r" \([^()]*\)", "", name)
    if len(name) > NAME_CHARS:
        ends = [end.start() for end in _CLAUSE_END.finditer(name, 30, NAME_CHARS + 2)]
        name = name[: max(ends, default=0)]
    if name.count("(") > name.count(")"):
        name = name.rpartition("(")[0]
    return name.rstrip(".,:;!… ")


def day_of(time_ms: int) -> str:
    return iso(time_ms)[:10]
