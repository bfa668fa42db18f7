"""The client's lines, less those that the SDK would hold without limit or leave unanswered."""

import json
from collections.abc import Awaitable, Callable
from typing import Self

import anyio
from mcp import types

from loregraph.events.support import limits
from loregraph.events.wire import frames

# A call that is merely over the limit gets a refusal that the model can read.
_MOST_CHARS = 4 * limits.REQUEST_BYTES


class InputLines:
    refuse: Callable[[types.JSONRPCError], Awaitable[None]]
    """To be set before the first line is read."""

    def __init__(self, reader: anyio.AsyncFile[str]) -> None:
        self._reader = reader.wrapped
        self.has_ended = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        while isinstance(line := await anyio.to_thread.run_sync(self._next), types.ErrorData):
            await self.refuse(types.JSONRPCError(jsonrpc="2.0", id=None, error=line))
        if not line:
            self.has_ended = True
            raise StopAsyncIteration
        return line

    def _next(self) -> str | types.ErrorData:
        line = self._reader.readline(_MOST_CHARS)
        if len(line) == _MOST_CHARS:
            while line and not line.endswith("\n"):
                line = self._reader.readline(limits.MB)
            return _invalid(frames.too_large_request().message)
        return _checked(line) if line.strip() else line


def _checked(line: str) -> str | types.ErrorData:
    try:
        message = json.loads(line.removeprefix("\ufeff"))
        # JavaScript writes half of a character when it cuts a text, and the SDK refuses that.
        halves = json.dumps(message, ensure_ascii=False).encode("utf-16", "surrogatepass")
        whole = halves.decode("utf-16", "replace")
    except RecursionError:
        return _invalid(frames.too_deep().message)
    except ValueError as error:
        return types.ErrorData(code=types.PARSE_ERROR, message=f"This is not JSON: {error}.")
    return whole if isinstance(message, dict) else _invalid("Send one object a line, no batch.")


def _invalid(why: str) -> types.ErrorData:
    return types.ErrorData(code=types.INVALID_REQUEST, message=why)
