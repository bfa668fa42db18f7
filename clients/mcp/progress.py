"""Passes the daemon's progress on to the client, from the thread of a tool call."""

from loregraph.clients.mcp.channel import Channel
from loregraph.clients.present.wording import WORK
from loregraph.events.replies import Progress

_NUDGE = 0.0001


class CallCancelled(BaseException):
    """The client has cancelled this call."""


class ProgressReporter:
    def __init__(self, channel: Channel, token: object) -> None:
        """`token` is None if the client wants no progress."""
        self.is_cancelled = False
        self._channel, self._token = channel, token
        self._value, self._message = -_NUDGE, ""

    def tell(self, progress: dict[str, Progress]) -> None:
        if self.is_cancelled:
            raise CallCancelled
        message = ", ".join(_worded(name, made) for name, made in progress.items()) or "Catching up"
        if message == self._message or self._token is None:
            return
        steps = progress.get("steps", Progress(0, None))
        # The protocol wants a figure that always rises, while catching up and on a retry too.
        self._value, self._message = max(steps.done, round(self._value + _NUDGE, 4)), message
        told = {"progressToken": self._token, "progress": self._value, "message": message}
        total = {} if steps.total is None else {"total": steps.total}
        self._channel.send(method="notifications/progress", params=told | total)


def _worded(name: str, made: Progress) -> str:
    total = "" if made.total is None else f" of {made.total:,}"
    return f"{WORK.get(name, name)}: {made.done:,}{total}"
