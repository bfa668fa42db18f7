"""JSON-RPC messages, one on each line."""

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

import msgspec

from loregraph.events.support import agents_json, limits
from loregraph.events.wire import frames

NOT_JSON, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
# A call that is merely over the limit gets a refusal that the model can read.
_MOST_CHARS = 4 * limits.REQUEST_BYTES

Id = int | str


class Message(msgspec.Struct):
    """A request or, with no id, a notification. With no method, it is a reply to one of ours."""

    id: Id | None = None
    method: str | None = None
    params: dict[str, Any] | None = None
    result: Any = None


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._writing = threading.Lock()

    def __iter__(self) -> Iterator[Message]:
        """Until the input ends. A line that is no message is refused."""
        with open(self._incoming, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(_MOST_CHARS):
                if len(line) == _MOST_CHARS:
                    while line and not line.endswith("\n"):
                        line = lines.readline(limits.MB)
                    self.refuse(None, INVALID_REQUEST, frames.too_large_request().message)
                elif line.strip() and (message := self._parsed(line)):
                    yield message

    def send(self, **message: object) -> None:
        """From any thread. A client that has gone misses it, and its input is about to end."""
        rest = memoryview(msgspec.json.encode({"jsonrpc": "2.0", **message}) + b"\n")
        with self._writing, contextlib.suppress(BrokenPipeError, ConnectionResetError):
            while rest:
                rest = rest[os.write(self._outgoing, rest) :]

    def refuse(self, request: Id | None, code: int, why: str) -> None:
        self.send(id=request, error={"code": code, "message": why})

    def _parsed(self, line: str) -> Message | None:
        given = None
        try:
            given = agents_json.loads(line)
            return msgspec.convert(given, Message)
        except RecursionError:
            self.refuse(None, INVALID_REQUEST, frames.too_deep().message)
        except msgspec.ValidationError as error:
            request = given.get("id") if isinstance(given, dict) else None
            why = f"{error}. Send one message a line, no batch."
            self.refuse(request if isinstance(request, Id) else None, INVALID_REQUEST, why)
        except ValueError as error:
            self.refuse(None, NOT_JSON, f"This is not JSON: {error}.")
        return None
