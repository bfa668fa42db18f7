"""The daemon itself."""

from loregraph.events.replies import DaemonState, Status
from loregraph.events.requests.base import Request
from loregraph.events.requests.methods import Methods, method
from loregraph.events.requests.verb import HelpGroup, Tool


class GetStatus(Request[Status], frozen=True):
    """What the daemon holds now."""

    op = "status"
    group = HelpGroup.EVERYDAY
    http = "GET"
    tool = Tool(
        "understand_status",
        "Index status",
        "What is indexed, how fresh it is, what could not be read, and which recorded knowledge "
        "still needs a commit.",
    )


class FollowJob(Request[object], frozen=True):
    """Its reply is that of the request that began the job, or else the job's progress."""

    op = "job"
    job: str


class Shutdown(Request[DaemonState], frozen=True):
    op = "shutdown"
    pid: int | None = None
    """Stop only if this is the daemon that answers, and not one that has replaced it."""


class DaemonMethods(Methods):
    status = method(GetStatus)
