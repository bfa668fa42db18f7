"""Names and reasons, as both commits and chats word them."""

import re

from loregraph.daemon.analysers.commits.titles import without_tickets
from loregraph.events.support.dates import iso
from loregraph.projections.text.fences import hide_code
from loregraph.projections.text.sentences import finished
from loregraph.projections.text.shortening import cut

NAME_CHARS = 80
SENTENCE_CHARS = 420
_FEWEST_CHARS = 30

_NAME_END = re.compile(
    r",? (?:because|since|so that|so(?! far)|as (?:it|they|this|we)|which|in order to|due to"
    r"|now that|to (?:avoid|prevent|allow))\b|; | [—–-]+ |: "
)


def name_of(sentence: str) -> str:
    """Its main clause. One that is too long ends at its last comma, or is cut."""
    name = finished(without_tickets(sentence)).rstrip(".!")
    # What is quoted as code holds no end of a clause.
    end = _NAME_END.search(hide_code(name), 16)
    name = name[: end.start() if end else None].replace("`", "")
    if len(name) > NAME_CHARS:
        end_at = max(name.rfind(mark, _FEWEST_CHARS, NAME_CHARS + 2) for mark in (", ", " ("))
        name = name[:end_at] if end_at > 0 else cut(name, NAME_CHARS)
    if name.count("(") > name.count(")"):
        name = name.rpartition("(")[0]
    return name.rstrip(".,:;! ")


def day_of(time_ms: int) -> str:
    return iso(time_ms)[:10]
