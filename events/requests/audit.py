"""Reading, checking and erasing the record."""

from typing import Annotated

import msgspec

from loregraph.events.replies import Diff, Erased, Events, Replayed, Verified
from loregraph.events.requests.base import Limit, Moment, Position, Request, Texts, Writing
from loregraph.events.requests.methods import Methods, method
from loregraph.events.requests.verb import Argument, HelpGroup, Option


class ReadLog(Request[Events], frozen=True):
    """List the events."""

    op = "log"
    group = HelpGroup.RECORD
    http = "GET"

    since: Position = 0
    type: Annotated[Texts, Option("Only this type, such as commit.seen or commit.", "T")] = ()
    author: Annotated[str | None, Option("Only by this person; a part is enough.", "TEXT")] = None
    entity: Annotated[str | None, Option("Only writes to this entity.", "NAME")] = None
    after: Annotated[str | None, Option("Only what occurred then or later.", "DATE")] = None
    before: Annotated[str | None, Option("Only what occurred then or earlier.", "DATE")] = None
    limit: Annotated[int, msgspec.Meta(ge=1)] = 1000
    """Of one page."""


class GetDiff(Request[Diff], frozen=True, rename={"start": "from", "end": "to"}):
    """What changed between two positions or dates."""

    op = "diff"
    group = HelpGroup.RECORD
    http = "GET"

    start: Annotated[Moment, Argument("A position, a date or a revision.", "FROM")]
    end: Annotated[Moment, Argument("The same.", "TO")] = "now"
    limit: Limit = 100


class Verify(Request[Verified], frozen=True):
    """Check the chain and the projections."""

    op = "verify"
    group = HelpGroup.RECORD
    http = "POST"
    is_job = True

    expect: Annotated[str | None, Option("A chain hash that was noted earlier.", "HASH")] = None


class Replay(Request[Replayed], frozen=True):
    """Rebuild everything from the log alone."""

    op = "replay"
    group = HelpGroup.RECORD
    is_job = True

    at: Annotated[Moment | None, Option("Stop here.", "POSITION|DATE")] = None
    out: Annotated[str | None, Option("Write the state and the graph here.", "DIR")] = None


class Erase(Writing[Erased], frozen=True):
    """Remove a text from the log for good."""

    op = "erase"
    group = HelpGroup.RECORD
    is_job = True

    text: Annotated[str, Argument("- reads it from standard input.")]
    yes: Annotated[bool, Option("Confirm; this cannot be undone.")] = False


class AuditMethods(Methods):
    diff = method(GetDiff)
    erase = method(Erase)
