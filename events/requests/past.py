"""What the viewer's Time asks for."""

from loregraph.events import viewer_replies
from loregraph.events.requests.base import Limit, Position, Request, Texts


class Compare(Request[viewer_replies.Comparison], frozen=True):
    op = "compare"
    http = "GET"
    since: str | None = None
    """A date or a revision. By default, ten commits before `until`."""
    until: str | None = None
    """Likewise. By default, HEAD and all that is known now."""
    limit: Limit = 100


class BrowseLog(Request[viewer_replies.LogExcerpt], frozen=True):
    """The newest events that pass the filters of `log`, without their bodies."""

    op = "events"
    http = "GET"
    type: Texts = ()
    author: str | None = None
    entity: str | None = None
    after: str | None = None
    before: str | None = None
    text: str | None = None
    older_than: Position | None = None
    """Go on after this event."""
    limit: Limit = 100


class ReadEvent(Request[viewer_replies.OpenedEvent], frozen=True):
    op = "event"
    http = "GET"
    position: Position
