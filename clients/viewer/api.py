"""Passes HTTP requests on to the daemon, and its replies back as they are."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route

from loregraph.clients.client.connection import Connection
from loregraph.events.requests.audit import GetDiff, ReadLog, Verify
from loregraph.events.requests.base import Request
from loregraph.events.requests.code import Ask, Explain, GetImpact, Locate, Onboard, Why
from loregraph.events.requests.daemon import GetStatus
from loregraph.events.requests.knowledge import (
    Add,
    Correct,
    Forget,
    GetHistory,
    Relate,
    Share,
    Show,
)
from loregraph.events.requests.lessons import Brief, GetPatterns
from loregraph.events.requests.org import GetName
from loregraph.events.requests.search import Recall, Search
from loregraph.events.requests.viewer import (
    GetDiagrams,
    GetGraph,
    GetTimeline,
    ReadChat,
    ReadSource,
)
from loregraph.events.requests.workflows import CancelRun, GetRuns, GetWorkflows, Update
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request, explain
from loregraph.events.support.paths import Project
from loregraph.events.wire import frames

T = TypeVar("T")
Endpoint = Callable[[HttpRequest], Awaitable[Response]]

# Nothing here names a file to read or write, erases, or stops the daemon.
READS: tuple[type[Request], ...] = (
    *(GetStatus, Search, Recall, Why, Locate),
    *(Explain, GetImpact, Onboard, Ask, Brief),
    *(GetPatterns, Show, GetHistory, GetDiff, ReadLog),
    *(GetRuns, GetWorkflows, GetGraph, ReadSource),
    *(ReadChat, GetTimeline, GetDiagrams, GetName),
)
WRITES: tuple[type[Request], ...] = (
    *(Add, Correct, Relate, Forget, Share),
    *(Update, CancelRun, Verify),
)
_STATUSES = {"bad_request": 400, "bad_workflow": 400, "not_found": 404, "too_large": 413}
_STATUSES |= dict.fromkeys(("not_joined", "exists"), 409)
_STATUSES |= dict.fromkeys(("indexing", "rebuilding", "busy", "no_daemon", "timeout"), 503)


class Daemon:
    def __init__(self, project: Project, timeout_s: float) -> None:
        self.project, self._timeout_s = project, timeout_s

    def connect(self) -> Connection:
        return Connection(self.project, self.project.root, self._timeout_s)

    async def call(self, request: Request, reply: type[T], request_id: str | None = None) -> T:
        """On a socket of its own, so that a slow answer holds up no other."""

        def call() -> T:
            connection = self.connect()
            try:
                return connection.call(request, reply, request_id=request_id)
            finally:
                connection.close()

        return await run_in_threadpool(call)


def routes(daemon: Daemon) -> list[Route]:
    def endpoint(kind: type[Request]) -> Endpoint:
        async def answer(http: HttpRequest) -> object:
            given = await _body(http) if http.method == "POST" else _query(http)
            request_id = http.headers.get("x-request-id")
            return await daemon.call(parsed(kind, given), msgspec.Raw, request_id)

        return as_json(answer)

    return [
        Route(f"/api/{kind.op}", endpoint(kind), methods=["POST", *["GET"] * (kind in READS)])
        for kind in (*READS, *WRITES)
    ]


def as_json(answer: Callable[[HttpRequest], Awaitable[object]]) -> Endpoint:
    async def endpoint(http: HttpRequest) -> Response:
        try:
            reply, status = await answer(http), 200
        except Exception as cause:
            error = explain(cause)
            reply = {"error": {"code": error.code, "message": error.message}}
            # A browser logs each status of 400 or more as an error, even an expected one.
            status = 200 if "x-errors-in-body" in http.headers else _STATUSES.get(error.code, 500)
        return Response(msgspec.json.encode(reply), status, media_type="application/json")

    return endpoint


def parsed(kind: type[T], given: Mapping[str, Any]) -> T:
    takes = getattr(kind, "__struct_encode_fields__", ())
    if unknown := given.keys() - set(takes):
        raise bad_request(
            f"There is no argument {min(unknown)[:80]!r}; there are: {', '.join(takes)}."
        )
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise bad_request(f"Bad arguments: {str(error)[:300]}.") from error


def _query(http: HttpRequest) -> dict[str, Any]:
    found = {name: http.query_params.getlist(name) for name in http.query_params if name != "token"}
    return {name: values if values[1:] else values[0] for name, values in found.items()}


async def _body(http: HttpRequest) -> dict[str, Any]:
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise frames.too_large_request()
    try:
        return msgspec.json.decode(body or b"{}", type=dict[str, Any])
    except RecursionError as error:
        raise frames.too_deep() from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise LoregraphError("bad_request", f"The body must be a JSON object: {error}.") from error
