"""What a parser returns must go into the log, and come out of it again."""

import msgspec

from loregraph.events.log.drafts import Draft, draft


def check_storable(*events):
    for event in events:
        drafted = event if isinstance(event, Draft) else draft(event)
        assert drafted.event() is not None, "the log could not read it back"
        assert -(2**63) <= (drafted.occurred_ms or 0) < 2**63, "SQLite could not hold its time"


def check_sendable(value):
    """Replies go out in either encoding."""
    msgspec.json.encode(value)
    msgspec.msgpack.encode(value)
