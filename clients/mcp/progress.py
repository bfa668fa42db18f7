"""Passes the daemon's progress on to the client, from the thread of a tool call."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

import anyio.from_thread

from loregraph.clients.present.wording import WORK
from loregraph.events.replies import Progress

_NUDGE = 0.0001


class CallCancelled(BaseException):
    """The client has cancelled this call."""


class ProgressReporter:
    def __init__(
        self,
        send: Callable[[float, float | None, str], Coroutine[Any, Any, None]],
        has_client_gone: Callable[[], bool],
    ) -> None:
        self._send, self._has_client_gone = send, has_client_gone
        self._value, self._message = -_NUDGE, ""

    def tell(self, progress: dict[str, Progress]) -> None:
        try:
            anyio.from_thread.check_cancelled()
        except asyncio.CancelledError:
            # The SDK also cancels every call when the client goes, which takes back nothing.
            if self._has_client_gone():
                raise
            raise CallCancelled from None
        message = ", ".join(_worded(name, made) for name, made in progress.items()) or "Catching up"
        if message == self._message:
            return
        steps = progress.get("steps", Progress(0, None))
        # The protocol wants a figure that always rises, while catching up and on a retry too.
        self._value, self._message = max(steps.done, round(self._value + _NUDGE, 4)), message
        anyio.from_thread.run(self._send, self._value, steps.total, message)


def _worded(name: str, made: Progress) -> str:
    total = "" if made.total is None else f" of {made.total:,}"
    return f"{WORK.get(name, name)}: {made.done:,}{total}"
