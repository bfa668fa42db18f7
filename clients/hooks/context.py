"""What hooks add to a session: a few lines, and nothing if nothing is known."""

from pathlib import Path

from msgspec.structs import replace

from loregraph.clients.client.client import DaemonClient
from loregraph.events.replies import Results
from loregraph.events.requests.lessons import Remind
from loregraph.events.support import limits

_FIRST_INDEX_PATIENCE_S = 1.5


def context(remind: Remind, folder: Path) -> str:
    """The words to add to the agent's context; empty if there are none."""
    # A character takes four bytes at most. A log's error is near its end.
    most = limits.QUERY_BYTES // 4
    text = remind.text[-most:] if remind.moment == "command" else remind.text[:most]
    remind = replace(
        remind, text=text, command=remind.command[:most], written=remind.written[:most]
    )
    with DaemonClient(
        folder, patience=_FIRST_INDEX_PATIENCE_S * (remind.moment == "start")
    ) as lore:
        return words_for(remind, lore.call(remind))


def words_for(remind: Remind, answer: Results) -> str:
    if not answer.results:
        return ""
    # Most hooks have nothing to say, and so need not load this.
    from loregraph.clients.present.reminders import reminder

    return reminder(remind, answer)
