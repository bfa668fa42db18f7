"""Reading, checking and erasing the record."""

from typing import Annotated

import msgspec

from loregraph.events.requests.base import Limit, Moment, Position, Request, Texts, Writing


class ReadLog(Request, frozen=True):
    op = "log"
    since: Position = 0
    type: Texts = ()
    author: str | None = None
    entity: str | None = None
    after: str | None = None
    before: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=1)] = 1000


class GetDiff(Request, frozen=True, kw_only=True, rename={"start": "from", "end": "to"}):
    op = "diff"
    start: Moment
    end: Moment
    limit: Limit = 100


class Verify(Request, frozen=True):
    op = "verify"
    is_job = True
    expect: str | None = None


class Replay(Request, frozen=True):
    op = "replay"
    is_job = True
    at: Moment | None = None
    out: str | None = None


class Erase(Writing, frozen=True, kw_only=True):
    op = "erase"
    is_job = True
    text: str
    yes: bool = False
