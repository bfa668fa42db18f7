"""The protocol. It is spoken by hand, as loading the SDK takes longer than Codex waits."""

import contextlib
import threading
from pathlib import Path
from typing import Any

import msgspec

from loregraph import __version__
from loregraph.clients.mcp.channel import INVALID_PARAMS, NO_METHOD, Channel, Id
from loregraph.clients.mcp.menu import Menu
from loregraph.clients.mcp.progress import CallCancelled, ProgressReporter
from loregraph.clients.mcp.projects import Projects
from loregraph.clients.mcp.roots import Roots
from loregraph.clients.present import markdown
from loregraph.clients.present.inline import OwnWords
from loregraph.events.requests.verb import ToolSet
from loregraph.events.support.errors import LoregraphError, explain

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# From 2026-07-28 on, a client may skip the handshake, and then needs these in its results.
_STATELESS = {"resultType": "complete", "cacheScope": "private", "ttlMs": 0}
_PARALLEL_CALLS = 16
_FAILURE_CHARS = 1500


class _Hello(msgspec.Struct, rename="camel"):
    protocol_version: str = ""
    capabilities: dict[str, Any] = {}


class _Call(msgspec.Struct):
    name: str
    arguments: dict[str, Any] | None = None
    meta: dict[str, Any] | None = msgspec.field(default=None, name="_meta")


class Server:
    def __init__(self, channel: Channel, folder: Path, timeout_s: float, tool_set: ToolSet) -> None:
        self._channel, self._menu = channel, Menu(tool_set)
        self._roots = Roots(channel)
        self._projects = Projects(folder, timeout_s, self._roots.folders)
        self._calls: dict[Id, ProgressReporter] = {}
        self._turns = threading.Semaphore(_PARALLEL_CALLS)
        self._in_each_result = _STATELESS

    def run(self) -> None:
        for message in self._channel:
            if message.method is None:
                self._roots.take(message)
            elif message.id is None:
                self._note(message.method, message.params or {})
            else:
                try:
                    self._answer(message.id, message.method, message.params or {})
                except msgspec.ValidationError as error:
                    self._channel.refuse(message.id, INVALID_PARAMS, f"Bad parameters: {error}.")

    def _note(self, method: str, params: dict[str, Any]) -> None:
        if method == "notifications/initialized":
            threading.Thread(target=self._projects.start_daemon, daemon=True).start()
        request = params.get("requestId") if method == "notifications/cancelled" else None
        if isinstance(request, Id) and (reporter := self._calls.get(request)):
            reporter.is_cancelled = True

    def _answer(self, request: Id, method: str, params: dict[str, Any]) -> None:
        if method == "initialize":
            self._in_each_result = {}
            self._reply(request, self._greeting(msgspec.convert(params, _Hello)))
        elif method == "tools/list":
            self._reply(request, {"tools": self._menu.listing()})
        elif method == "ping":
            self._reply(request, {})
        elif method == "tools/call":
            call = msgspec.convert(params, _Call)
            reporter = ProgressReporter(self._channel, (call.meta or {}).get("progressToken"))
            self._calls[request] = reporter
            threading.Thread(target=self._call, args=(request, call, reporter), daemon=True).start()
        else:
            # To `server/discover` too, which makes a newer client shake hands and tell its roots.
            self._channel.refuse(request, NO_METHOD, f"There is no method {method[:100]!r}.")

    def _reply(self, request: Id, result: dict[str, Any]) -> None:
        self._channel.send(id=request, result=result | self._in_each_result)

    def _greeting(self, hello: _Hello) -> dict[str, Any]:
        self._roots.are_offered = hello.capabilities.get("roots") is not None
        asked = hello.protocol_version
        return {
            "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[-1],
            "capabilities": {"tools": {"listChanged": False}},
            "serverInfo": {"name": "loregraph", "version": __version__},
            "instructions": self._menu.instructions,
        }

    def _call(self, request: Id, call: _Call, reporter: ProgressReporter) -> None:
        with self._turns, contextlib.suppress(CallCancelled):
            result = {} if reporter.is_cancelled else self._result(call, reporter)
            if not reporter.is_cancelled:
                self._reply(request, result)
        self._calls.pop(request, None)

    def _result(self, call: _Call, reporter: ProgressReporter) -> dict[str, Any]:
        structured = None
        try:
            tool = self._menu.tool(call.name)
            page, text = tool.call(self._projects, call.arguments or {}, reporter.tell)
            structured, is_error = page.structured, page.is_failure
        except Exception as cause:
            if not isinstance(cause, LoregraphError):
                import traceback

                traceback.print_exc()
            text, is_error = _failure(explain(cause)), True
        result = {"content": [{"type": "text", "text": text}], "isError": is_error}
        return result | ({"structuredContent": structured} if structured else {})


def _failure(error: LoregraphError) -> str:
    """The daemon words its messages for the command line."""
    said = error.message.replace("--at or --as-of", "--as-of").replace("--as-of", "`as_of`")
    return markdown.line(OwnWords(said, _FAILURE_CHARS))
