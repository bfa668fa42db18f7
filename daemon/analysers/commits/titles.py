"""The syntax of a commit's subject: labels, references to tickets, and git's revert."""

import re

from loregraph.projections.learned.subjects import split_labels

_TICKETS = re.compile(
    r"[,.;]? ?[(\[]?(?:\b(?:this )?(?:and|fix(?:e[sd])?|clos(?:e[sd]?)|resolves?|refs?|see|for"
    r"|issue):? ?)*(?:(?:[\w-]+/[\w-]+)?#|\bgh-)\d+\b[)\]]?:?",
    re.I,
)


def title_of(subject: str) -> str:
    return without_tickets(split_labels(subject)[1]).rstrip(".")


def without_tickets(text: str) -> str:
    may_have_one = "#" in text or "gh-" in text.lower()
    return (_TICKETS.sub("", text) if may_have_one else text).strip(" ,:-")


def reverted_subject(subject: str) -> str:
    """Empty unless it is as `git revert` words it."""
    opening, _, quoted = subject.partition('"')
    return quoted.rpartition('"')[0] if opening.lower().rstrip(": ") == "revert" else ""
