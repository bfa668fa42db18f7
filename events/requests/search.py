"""Searching everything, and recalling a problem."""

from loregraph.events.replies import Kind
from loregraph.events.requests.base import Query, Texts


class Search(Query, frozen=True, kw_only=True):
    op = "search"
    query: str
    kind: Kind | tuple[Kind, ...] = ()
    branch: str | None = None
    file: Texts = ()
    since: str | None = None
    org: bool = False
    embedding: bytes = b""
    """The query's, from a daemon that asks many and spares each the work."""


class Recall(Query, frozen=True, kw_only=True):
    op = "recall"
    text: str
    """A question, an error or a whole log."""
    branch: str | None = None
    file: Texts = ()
    since: str | None = None
    org: bool = False
    embedding: bytes = b""
