"""What of a request may go to another machine, and be taken from one."""

from typing import cast

import msgspec
from msgspec.structs import replace

from loregraph.daemon.core.ledger import now_ms
from loregraph.events.requests.base import parse_request
from loregraph.events.requests.search import Recall, Search
from loregraph.events.support.dates import date_argument, iso
from loregraph.events.support.errors import bad_request
from loregraph.events.wire import frames

OrgQuery = Search | Recall


def question_frame(request: OrgQuery) -> bytes:
    if request.at is not None:
        raise bad_request("--at is a place in one log. With --org, give --as-of a date.")
    # A revision means nothing elsewhere, and must not open what is off the default branch.
    as_of = request.as_of and iso(date_argument(request.as_of, now_ms(), day_end=True))
    arguments = msgspec.to_builtins(replace(request, org=False, as_of=as_of))
    return msgspec.json.encode(frames.Envelope(frames.WIRE_VERSION, request.op, arguments))


def admitted(envelope: frames.Envelope) -> bytes:
    """Raises unless it is a search or a recall."""
    for kind in (Search, Recall):
        if kind.op == envelope.op:
            return question_frame(cast(OrgQuery, parse_request(kind, envelope.args)))
    raise bad_request("A served repository answers `search` and `recall`.")
