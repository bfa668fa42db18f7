"""What was learnt, and recording more of it."""

from loregraph.events.requests.base import Query, Request, Writing


class Brief(Query, frozen=True, kw_only=True):
    op = "brief"


class GetPatterns(Query, frozen=True, kw_only=True):
    op = "patterns"


class Capture(Writing, frozen=True, kw_only=True):
    op = "capture"
    path: str | None = None
    text: str | None = None
    """The record itself, in place of `path`."""
    task: str | None = None
    """Which task of a TaskMaster file."""
    private: bool = False


class Prune(Request, frozen=True):
    op = "prune"
    is_job = True
    dry_run: bool = False
