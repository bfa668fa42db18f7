"""`visit`: how far the user has read what is remembered."""

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.events import replies
from loregraph.events.requests.knowledge import Visit
from loregraph.events.support.files import write_atomically


@handles
def visit(request: Visit, call: Call) -> replies.Visited:
    """It is kept outside the log, as each event there makes every open page ask anew."""
    file = call.project.store.visit
    try:
        seen = min(max(int(file.read_bytes()), 0), call.ledger.position)
    except (FileNotFoundError, ValueError):
        call.settle()
        seen = call.ledger.position
    if request.seen is not None:
        write_atomically(file, b"%d" % request.seen)
    return replies.Visited(seen)
