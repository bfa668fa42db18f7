"""The daemon itself."""

from loregraph.events.requests.base import Request


class GetStatus(Request, frozen=True):
    op = "status"


class FollowJob(Request, frozen=True):
    op = "job"
    job: str


class Shutdown(Request, frozen=True):
    op = "shutdown"
    pid: int | None = None
    """Stop only if this is the daemon that answers, and not one that has replaced it."""
